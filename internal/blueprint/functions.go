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
	if name == "get_consumers" || name == "get_group_capability" {
		return nil, fmt.Errorf("the function %s %w", name, errManager)
	}
	before := e.secretsRead
	result, err := e.apply(name, written, self)
	if err == nil && e.secretsRead > before && e.scope.MadeOfSecret != nil && strings.HasPrefix(name, "string_") {
		pieces, _ := result.([]any)
		for _, piece := range append([]any{result}, pieces...) {
			if text, isText := piece.(string); isText {
				e.scope.MadeOfSecret(text)
			}
		}
	}
	return result, err
}

func (e *evaluator) apply(name string, written any, self string) (any, error) {
	argument, err := e.evaluate(written, self)
	if _, later := argument.(unknown); err != nil || later {
		return unknown{}, err
	}
	switch name {
	case "concat":
		return e.concat(argument)
	case "merge":
		return merge(argument)
	case "string_find":
		return stringFind(argument)
	case "string_replace":
		return e.stringReplace(argument)
	case "string_split":
		return e.stringSplit(argument)
	case "string_lower", "string_upper":
		return changeCase(name, argument)
	}
	if holdsUnknown(argument) {
		return unknown{}, nil
	}
	return e.lookUp(name, argument, fmt.Sprintf("{%s: %s}", name, pythonText(written)), self)
}

// lookUp runs a get_ function.
func (e *evaluator) lookUp(name string, argument any, shown, self string) (any, error) {
	parts, isList := argument.([]any)
	if !isList {
		parts = []any{argument}
	}
	ref := reference{shown: shown}
	if len(parts) > 0 {
		ref.name, _ = parts[0].(string)
		ref.path = parts[1:]
	}
	if ref.name == "" || name != "get_attributes_dict" && slices.ContainsFunc(ref.path, isNoKey) {
		return nil, fmt.Errorf("%s takes a name, or a list of a name and then keys or indexes", name)
	}
	switch name {
	case "get_input":
		return e.getInput(ref, self)
	case "get_secret":
		e.secretsRead++
		return e.getSecret(ref)
	case "get_sys":
		return e.getSys(ref)
	case "get_label":
		return e.getLabel(ref)
	case "get_capability":
		return e.getCapability(ref)
	case "get_environment_capability":
		return e.getEnvironmentCapability(ref)
	}
	if len(ref.path) == 0 {
		return nil, fmt.Errorf("%s takes a list of a node and then at least one key", name)
	}
	node, err := e.node(ref, self)
	if node == nil {
		return unknown{}, err
	}
	switch name {
	case "get_attribute":
		return e.getAttribute(ref, node)
	case "get_attributes_list":
		return e.getAttributesList(ref, node)
	case "get_attributes_dict":
		return e.getAttributesDict(ref, node)
	}
	return e.followed(ref, node.Properties, node.ID, "node "+node.ID)
}

func isNoKey(value any) bool {
	switch value.(type) {
	case string, int64:
		return false
	}
	return true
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

func (e *evaluator) getSecret(ref reference) (any, error) {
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
