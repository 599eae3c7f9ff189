package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner"
)

// revising builds a command that takes a new blueprint or new inputs.
func (a *app) revising(command *cobra.Command, run func(ctx context.Context, args []string, allowDataLoss bool) error) *cobra.Command {
	allowDataLoss := command.Flags().Bool("allow-data-loss", false, "allow pruning or replacing a Namespace, CRD, claim or volume")
	command.Long = command.Short + ".\nStored inputs are kept unless given. Without BLUEPRINT, the stored path is read again."
	command.Args = takesOptional("BLUEPRINT")
	command.RunE = action(func(ctx context.Context, args []string) error { return run(ctx, args, *allowDataLoss) })
	return a.flags.addWorkflow(command)
}

func (a *app) updateOptions(ctx context.Context, args []string, allowDataLoss bool) runner.UpdateOptions {
	load := func(path string) (*blueprint.Blueprint, error) { return a.loadBlueprint(ctx, path) }
	options := runner.UpdateOptions{Load: load, AllowDataLoss: allowDataLoss}
	if len(args) > 0 {
		options.Path = blueprintFile(args[0])
	}
	return options
}

func (a *app) plan() *cobra.Command {
	return a.revising(&cobra.Command{
		Use:     "plan [BLUEPRINT] -d ID",
		Short:   "Show what update, or a first install, would do",
		Example: "  cfy-kube plan -d shop -i replicas=3",
	}, a.runPlan)
}

func (a *app) runPlan(ctx context.Context, args []string, allowDataLoss bool) error {
	host, request, err := a.prepare()
	if err != nil {
		return err
	}
	plan, err := host.Plan(ctx, request, a.updateOptions(ctx, args, allowDataLoss))
	if err != nil {
		return err
	}
	if err := a.printPlan(plan); err != nil || plan.Refusal() == nil {
		return err
	}
	_, _ = fmt.Fprintln(a.Stderr, "error: update would refuse this plan")
	return exitStatus(ExitFailure)
}

func (a *app) update() *cobra.Command {
	return a.revising(&cobra.Command{
		Use:     "update [BLUEPRINT] -d ID",
		Short:   "Bring a deployment to a new blueprint or new inputs",
		Example: "  cfy-kube update -d shop -i replicas=3\n  cfy-kube update shop-v2.yaml -d shop",
	}, a.runUpdate)
}

func (a *app) runUpdate(ctx context.Context, args []string, allowDataLoss bool) error {
	return a.runWorkflow(func(host *runner.Runner, request runner.Request) (*runner.Result, error) {
		return host.Update(ctx, request, a.updateOptions(ctx, args, allowDataLoss))
	})
}

func (a *app) onDeployment(name, short string, run func(context.Context, []string) error) *cobra.Command {
	return a.flags.addWorkflow(&cobra.Command{
		Use: name + " -d ID", Short: short, Example: "  cfy-kube " + name + " -d shop", Args: takes(), RunE: action(run),
	})
}

func (a *app) heal() *cobra.Command {
	return a.onDeployment("heal", "Recreate what is missing, and restore what was changed", a.runHeal)
}

func (a *app) runHeal(ctx context.Context, _ []string) error {
	return a.runWorkflow(func(host *runner.Runner, request runner.Request) (*runner.Result, error) {
		return host.Heal(ctx, request)
	})
}

func (a *app) drift() *cobra.Command {
	return a.onDeployment("drift", "Show how the cluster differs from the deployment; exit with 3 if it does", a.runDrift)
}

func (a *app) runDrift(ctx context.Context, _ []string) error {
	host, request, err := a.prepare()
	if err != nil {
		return err
	}
	plan, err := host.Drift(ctx, request)
	if err != nil {
		return err
	}
	if err := a.printPlan(plan); err != nil || !*plan.Drift {
		return err
	}
	return exitStatus(ExitFound)
}

func (a *app) status() *cobra.Command {
	return a.onDeployment("status", "Show whether each object is ready; exit with 3 if one is not", a.runStatus)
}

func (a *app) runStatus(ctx context.Context, _ []string) error {
	host, request, err := a.prepare()
	if err != nil {
		return err
	}
	status, err := host.Status(ctx, request)
	if err != nil {
		return err
	}
	if err := a.printStatus(status); err != nil || status.Healthy {
		return err
	}
	return exitStatus(ExitFound)
}

func (a *app) printStatus(status *runner.Status) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NODE\tOBJECT\tREADY\tMESSAGE")
	for i := range status.Objects {
		row := &status.Objects[i]
		a.maskObject(&row.Object)
		row.Message = a.redactor.Text(row.Message)
		ready := "no"
		if row.Ready {
			ready = "yes"
		}
		object := cmp.Or(strings.TrimSpace(row.String()), "-")
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", oneLine(row.NodeID), oneLine(object), ready, cmp.Or(oneLine(row.Message), "-"))
	}
	if a.flags.json {
		return a.printJSON(status)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return a.printText(text.String())
}

func oneLine(text string) string { return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(text) }
