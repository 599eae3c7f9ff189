package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

func child(parent map[string]any, key string) map[string]any {
	value, _ := parent[key].(map[string]any)
	return value
}

func text(parent map[string]any, key string) string {
	value, _ := parent[key].(string)
	return value
}

// sortedKeys makes the first error of an object the same on every run.
func sortedKeys(object map[string]any) []string { return slices.Sorted(maps.Keys(object)) }

func groupOf(object map[string]any) string {
	if group, _, found := strings.Cut(text(object, "apiVersion"), "/"); found {
		return group
	}
	return ""
}

func isCore(object map[string]any, kind string) bool {
	return groupOf(object) == "" && text(object, "kind") == kind
}

// isBuiltin names the groups, since CRDs use names under k8s.io too.
func isBuiltin(object map[string]any) bool {
	group := groupOf(object)
	if name, found := strings.CutSuffix(group, ".k8s.io"); found {
		return slices.Contains([]string{
			"admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination", "discovery", "events",
			"flowcontrol.apiserver", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage",
		}, name)
	}
	// The group of a CRD must hold a dot.
	return !strings.Contains(group, ".")
}

func title(object map[string]any) string {
	metadata := child(object, "metadata")
	name := text(metadata, "name")
	if name == "" {
		name = text(metadata, "generateName")
	}
	return strings.TrimSpace(fmt.Sprintf("%.100s %.253s", text(object, "kind"), name))
}

func notString(path string, value any) error {
	switch value.(type) {
	case map[string]any, []any:
		return fmt.Errorf("%s must be a string, found %s", path, ordered.Describe(value))
	case int64, float64:
		// 1.0 has become an integer by now, which would puzzle its author.
		return fmt.Errorf("%s must be a string, found a number; put the value in quotes", path)
	}
	return fmt.Errorf("%s must be a string, found %s; put the value in quotes", path, ordered.Describe(value))
}

// stringMap checks that a field is absent or a map of strings. A null value
// becomes the empty string, as in a plain create.
func stringMap(parent map[string]any, prefix, field string) (map[string]any, error) {
	entries, isMap := parent[field].(map[string]any)
	if !isMap && parent[field] != nil {
		return nil, fmt.Errorf("%s%s must be a map, found %s", prefix, field, ordered.Describe(parent[field]))
	}
	for _, key := range sortedKeys(entries) {
		switch entries[key].(type) {
		case string:
		case nil:
			entries[key] = ""
		default:
			return nil, notString(fmt.Sprintf("%s%s[%.320q]", prefix, field, key), entries[key])
		}
	}
	return entries, nil
}
