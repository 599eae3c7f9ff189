package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

func (a *app) outputs() *cobra.Command {
	return a.flags.addDeployment(&cobra.Command{
		Use:     "outputs -d ID",
		Short:   "Print a deployment's outputs, from its stored state",
		Example: "  cfy-kube outputs -d hello-world --json",
		Args:    takes(),
		RunE: action(func(ctx context.Context, _ []string) error {
			host, request, err := a.prepare()
			if err != nil {
				return err
			}
			outputs, err := host.Outputs(ctx, request)
			if err != nil {
				return err
			}
			if a.flags.json {
				return a.printJSON(outputs)
			}
			return a.printOutputs(outputs, "")
		}),
	})
}

type instanceView struct {
	ID                string          `json:"id"`
	NodeID            string          `json:"node_id"`
	State             store.State     `json:"state"`
	RuntimeProperties json.RawMessage `json:"runtime_properties"`
}

func (a *app) instances() *cobra.Command {
	return a.flags.addDeployment(&cobra.Command{
		Use:     "instances -d ID",
		Short:   "List a deployment's node instances; --json adds their runtime properties",
		Example: "  cfy-kube instances -d hello-world",
		Args:    takes(),
		RunE: action(func(ctx context.Context, _ []string) error {
			host, request, err := a.prepare()
			if err != nil {
				return err
			}
			instances, err := host.Instances(ctx, request.DeploymentID)
			if err != nil {
				return err
			}
			return a.printInstances(instances)
		}),
	})
}

func (a *app) printInstances(instances []store.Instance) error {
	if a.flags.json {
		views := make([]instanceView, len(instances))
		for i, instance := range instances {
			views[i] = instanceView{instance.ID, instance.NodeID, instance.State, instance.RuntimeProperties}
		}
		return a.printJSON(views)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "ID\tNODE\tSTATE")
	for _, instance := range instances {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", instance.ID, instance.NodeID, instance.State)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return a.printText(text.String())
}
