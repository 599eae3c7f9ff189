package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	parameterInstance = "node_instance_id"
	parameterChanges  = "resource_definition_changes"
)

// workflow is one that execute runs.
type workflow struct {
	name       string
	parameters []parameter
	run        workflowFunc
}

type workflowFunc func(a *app, ctx context.Context, given parameters) error

func workflows() []workflow {
	return []workflow{
		{
			name:       runner.WorkflowUpdateResourceDefinition,
			parameters: []parameter{{name: parameterInstance, required: true}, {name: parameterChanges, required: true}},
			run: onRunner(func(host *runner.Runner, ctx context.Context, request runner.Request, given parameters) (*runner.Result, error) {
				return host.UpdateResourceDefinition(ctx, request, given.text(parameterInstance), given.text(parameterChanges))
			}),
		},
		upgradeRelease(),
		updateRepositories(),
		kubeWorkflow(protocol.MethodKubeRun), kubeWorkflow(protocol.MethodKubeExpose),
		kubeWorkflow(protocol.MethodKubeStop), kubeWorkflow(protocol.MethodKubeDelete),
		{name: runner.WorkflowInstall, run: onRunner(func(host *runner.Runner, ctx context.Context, request runner.Request, _ parameters) (*runner.Result, error) {
			return host.Install(ctx, request, runner.InstallOptions{})
		})},
		{name: runner.WorkflowUninstall, run: onRunner(func(host *runner.Runner, ctx context.Context, request runner.Request, _ parameters) (*runner.Result, error) {
			return host.Uninstall(ctx, request, false)
		})},
		{name: runner.WorkflowUpdate, run: func(a *app, ctx context.Context, _ parameters) error { return a.runUpdate(ctx, nil, false) }},
		{name: runner.WorkflowHeal, run: func(a *app, ctx context.Context, _ parameters) error { return a.runHeal(ctx, nil) }},
		{name: runner.WorkflowCheckStatus, run: func(a *app, ctx context.Context, _ parameters) error { return a.runStatus(ctx, nil) }},
		{name: runner.WorkflowCheckDrift, run: func(a *app, ctx context.Context, _ parameters) error { return a.runDrift(ctx, nil) }},
	}
}

// onRunner makes a workflow of a runner's method, whose result is printed.
func onRunner(run func(*runner.Runner, context.Context, runner.Request, parameters) (*runner.Result, error)) workflowFunc {
	return func(a *app, ctx context.Context, given parameters) error {
		return a.runWorkflow(func(host *runner.Runner, request runner.Request) (*runner.Result, error) {
			return run(host, ctx, request, given)
		})
	}
}

func (a *app) execute() *cobra.Command {
	var arguments []string
	command := &cobra.Command{
		Use:   "execute WORKFLOW -d ID",
		Short: "Run a workflow, such as update_resource_definition, on a stored deployment",
		Example: "  cfy-kube execute update_resource_definition -d shop -p node_instance_id=web \\\n" +
			"    -p resource_definition_changes='{spec: {replicas: 3}}'",
		Args: takes("WORKFLOW"),
	}
	known := workflows()
	for _, each := range known {
		command.ValidArgs = append(command.ValidArgs, each.name)
	}
	command.RunE = action(func(ctx context.Context, args []string) error {
		if args[0] == "refresh_and_store_token" {
			return usagef("%s stores a manager's secrets, so it runs only on a Cloudify manager", args[0])
		}
		at := slices.Index(command.ValidArgs, args[0])
		if at < 0 {
			return usagef("there is no workflow %q; there are %s", args[0], strings.Join(command.ValidArgs, ", "))
		}
		given, err := known[at].read(arguments)
		if err != nil {
			return err
		}
		return known[at].run(a, ctx, given)
	})
	command.Flags().StringArrayVarP(&arguments, "parameters", "p", nil, "`NAME=VALUE` for the workflow, or a YAML or JSON file of them; repeatable")
	return a.flags.addWorkflow(command)
}
