package blueprint

import (
	"slices"
	"strings"
)

const (
	helmTaskPrefix = "cloudify_helm.tasks."
	// helmEnvironmentTask hands on the paths of a helm program, and there is none.
	helmEnvironmentTask = helmTaskPrefix + "inject_env_properties"
)

func (n *Node) isHelm(shortType string) bool {
	return slices.Contains(n.TypeHierarchy, "cloudify.nodes.helm."+shortType)
}

// IsRelease reports a Helm release.
func (n *Node) IsRelease() bool { return n.isHelm("Release") }

// IsRepo reports a chart repository.
func (n *Node) IsRepo() bool { return n.isHelm("Repo") }

// ServesCharts reports a node from which any release of the deployment may take its chart.
func (n *Node) ServesCharts() bool { return n.IsRepo() || n.isHelm("Registry") }

// IsHelm reports a task of the Helm plugin.
func (o Operation) IsHelm() bool { return strings.HasPrefix(o.Task, helmTaskPrefix) }
