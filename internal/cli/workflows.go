package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner"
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
