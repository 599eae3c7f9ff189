// Package override lays a blueprint's changes over manifests. Its errors name
// entries and paths but never values, which may be a Secret's.
package override

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// List holds the overrides of one manifest, in the order in which they apply.
type List []Override

// Override is one checked entry.
type Override struct {
	property string
	target   target
	change   change
}

type change interface {
	// apply returns the changed object, and may alter the one that it is given.
	apply(object map[string]any) (map[string]any, error)
}

// target picks objects. An empty member fits any.
type target struct{ kind, name, namespace string }

// Parse reads a property's list. A lone text counts as a list of one.
func Parse(property string, value any) (List, error) {
	entries, isList := value.([]any)
	switch text, isText := value.(string); {
	case text != "":
		entries = []any{text}
	case !isList && !isText && value != nil:
		return nil, invalid("%s must be a list, not %s", property, ordered.Describe(value))
	}
	var list List
	for i, entry := range entries {
		override, err := ParseEntry(fmt.Sprintf("%s[%d]", property, i), entry)
		if err != nil {
			return nil, err
		}
		list = append(list, override)
	}
	return list, nil
}

// ParseEntry reads one entry: a map of target and patch, or an assignment.
func ParseEntry(property string, value any) (Override, error) {
	override := Override{property: property}
	var err error
	switch entry := value.(type) {
	case string:
		override.change, err = parseAssignment(property, entry)
	case *ordered.Map:
		if err := checkKeys(property, entry, "target", "patch"); err != nil {
			return override, err
		}
		if override.target, err = parseTarget(property+".target", entry.Get("target")); err != nil {
			return override, err
		}
		override.change, err = parsePatch(property+".patch", entry.Get("patch"))
	default:
		err = invalid("%s must be a map of target and patch, or text such as \"['spec']['replicas'] = 3\", not %s", property, ordered.Describe(value))
	}
	// As in kustomize, a patch that looks like an object names its own target.
	if patch, merges := override.change.(merge); merges && override.target == (target{}) {
		if own := identify(patch); own.kind != "" && own.name != "" {
			override.target = own
		}
	}
	return override, err
}

func parseTarget(property string, value any) (target, error) {
	given, isMap := value.(*ordered.Map)
	if !isMap && value != nil {
		return target{}, invalid("%s must be a map of kind and name, not %s", property, ordered.Describe(value))
	}
	if err := checkKeys(property, given, "kind", "name", "namespace"); err != nil {
		return target{}, err
	}
	// A name from an empty input must not widen the target to every object.
	for key := range given.All() {
		if given.Text(key) == "" {
			return target{}, invalid("%s.%s must be a string that is not empty", property, key)
		}
	}
	return target{given.Text("kind"), given.Text("name"), given.Text("namespace")}, nil
}

func parsePatch(property string, value any) (change, error) {
	if text, isText := value.(string); isText {
		if pyliteral.StartsWithSubscript(text) {
			return parseAssignment(property, text)
		}
		var err error
		if value, err = yamltext.Parse(property, []byte(text), yamltext.Kubernetes); err != nil {
			return nil, invalid("%w", err)
		}
	}
	switch patch := value.(type) {
	case *ordered.Map:
		return parseMerge(property, patch)
	case []any:
		return parseJSONPatch(property, patch)
	}
	return nil, invalid("%s must be a map to merge, or a JSON patch's list of operations, not %s", property, ordered.Describe(value))
}

func checkKeys(property string, given *ordered.Map, keys ...string) error {
	for key := range given.All() {
		if !slices.Contains(keys, key) {
			return invalid("%s has no key %.100q; it takes %s%s", property, key, strings.Join(keys, ", "), dsltype.Suggest(key, keys))
		}
	}
	return nil
}

func invalid(format string, args ...any) error {
	return fault.Permanent(fault.InvalidProperty, format, args...)
}
