package runner

import (
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	helmConfig = "resource_config"
	helmFlags  = "flags"
	dependsOn  = "cloudify.relationships.depends_on"
)

// helmMethod returns the method that a task of the Helm plugin stands for in an install or uninstall, or "".
func helmMethod(task string) string {
	switch task {
	case "install_release", "add_repo", "registry_login", "install_binary":
		return protocol.MethodCreate
	case "update_release", "upgrade_release", "update_repo":
		return protocol.MethodUpdate
	case "uninstall_release", "remove_repo", "registry_logout", "uninstall_binary":
		return protocol.MethodDelete
	case "check_release_status", "repo_list", "check_ecr_status", "check_status_binary":
		// Helm has waited already, unless a flag told it not to.
		return protocol.MethodRead
	case "check_release_drift", "repo_check_drift":
		return protocol.MethodCheckDrift
	case "heal_release":
		return protocol.MethodHeal
	}
	return ""
}

// installFlags lists, unevaluated, the flags inputs of the operations that make a node.
func installFlags(node *blueprint.Node) []any {
	var lists []any
	steps, _ := stepsOf(node, installSequence) // planInstall reports what cannot run.
	for _, operation := range steps {
		if operation.defines() {
			lists = append(lists, operation.Inputs.Get(helmFlags))
		}
	}
	return lists
}

func (d *deployment) evaluateFlags(subject *instance, lists []any) ([]any, error) {
	flags := []any{}
	for _, written := range lists {
		value, err := d.Blueprint.Evaluate(written, d.scope(subject))
		if err != nil {
			return nil, fmt.Errorf("%s of node %q: %w", helmFlags, subject.node.ID, err)
		}
		list, isList := value.([]any)
		if !isList && value != nil {
			return nil, fmt.Errorf("%s of node %q must be a list of {name, value}, not %s", helmFlags, subject.node.ID, ordered.Describe(value))
		}
		flags = append(flags, list...)
	}
	return flags, nil
}

// chartSources returns an instance of each Repo and Registry that an operation of node may use.
// The Python plugin has one Helm home for a deployment, so they need no relationship.
func (d *deployment) chartSources(node *blueprint.Node, operation step) []*instance {
	if !node.IsRelease() || operation.removes() {
		return nil
	}
	var sources []*instance
	for _, other := range d.Blueprint.Nodes {
		if instances := d.byNode[other.ID]; other.ServesCharts() && len(instances) > 0 {
			sources = append(sources, instances[0])
		}
	}
	return sources
}

// sourceSettings holds, unevaluated, what a release reads of a Repo or Registry.
func sourceSettings(node *blueprint.Node) *ordered.Map {
	settings := ordered.NewMap()
	settings.Set(helmConfig, node.Properties.Get(helmConfig))
	settings.Set(helmFlags, installFlags(node))
	return settings
}

// withChartSources describes each source in full, under the release's own relationship if it has one.
func (d *deployment) withChartSources(relationships []protocol.Relationship, sources []*instance) ([]protocol.Relationship, error) {
	for _, source := range sources {
		related := false
		for i, relationship := range relationships {
			if relationship.Target.Node.ID != source.node.ID {
				continue
			}
			target, err := d.describeSource(d.instance(relationship.Target.Instance.ID))
			if err != nil {
				return nil, err
			}
			relationships[i].Target, related = target, true
		}
		if related {
			continue
		}
		target, err := d.describeSource(source)
		if err != nil {
			return nil, err
		}
		relationships = append(relationships, protocol.Relationship{Type: dependsOn, TypeHierarchy: []string{dependsOn}, Target: target})
	}
	return relationships, nil
}

// describeSource adds the flags of the source's own operation, where a login may be, to those of its properties.
func (d *deployment) describeSource(source *instance) (protocol.Target, error) {
	more, err := d.evaluateFlags(source, installFlags(source.node))
	if err != nil {
		return protocol.Target{}, err
	}
	target, err := d.describe(source, source.node.Properties, func(key string) bool { return key == helmConfig })
	if err != nil || len(more) == 0 {
		return target, err
	}
	properties, err := ordered.DecodeMap(target.Node.Properties)
	if err != nil {
		return target, err
	}
	// The plugin names a property of the wrong type.
	if config := properties.Child(helmConfig); config != nil {
		if own, isList := config.Get(helmFlags).([]any); isList || config.Get(helmFlags) == nil {
			config.Set(helmFlags, slices.Concat(own, more))
		}
	}
	target.Node.Properties, err = ordered.Encode(properties)
	return target, err
}

// withoutChartValues keeps the secrets in a release's values from costing its uninstall the name and flags.
func withoutChartValues(operation step, properties *ordered.Map) *ordered.Map {
	if _, _, isFunction := dsltype.Function(properties.Get(helmConfig)); !operation.IsHelm() || !operation.removes() || isFunction || properties.Child(helmConfig) == nil {
		return properties
	}
	reduced, _ := ordered.Clone(properties).(*ordered.Map)
	for _, key := range []string{"values", "set_values", "values_file"} {
		reduced.Child(helmConfig).Delete(key)
	}
	return reduced
}

// learnPairs finds credentials among Helm's flags and set_values, which are lists of {name, value}.
func (c *concealer) learnPairs(settings any) {
	c.learnNamed(settings)
	eachMap(settings, func(pair *ordered.Map) {
		if namesCredential(pair.Text("name")) {
			c.learnCredentials(pair.Get("value"))
		}
	})
}
