package blueprint

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// ErrNoOneInstance is wrapped where get_attribute cannot tell which instance is meant.
var ErrNoOneInstance = errors.New("get_attribute needs exactly one")

func (e *evaluator) getAttribute(ref reference, node *Node) (any, error) {
	if e.rehearsal != nil {
		return e.rehearseAttribute(ref, node)
	}
	instance, err := e.chooseInstance(node)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref.shown, err)
	}
	return e.attribute(ref, node, instance)
}

// rehearseAttribute looks for what the node's properties would need, if they were to answer.
func (e *evaluator) rehearseAttribute(ref reference, node *Node) (any, error) {
	if !e.rehearsal.tolerant {
		return unknown{}, nil
	}
	_, err := e.attribute(ref, node, Instance{})
	return unknown{}, err
}

func (e *evaluator) getAttributesList(ref reference, node *Node) (any, error) {
	if e.rehearsal != nil {
		return e.rehearseAttribute(ref, node)
	}
	values := []any{}
	for _, instance := range e.instances(node) {
		value, err := e.attribute(ref, node, instance)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (e *evaluator) getAttributesDict(ref reference, node *Node) (any, error) {
	var names []string
	var wanted []reference
	taken := map[string]bool{}
	for _, entry := range ref.path {
		path, isList := entry.([]any)
		if !isList {
			path = []any{entry}
		}
		keys := make([]string, len(path))
		for index, key := range path {
			keys[index] = pythonText(key)
		}
		name := strings.Join(keys, ".")
		if len(path) == 0 || slices.ContainsFunc(path, isNoKey) || taken[name] {
			return nil, fmt.Errorf("%s: after the node come keys or lists of keys, each different when joined by dots", ref.shown)
		}
		taken[name] = true
		names, wanted = append(names, name), append(wanted, reference{name: ref.name, path: path, shown: ref.shown})
	}
	if e.rehearsal != nil {
		for _, one := range wanted {
			if _, err := e.rehearseAttribute(one, node); err != nil {
				return nil, err
			}
		}
		return unknown{}, nil
	}
	byInstance := ordered.NewMap()
	for _, instance := range e.instances(node) {
		values := ordered.NewMap()
		for index, one := range wanted {
			value, err := e.attribute(one, node, instance)
			if err != nil {
				return nil, err
			}
			values.Set(names[index], value)
		}
		byInstance.Set(instance.ID, values)
	}
	return byInstance, nil
}

// attribute tries the runtime properties, the instance's id and index, and then
// the node's properties, as that instance sees them. What none of them has is null.
func (e *evaluator) attribute(ref reference, node *Node, instance Instance) (any, error) {
	if value, _ := descend(instance.RuntimeProperties, ref.path); value != nil {
		return ordered.Clone(value), e.spend(len(pythonText(value)))
	}
	if instance.ID != "" && len(ref.path) == 1 {
		switch ref.path[0] {
		case "node_instance_id":
			return instance.ID, e.spend(len(instance.ID))
		case "node_instance_index":
			return int64(instance.Index) + 1, e.spend(0) // A manager counts from 1.
		}
	}
	outer := e.scope
	defer func() { e.scope = outer }()
	e.scope.Self, e.scope.SelfInstance, e.scope.SelfPlace = node.ID, instance.ID, instance.Place
	value, err := e.follow(ref, node.Properties, node.ID, "node "+node.ID)
	if errors.Is(err, errAbsent) {
		return nil, e.spend(0)
	}
	return value, err
}

func (e *evaluator) instances(node *Node) []Instance {
	if e.scope.Instances == nil {
		return nil
	}
	return e.scope.Instances(node.ID)
}

// chooseInstance finds the instance that a node's name means: the only one, the
// caller itself, its only relative, or the only one in its scaling group.
func (e *evaluator) chooseInstance(node *Node) (Instance, error) {
	all, from := e.instances(node), e.scope.SelfPlace
	if len(all) == 0 && (len(from) == 0 || e.scope.SelfInstance == "") {
		return Instance{}, nil // An output outlives the instances that it tells of.
	}
	var links []Relationship
	if self := e.blueprint.Node(e.scope.Self); self != nil {
		links = self.Relationships
	}
	for _, meant := range []func(Instance) bool{
		func(Instance) bool { return true },
		func(other Instance) bool { return node.ID == e.scope.Self && other.ID == e.scope.SelfInstance },
		func(other Instance) bool {
			return slices.ContainsFunc(links, func(link Relationship) bool { return link.Target == node.ID && link.Joins(from, other.Place) })
		},
		func(other Instance) bool { return from.sameGroup(other.Place) },
	} {
		if first := slices.IndexFunc(all, meant); first >= 0 && !slices.ContainsFunc(all[first+1:], meant) {
			return all[first], nil
		}
	}
	return Instance{}, fmt.Errorf("node %q has %d instances, and %w; pick one by a relationship or a scaling group, or use get_attributes_list",
		node.ID, len(all), ErrNoOneInstance)
}
