package blueprint

import (
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
)

// managerType returns the built-in type of a hierarchy whose operations only a manager has, or "".
func managerType(hierarchy []string) string {
	for _, name := range hierarchy {
		switch strings.TrimPrefix(name, "cloudify.") {
		case name:
		case "nodes.Component", "nodes.Blueprint", "nodes.PasswordSecret", "nodes.FileSystem", "nodes.CloudifyManager",
			"relationships.depends_on_shared_resource", "relationships.connected_to_shared_resource",
			"relationships.file_system_depends_on_volume", "relationships.file_system_contained_in_compute":
			return name
		}
	}
	return ""
}

func (n *Node) needsAgent() bool {
	if !slices.Contains(n.TypeHierarchy, "cloudify.nodes.Compute") {
		return false
	}
	// The older switch wins where it is set.
	if install, isSet := n.Properties.Get("install_agent").(bool); isSet {
		return install
	}
	return n.Properties.Child("agent_config").Get("install_method") != "none"
}

// refuseManagerTypes names the nodes and relationships whose built-in types the runner cannot run.
func (l *loader) refuseManagerTypes() {
	for _, node := range l.blueprint.Nodes {
		item := l.section("node_templates").items[node.ID]
		if name := managerType(node.TypeHierarchy); name != "" {
			l.problems.Refuse(item.Get("type"), "node %q: %s needs a Cloudify manager", node.ID, name)
		}
		if node.needsAgent() {
			l.problems.Refuse(item.Get("type"), "node %q: the agent of a Compute node needs a Cloudify manager; to do without, set agent_config.install_method to none", node.ID)
		}
		for _, link := range item.Get("relationships").Elements() {
			if name := managerType(l.types.Hierarchy(link.Map().Text("type"))); name != "" {
				l.problems.Refuse(link.Get("type"), "a relationship of node %q: %s needs a Cloudify manager", node.ID, name)
			}
		}
		// With a parent unread, no get_property can be told to be wrong.
		if nodeType := l.types.Type(dsltype.NodeTypes, node.Type); nodeType != nil && nodeType.Open {
			node.Properties = nil
		}
	}
}
