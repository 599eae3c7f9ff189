package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner"
)

const (
	parameterInstance = "node_instance_id"
	parameterChanges  = "resource_definition_changes"
)

// runWorkflow runs a workflow with the flags' settings, and prints its result.
func (a *app) runWorkflow(workflow func(*runner.Runner, runner.Request) (*runner.Result, error)) error {
	host, request, err := a.prepare()
	if err != nil {
		return err
	}
	result, err := workflow(host, request)
	if err != nil {
		return err
	}
	return a.printResult(result)
}

func (a *app) install() *cobra.Command {
	command := &cobra.Command{
		Use:   "install BLUEPRINT",
		Short: "Install a blueprint, or carry on with its installation",
		Long: "Install a blueprint: a file, or a folder that holds blueprint.yaml.\n" +
			"Without -d, the deployment is named after the file, or the folder if the file is blueprint.yaml.",
		Example: "  cfy-kube install examples/hello-world\n" +
			"  cfy-kube install shop.yaml -d staging -i replicas=2 --secrets-file secrets.yaml",
		Args: takes("BLUEPRINT"),
	}
	command.RunE = action(func(ctx context.Context, args []string) error {
		path := blueprintFile(args[0])
		// An empty -d is a script's unset variable, not a wish for the default.
		options := runner.InstallOptions{DefaultID: !command.Flags().Changed("deployment")}
		if options.DefaultID {
			a.flags.deployment = defaultID(path)
		}
		return a.runWorkflow(func(host *runner.Runner, request runner.Request) (_ *runner.Result, err error) {
			if options.Blueprint, err = a.loadBlueprint(ctx, path); err != nil {
				return nil, err
			}
			return host.Install(ctx, request, options)
		})
	})
	return a.flags.addWorkflow(command)
}

func blueprintFile(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, "blueprint.yaml")
	}
	return path
}

func (a *app) loadBlueprint(ctx context.Context, path string) (*blueprint.Blueprint, error) {
	source, err := blueprint.Load(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, warning := range source.Warnings {
		_, _ = fmt.Fprintf(a.Stderr, "warning: %s\n", indent(a.clean(warning.String())))
	}
	return source, nil
}

func defaultID(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if absolute, err := filepath.Abs(path); err == nil && name == "blueprint" {
		return filepath.Base(filepath.Dir(absolute))
	}
	return name
}

func (a *app) uninstall() *cobra.Command {
	var forget bool
	command := &cobra.Command{
		Use:     "uninstall -d ID",
		Short:   "Delete what a deployment installed, and then its state",
		Example: "  cfy-kube uninstall -d hello-world",
		Args:    takes(),
		RunE: action(func(ctx context.Context, _ []string) error {
			return a.runWorkflow(func(host *runner.Runner, request runner.Request) (*runner.Result, error) {
				return host.Uninstall(ctx, request, forget)
			})
		}),
	}
	command.Flags().BoolVar(&forget, "forget", false, "give up the objects of a cluster that has been replaced")
	return a.flags.addWorkflow(command)
}

func (a *app) execute() *cobra.Command {
	var pairs []string
	command := &cobra.Command{
		Use:   "execute WORKFLOW -d ID",
		Short: "Run a workflow, such as update_resource_definition, on a stored deployment",
		Example: "  cfy-kube execute update_resource_definition -d shop -p node_instance_id=web \\\n" +
			"    -p resource_definition_changes='{spec: {replicas: 3}}'",
		Args: takes("WORKFLOW"),
		ValidArgs: []string{
			runner.WorkflowUpdateResourceDefinition, runner.WorkflowInstall, runner.WorkflowUninstall,
			runner.WorkflowUpdate, runner.WorkflowHeal, runner.WorkflowCheckStatus, runner.WorkflowCheckDrift,
		},
	}
	command.RunE = action(func(ctx context.Context, args []string) error {
		workflow := args[0]
		if workflow == "refresh_and_store_token" {
			return usagef("%s stores a manager's secrets, so it runs only on a Cloudify manager", workflow)
		}
		if !slices.Contains(command.ValidArgs, workflow) {
			return usagef("there is no workflow %q; there are %s", workflow, strings.Join(command.ValidArgs, ", "))
		}
		parameters, err := readParameters(workflow, pairs)
		if err != nil {
			return err
		}
		switch workflow {
		case runner.WorkflowUpdate:
			return a.runUpdate(ctx, nil, false)
		case runner.WorkflowHeal:
			return a.runHeal(ctx, nil)
		case runner.WorkflowCheckStatus:
			return a.runStatus(ctx, nil)
		case runner.WorkflowCheckDrift:
			return a.runDrift(ctx, nil)
		}
		return a.runWorkflow(func(host *runner.Runner, request runner.Request) (*runner.Result, error) {
			switch workflow {
			case runner.WorkflowInstall:
				return host.Install(ctx, request, runner.InstallOptions{})
			case runner.WorkflowUninstall:
				return host.Uninstall(ctx, request, false)
			}
			return host.UpdateResourceDefinition(ctx, request, parameters[parameterInstance], parameters[parameterChanges])
		})
	})
	command.Flags().StringArrayVarP(&pairs, "parameters", "p", nil, "`NAME=VALUE` for the workflow; repeatable")
	return a.flags.addWorkflow(command)
}

func readParameters(workflow string, pairs []string) (map[string]string, error) {
	var names []string
	wanted := "no parameters"
	if workflow == runner.WorkflowUpdateResourceDefinition {
		names = []string{parameterInstance, parameterChanges}
		wanted = fmt.Sprintf("-p %s=ID and -p %s=CHANGES", parameterInstance, parameterChanges)
	}
	parameters := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if !slices.Contains(names, name) {
			return nil, usagef("%s takes %s, and got another", workflow, wanted)
		}
		parameters[name] = value
	}
	for _, name := range names {
		if parameters[name] == "" {
			return nil, usagef("%s takes %s; %s is missing", workflow, wanted, name)
		}
	}
	return parameters, nil
}
