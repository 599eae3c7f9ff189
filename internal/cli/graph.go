package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/report"
	"github.com/cfy-kube/cfy-kube/internal/runner"
)

func (a *app) graph() *cobra.Command {
	command := &cobra.Command{
		Use:   "graph [BLUEPRINT] [-d ID]",
		Short: "Print the nodes and relationships of a blueprint or a deployment, as Mermaid",
		Example: "  cfy-kube graph examples/two-clusters\n" +
			"  cfy-kube graph -d shop --json",
		Args: takesOptional("BLUEPRINT"),
		RunE: action(func(ctx context.Context, args []string) error {
			topology, err := a.topology(ctx, args)
			if err != nil {
				return err
			}
			if a.flags.json {
				return a.printJSON(topology)
			}
			return a.printText(report.Mermaid(topology))
		}),
	}
	return a.flags.addDeployment(command)
}

func (a *app) topology(ctx context.Context, args []string) (runner.Topology, error) {
	if (len(args) == 0) == (a.flags.deployment == "") {
		return runner.Topology{}, usagef("graph takes either a BLUEPRINT or -d ID")
	}
	if len(args) == 1 {
		source, err := a.loadBlueprint(ctx, blueprintFile(args[0]))
		if err != nil {
			return runner.Topology{}, err
		}
		return runner.TopologyOf(source), nil
	}
	host, request, err := a.prepare()
	if err != nil {
		return runner.Topology{}, err
	}
	return host.Topology(ctx, request)
}
