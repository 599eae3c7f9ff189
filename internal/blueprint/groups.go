package blueprint

import (
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const scalingPolicy = "cloudify.policies.scaling"

// Group is a group with a scaling policy: its members are repeated together.
type Group struct {
	Name      string `json:"name"`
	Instances int    `json:"instances"`
	// Scaling is as in Node.
	Scaling *ordered.Map `json:"scaling,omitempty"`
}

// addGroups takes one file's groups and policies.
func (l *loader) addGroups(file *dsltype.Item) {
	for _, name := range []string{"groups", "policies"} {
		l.problems.Map(file.Get(name), name)
		for key, item := range file.Get(name).Entries() {
			l.declare(name, key, item)
		}
	}
}

// readGroups follows readNodes. A group with no scaling policy has no effect.
func (l *loader) readGroups() {
	for name, item := range l.section("policies").all {
		l.readPolicy(name, item)
	}
	groups, nodes := l.section("groups"), l.section("node_templates")
	holder := map[string]string{}
	for name, item := range groups.all {
		l.checkGroup(name, item)
		for _, entry := range l.problems.List(item.Get("members"), fmt.Sprintf("the members of group %q", name)) {
			switch member := pythonText(entry.Value); {
			case groups.items[member] == nil && nodes.items[member] == nil:
				l.problems.Add(entry, "group %q has the unknown member %q%s", name, member, dsltype.Suggest(member, slices.Concat(nodes.names, groups.names)))
			case l.blueprint.group(name) == nil:
			case groups.items[member] != nil && l.blueprint.group(member) == nil:
				l.problems.Refuse(entry, "group %q is a member of the scaling group %q, so it needs a scaling policy too", member, name)
			case holder[member] != "" && holder[member] != name:
				l.problems.Add(entry, "%q is a member of two scaling groups, %q and %q", member, holder[member], name)
			case member == name || slices.Contains(holdersOf(name, holder), member):
				l.problems.Add(entry, "group %q is a member of itself, through %q", member, name)
			default:
				holder[member] = name
			}
		}
	}
	for _, node := range l.blueprint.Nodes {
		node.Groups = holdersOf(node.ID, holder)
	}
	l.checkLayout()
}

// holdersOf returns the groups around a member, the outermost first.
func holdersOf(member string, holder map[string]string) []string {
	var groups []string
	for group := holder[member]; group != ""; group = holder[group] {
		groups = append(groups, group)
	}
	slices.Reverse(groups)
	return groups
}

func (l *loader) checkGroup(name string, item *dsltype.Item) {
	what := fmt.Sprintf("group %q", name)
	if l.problems.Map(item, what, "members", "policies") && len(item.Get("members").Elements()) == 0 {
		l.problems.Add(item, "%s needs a list of members", what)
	}
	if l.section("node_templates").items[name] != nil {
		l.problems.Add(item, "%s has the name of a node; rename one of them", what)
	}
	l.problems.Map(item.Get("policies"), "the policies of "+what)
	for policy, entry := range item.Get("policies").Entries() {
		l.problems.Refuse(entry, "the policy %q of %s, of type %q, needs a Cloudify manager", policy, what, entry.Map().Text("type"))
	}
}

func (l *loader) readPolicy(name string, item *dsltype.Item) {
	what, groups := fmt.Sprintf("policy %q", name), l.section("groups")
	if !l.problems.Map(item, what, "type", "properties", "targets") {
		return
	}
	if kind := l.problems.Text(item, "type"); kind != scalingPolicy {
		l.problems.Add(item.Get("type"), "%s has the type %q, and only %s is supported", what, kind, scalingPolicy)
		return
	}
	count, scaling := l.readScaling(item.Get("properties"), "")
	targets := l.problems.List(item.Get("targets"), "the targets of "+what)
	if len(targets) == 0 {
		l.problems.Add(item, "%s needs a list of groups as its targets", what)
	}
	for _, entry := range targets {
		switch target := pythonText(entry.Value); {
		case groups.items[target] == nil:
			l.problems.Add(entry, "%s has the target %q, which is no group%s", what, target, dsltype.Suggest(target, groups.names))
		case l.blueprint.group(target) != nil:
			l.problems.Add(entry, "group %q has two scaling policies", target)
		default:
			l.blueprint.Groups = append(l.blueprint.Groups, Group{Name: target, Instances: count, Scaling: scaling})
		}
	}
}

// checkLayout refuses the groups and relationships that give instances no one place.
func (l *loader) checkLayout() {
	if l.partial {
		return // A relationship of an unread type may be one that contains.
	}
	nests, templates := l.blueprint.nests(), l.section("node_templates").items
	around, first := map[string]Place{}, map[string]string{}
	for _, node := range l.blueprint.Nodes {
		nest := nests[node.ID]
		for depth, level := range nest {
			if _, seen := around[level.name]; !seen {
				around[level.name], first[level.name] = nest[:depth], node.ID
			} else if level.group && !slices.Equal(around[level.name], nest[:depth]) {
				l.problems.Add(templates[node.ID], "nodes %q and %q are in group %q, so they must be contained in the same node, or both in none",
					first[level.name], node.ID, level.name)
			}
		}
		for _, link := range node.Relationships {
			if depth := nest.sharedGroup(nests[link.Target]); link.AllToOne && depth >= 0 {
				l.problems.Add(templates[node.ID].Get("relationships"), "all_to_one cannot lead from %q to %q, since both are in group %q",
					node.ID, link.Target, nest[depth].name)
			}
		}
		if err := nest.checkSize(); err != nil {
			l.problems.Add(templates[node.ID], "%v", err)
		}
	}
	if err := checkTotal(nests); err != nil {
		l.problems.Add(templates[l.blueprint.Nodes[0].ID], "%v", err)
	}
}

func (b *Blueprint) group(name string) *Group {
	if at := slices.IndexFunc(b.Groups, func(group Group) bool { return group.Name == name }); at >= 0 {
		return &b.Groups[at]
	}
	return nil
}
