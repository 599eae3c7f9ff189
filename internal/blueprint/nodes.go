package blueprint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const containedIn = "cloudify.relationships.contained_in"

func (l *loader) readNodes() {
	templates := l.section("node_templates")
	nodes := make(map[string]*Node, len(templates.names))
	for id, item := range templates.all {
		nodes[id] = l.readNode(id, item)
	}
	for id, item := range templates.all {
		for _, link := range l.problems.List(item.Get("relationships"), "relationships") {
			l.readRelationship(nodes[id], link, nodes)
		}
	}
	l.orderNodes(nodes)
	l.readGroups()
}

// readNode leaves Properties nil if the node's type is unknown.
func (l *loader) readNode(id string, item *dsltype.Item) *Node {
	node := &Node{ID: id, Instances: 1}
	what := fmt.Sprintf("node %q", id)
	if !l.problems.Map(item, what, "type", "properties", "relationships", "interfaces", "instances", "capabilities") {
		return node
	}
	node.Instances, node.Scaling = l.readInstances(item, id)
	nodeType := l.typeOf(dsltype.NodeTypes, item, what)
	if nodeType == nil {
		return node
	}
	node.Type, node.TypeHierarchy = nodeType.Name, slices.Clone(nodeType.Hierarchy)
	properties := item.Get("properties")
	if l.problems.Map(properties, "the properties of "+what) {
		node.Properties, _ = ordered.Clone(l.types.Merge(nodeType, properties, what+": property", &l.problems)).(*ordered.Map)
		l.addExpressions(properties.With(node.Properties), id)
	}
	l.refuseSharing(node, item, what)
	node.Operations = l.readOperations(id, nodeType, item)
	return node
}

// typeOf returns a template's type, or nil after a report.
func (l *loader) typeOf(kind dsltype.Kind, template *dsltype.Item, what string) *dsltype.Type {
	name := template.Map().Text("type")
	found := l.types.Type(kind, name)
	if name == "" {
		l.problems.Add(template.Get("type"), "%s needs the name of a type", what)
	} else if found == nil {
		l.types.ReportUnknown(kind, name, template.Get("type"), what+": ", &l.problems)
	}
	return found
}

func (l *loader) readRelationship(source *Node, item *dsltype.Item, nodes map[string]*Node) {
	what := fmt.Sprintf("a relationship of node %q", source.ID)
	if !l.problems.Map(item, what, "type", "target", "properties", "source_interfaces", "target_interfaces") {
		return
	}
	linkType := l.typeOf(dsltype.Relationships, item, what)
	targetID := l.problems.Text(item, "target")
	target := nodes[targetID]
	if target == nil {
		l.problems.Add(item.Get("target"), "%s has the unknown target %q%s", what, targetID, dsltype.Suggest(targetID, l.section("node_templates").names))
	}
	if linkType == nil || target == nil {
		return
	}
	l.problems.Map(item.Get("properties"), "the properties of "+what)
	properties := l.types.Merge(linkType, item.Get("properties"), what+": property", &l.problems)
	l.refuseRelationshipOperations(linkType, item, what)
	link := Relationship{Type: linkType.Name, TypeHierarchy: slices.Clone(linkType.Hierarchy), Target: targetID}
	switch connection := properties.Get("connection_type"); {
	case link.contains() && slices.ContainsFunc(source.Relationships, Relationship.contains):
		l.problems.Add(item, "node %q is contained in two nodes; make one of the relationships depends_on", source.ID)
	case connection == "all_to_one":
		link.AllToOne = !link.contains()
	case connection != nil && connection != "all_to_all":
		l.problems.Add(item, "%s: connection_type must be all_to_all or all_to_one", what)
	}
	source.Relationships = append(source.Relationships, link)
}

// orderNodes puts targets before their sources, and otherwise keeps the order of the files.
func (l *loader) orderNodes(nodes map[string]*Node) {
	templates := l.section("node_templates")
	done := make(map[string]bool, len(nodes))
	var trail []string
	var visit func(id string)
	visit = func(id string) {
		if finished, seen := done[id]; finished {
			return
		} else if seen {
			cycle := slices.Concat(trail[slices.Index(trail, id):], []string{id})
			l.problems.Add(templates.items[id].Get("relationships"), "relationships form a cycle: %s", strings.Join(cycle, " -> "))
			return
		}
		done[id], trail = false, append(trail, id)
		for _, relationship := range nodes[id].Relationships {
			visit(relationship.Target)
		}
		done[id], trail = true, trail[:len(trail)-1]
		l.blueprint.Nodes = append(l.blueprint.Nodes, nodes[id])
	}
	for _, id := range templates.names {
		visit(id)
	}
}
