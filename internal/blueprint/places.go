package blueprint

import (
	"fmt"
	"slices"
	"strings"
)

// Place says where an instance stands: in which instance of each containing
// node and scaling group, the outermost first, and last which of its own node it is.
type Place []level

type level struct {
	name         string
	group        bool
	index, count int
}

// Places returns the places of each node's instances.
func (b *Blueprint) Places() (map[string][]Place, error) {
	places, nests := map[string][]Place{}, b.nests()
	for _, node := range b.Nodes {
		nest := nests[node.ID]
		if err := nest.checkSize(); err != nil {
			return nil, err
		}
		for number := range nest.size() {
			place := slices.Clone(nest)
			for depth := len(place) - 1; depth >= 0; depth-- {
				place[depth].index, number = number%place[depth].count, number/place[depth].count
			}
			places[node.ID] = append(places[node.ID], place)
		}
	}
	return places, nil
}

// nests returns the place of each node's first instance.
func (b *Blueprint) nests() map[string]Place {
	nests := make(map[string]Place, len(b.Nodes))
	for _, node := range b.Nodes {
		var nest Place
		if at := slices.IndexFunc(node.Relationships, Relationship.contains); at >= 0 {
			nest = slices.Clone(nests[node.Relationships[at].Target])
		}
		for _, name := range node.Groups {
			// A group that holds the container already repeats what is inside it.
			if group := b.group(name); group != nil && !slices.ContainsFunc(nest, func(outer level) bool { return outer.name == name }) {
				nest = append(nest, level{name: name, group: true, count: group.Instances})
			}
		}
		nests[node.ID] = slices.Concat(nest, Place{{name: node.ID, count: node.Instances}})
	}
	return nests
}

// size counts the instances of the place's node, up to one past the limit.
func (p Place) size() int {
	size := 1
	for _, level := range p {
		size = min(size*level.count, maxInstances+1)
	}
	return size
}

func (p Place) checkSize() error {
	if p.size() > maxInstances {
		return fmt.Errorf("node %q would have more than %d instances, with its containers and groups", p[len(p)-1].name, maxInstances)
	}
	return nil
}

func checkTotal(nests map[string]Place) error {
	total := 0
	for _, nest := range nests {
		total += nest.size()
	}
	if total > maxAllInstances {
		return fmt.Errorf("the deployment would have more than %d instances; split it", maxAllInstances)
	}
	return nil
}

// Key tells a place from the node's others, and must never change: instance ids
// come from it. It depends on no count, and the first instance of a container or
// group adds nothing, so scaling or grouping leaves the instances that stay alone.
func (p Place) Key() string {
	var key strings.Builder
	fmt.Fprint(&key, p[len(p)-1].index)
	for _, outer := range p[:len(p)-1] {
		if outer.index > 0 {
			fmt.Fprintf(&key, "\x00%s\x00%d", outer.name, outer.index)
		}
	}
	return key.String()
}

// sharedGroup returns the depth of the innermost group around both nodes, or -1.
func (p Place) sharedGroup(other Place) int {
	for depth := min(len(p), len(other)) - 1; depth >= 0; depth-- {
		if p[depth].group && p[depth].name == other[depth].name {
			return depth
		}
	}
	return -1
}

// sameGroup reports whether both lie in one instance of that group.
func (p Place) sameGroup(other Place) bool {
	depth := p.sharedGroup(other)
	return depth >= 0 && slices.Equal(p[:depth+1], other[:depth+1])
}

func (r Relationship) contains() bool { return slices.Contains(r.TypeHierarchy, containedIn) }

// Joins reports whether the relationship leads from one instance of its source to one of its target.
func (r Relationship) Joins(source, target Place) bool {
	switch {
	case r.contains() && len(target) < len(source) && len(target) > 0 && source[len(target)-1].name == r.Target:
		return slices.Equal(source[:len(target)], target)
	case r.AllToOne:
		return !slices.ContainsFunc(target, func(at level) bool { return at.index > 0 })
	}
	return source.sharedGroup(target) < 0 || source.sameGroup(target)
}
