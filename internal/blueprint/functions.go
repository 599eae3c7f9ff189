package blueprint

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// reference is the argument of a get_ function: a name, then keys and indexes.
type reference struct {
	name string
	path []any
	// shown is the call as it was written, so that it holds no secret.
	shown string
}

func (e *evaluator) call(name string, written any, self string) (any, error) {
	var lookup func(reference, string) (any, error)
	switch name {
	case "concat":
		return e.concat(written, self)
	case "get_input":
		lookup = e.getInput
	case "get_secret":
		lookup = e.getSecret
	case "get_property":
		lookup = e.getProperty
	case "get_attribute":
		lookup = e.getAttribute
	case "get_sys":
		lookup = e.getSys
	default:
		return nil, fmt.Errorf("the function %s is not supported", name)
	}
	argument, err := e.evaluate(written, self)
	if err != nil || holdsUnknown(argument) {
		return unknown{}, err
	}
	parts, isList := argument.([]any)
	if !isList {
		parts = []any{argument}
	}
	ref := reference{shown: fmt.Sprintf("{%s: %s}", name, pythonText(written))}
	if len(parts) > 0 {
		ref.name, _ = parts[0].(string)
		ref.path = parts[1:]
	}
	if ref.name == "" || slices.ContainsFunc(ref.path, isNoKey) {
		return nil, fmt.Errorf("%s takes a name, or a list of a name and then keys or indexes", name)
	}
	if len(ref.path) == 0 && (name == "get_property" || name == "get_attribute") {
		return nil, fmt.Errorf("%s takes a list of a node and then at least one key", name)
	}
	return lookup(ref, self)
}

func isNoKey(value any) bool {
	switch value.(type) {
	case string, int64:
		return false
	}
	return true
}

func (e *evaluator) concat(written any, self string) (any, error) {
	argument, err := e.evaluate(written, self)
	parts, isList := argument.([]any)
	switch {
	case err != nil || holdsUnknown(argument):
		return unknown{}, err
	case !isList:
		return nil, fmt.Errorf("concat takes a list, not %s", ordered.Describe(argument))
	}
	var joined strings.Builder
	for _, part := range parts {
		text := pythonText(part)
		if err := e.spend(len(text)); err != nil {
			return nil, err
		}
		joined.WriteString(text)
	}
	return joined.String(), nil
}

// followed is follow with an absent value as an error that no caller mistakes for its own.
func (e *evaluator) followed(ref reference, root any, self, owner string) (any, error) {
	value, err := e.follow(ref, root, self, owner)
	if errors.Is(err, errAbsent) {
		return nil, fmt.Errorf("%s: %s has nothing at that path", ref.shown, owner)
	}
	return value, err
}

func (e *evaluator) getInput(ref reference, self string) (any, error) {
	value, found := e.scope.Inputs.Lookup(ref.name)
	if !found {
		return nil, fmt.Errorf("%s: there is no such input%s", ref.shown, dsltype.Suggest(ref.name, e.scope.Inputs.Keys()))
	}
	return e.followed(ref, value, self, "input "+ref.name)
}

func (e *evaluator) getSecret(ref reference, _ string) (any, error) {
	if e.rehearsal != nil {
		e.rehearsal.secrets = append(e.rehearsal.secrets, ref.name)
		return unknown{}, nil
	}
	text, found := "", false
	if e.scope.Secret != nil {
		text, found = e.scope.Secret(ref.name)
	}
	switch {
	case !found:
		return nil, fmt.Errorf("%s: the secret was not given", ref.shown)
	case len(ref.path) == 0:
		return text, e.spend(len(text))
	}
	// The decoder's error would quote the secret.
	document, err := ordered.Decode([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: a path needs a secret that is JSON", ref.shown)
	}
	value, found := descend(document, ref.path)
	if !found {
		return nil, fmt.Errorf("%s: the secret has nothing at that path", ref.shown)
	}
	return value, e.spend(len(text))
}

// node returns nil, and no error, where a rehearsal cannot know the node or its properties.
func (e *evaluator) node(ref reference, self string) (*Node, error) {
	id := ref.name
	switch {
	case id == "SOURCE" || id == "TARGET":
		return nil, fmt.Errorf("%s: %s has a meaning only in a relationship's operation", ref.shown, id)
	case id == "SELF" && self == "":
		return nil, fmt.Errorf("%s: SELF has a meaning only in a node", ref.shown)
	case id == "SELF" && self == anyNode:
		return nil, nil
	case id == "SELF":
		id = self
	}
	node := e.blueprint.Node(id)
	if node == nil {
		var ids []string
		for _, other := range e.blueprint.Nodes {
			ids = append(ids, other.ID)
		}
		return nil, fmt.Errorf("%s: there is no such node%s", ref.shown, dsltype.Suggest(id, ids))
	}
	if e.rehearsal != nil && node.Properties == nil {
		return nil, nil
	}
	return node, nil
}

func (e *evaluator) getProperty(ref reference, self string) (any, error) {
	node, err := e.node(ref, self)
	if node == nil {
		return unknown{}, err
	}
	return e.followed(ref, node.Properties, node.ID, "node "+node.ID)
}

// getAttribute tries the runtime properties, the instance's id and index, and
// then the node's properties. What none of them has is null.
func (e *evaluator) getAttribute(ref reference, self string) (any, error) {
	node, err := e.node(ref, self)
	if node == nil {
		return unknown{}, err
	}
	if e.rehearsal != nil && !e.rehearsal.tolerant {
		return unknown{}, nil
	}
	instance, err := e.instance(node.ID)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref.shown, err)
	}
	if instance != nil {
		if value, _ := descend(instance.RuntimeProperties, ref.path); value != nil {
			return ordered.Clone(value), e.spend(len(pythonText(value)))
		}
		if len(ref.path) == 1 && ref.path[0] == "node_instance_id" {
			return instance.ID, nil
		}
		if len(ref.path) == 1 && ref.path[0] == "node_instance_index" {
			return int64(instance.Index), nil
		}
	}
	value, err := e.follow(ref, node.Properties, node.ID, "node "+node.ID)
	switch {
	case e.rehearsal != nil:
		return unknown{}, err
	case errors.Is(err, errAbsent):
		return nil, nil
	}
	return value, err
}

// instance returns the one instance that a node's name means, or nil if it has none.
func (e *evaluator) instance(nodeID string) (*Instance, error) {
	var instances []Instance
	if e.scope.Instances != nil {
		instances = e.scope.Instances(nodeID)
	}
	for index, instance := range instances {
		if len(instances) == 1 || nodeID == e.scope.Self && instance.ID == e.scope.SelfInstance {
			return &instances[index], nil
		}
	}
	if len(instances) > 1 {
		return nil, fmt.Errorf("node %q has %d instances, and nothing says which is meant", nodeID, len(instances))
	}
	return nil, nil
}

func (e *evaluator) getSys(ref reference, _ string) (any, error) {
	if ref.name != "deployment" || len(ref.path) != 1 || ref.path[0] != "id" && ref.path[0] != "name" {
		return nil, fmt.Errorf("%s: only [deployment, id] and [deployment, name] are supported", ref.shown)
	}
	if e.rehearsal != nil {
		return unknown{}, nil
	}
	return e.scope.DeploymentID, nil
}
