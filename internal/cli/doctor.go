package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func (a *app) doctor() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [BLUEPRINT]",
		Short: "Show which cluster and identity are reached, and which permissions are missing",
		Long: "Check the connections of a blueprint, or with -d of a stored deployment. With neither, check\n" +
			"the kubeconfig for the kinds that most applications have. It exits with 1 if something is wrong.",
		Example: "  cfy-kube doctor --kubeconfig prod.yaml --namespace shop\n  cfy-kube doctor shop.yaml --secrets-file secrets.yaml",
		Args:    takesOptional("BLUEPRINT"),
	}
	namespace := command.Flags().StringP("namespace", "n", "default", "`name` of the namespace to check, when there is no blueprint")
	command.RunE = action(func(ctx context.Context, args []string) error {
		bare := len(args) == 0 && a.flags.deployment == ""
		if !bare && command.Flags().Changed("namespace") {
			return usagef("--namespace is for a kubeconfig alone; a blueprint names its own namespaces")
		}
		a.flags.deploymentOptional = true
		host, request, err := a.prepare()
		if err != nil {
			return err
		}
		var source *blueprint.Blueprint
		if bare {
			source = usualApplication(*namespace)
		} else if len(args) > 0 {
			if source, err = a.loadBlueprint(ctx, blueprintFile(args[0])); err != nil {
				return err
			}
		}
		diagnosis, err := host.Doctor(ctx, request, source)
		if err != nil {
			return err
		}
		if err := a.printDiagnosis(diagnosis, !bare); err != nil || diagnosis.OK {
			return err
		}
		return exitStatus(ExitFailure)
	})
	return a.flags.addWorkflow(command)
}

// usualApplication stands in for a blueprint when only a kubeconfig is checked.
func usualApplication(namespace string) *blueprint.Blueprint {
	var items []any
	for _, kind := range [][2]string{{"v1", "ConfigMap"}, {"v1", "Secret"}, {"v1", "Service"}, {"apps/v1", "Deployment"}} {
		items = append(items, map[string]any{"apiVersion": kind[0], "kind": kind[1], "metadata": map[string]any{"name": "application"}})
	}
	properties := ordered.NewMap()
	properties.Set("options", ordered.FromPlain(map[string]any{"namespace": namespace}))
	properties.Set("definition", ordered.FromPlain(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}))
	return &blueprint.Blueprint{Nodes: []*blueprint.Node{{
		ID: "kubeconfig", Type: "cloudify.nodes.kubernetes.resources.BlueprintDefinedResource", Properties: properties, Instances: 1,
		Operations: map[string]blueprint.Operation{"cloudify.interfaces.lifecycle.create": {Task: "resource_create"}},
	}}}
}

func (a *app) printDiagnosis(diagnosis *runner.Diagnosis, withNodes bool) error {
	for i := range diagnosis.Connections {
		diagnosis.Connections[i].Error = a.clean(diagnosis.Connections[i].Error)
	}
	for i, warning := range diagnosis.Warnings {
		diagnosis.Warnings[i] = a.clean(warning)
	}
	if a.flags.json {
		return a.printJSON(diagnosis)
	}
	var blocks []string
	for _, connection := range diagnosis.Connections {
		blocks = append(blocks, describeConnection(connection, withNodes))
	}
	for _, warning := range diagnosis.Warnings {
		blocks = append(blocks, "warning: "+indent(warning)+"\n")
	}
	return a.printText(cmp.Or(strings.Join(blocks, "\n"), "No node connects to a cluster.\n"))
}

func describeConnection(connection runner.Connection, withNodes bool) string {
	var text strings.Builder
	line := func(label, value string) { fmt.Fprintf(&text, "%-13s%s\n", label+":", indent(value)) }
	if withNodes {
		line("Nodes", strings.Join(connection.Nodes, ", "))
	}
	if connection.Access == nil {
		line("Error", connection.Error)
		return text.String()
	}
	line("Cluster", connection.Server)
	line("Version", connection.Version)
	line("User", cmp.Or(connection.User, "unknown: servers before 1.28 do not tell"))
	if len(connection.Groups) > 0 {
		line("Groups", strings.Join(connection.Groups, ", "))
	}
	if len(connection.Missing) == 0 {
		line("Permissions", "none is missing")
	}
	for _, permission := range connection.Missing {
		if permission.Optional {
			line("Optional", describePermission(permission)+"; without it, waits poll")
		} else {
			line("Missing", describePermission(permission))
		}
	}
	return text.String()
}

func describePermission(permission protocol.Permission) string {
	resource, place := strings.TrimSuffix(permission.Resource+"."+permission.Group, "."), "across the cluster"
	if permission.Namespace != "" {
		place = "in namespace " + permission.Namespace
	}
	return fmt.Sprintf("%s on %s %s", strings.Join(permission.Verbs, ", "), resource, place)
}
