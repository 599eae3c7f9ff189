package workload

import (
	"maps"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/field"
)

// Run is a Spec with the further choices of kubectl run.
type Run struct {
	Spec
	// Labels take the place of the run label, in the selector too.
	Labels        map[string]string
	Env           map[string]string
	Command, Args []string
}

// Deployment runs the image.
func (r Run) Deployment() (map[string]any, error) {
	object, err := Deployment(r.Spec)
	if err != nil {
		return nil, err
	}
	if len(r.Labels) > 0 {
		for _, path := range [][]string{{"metadata", "labels"}, {"spec", "selector", "matchLabels"}, {"spec", "template", "metadata", "labels"}} {
			field.Keys(path...).Set(object, plain(r.Labels))
		}
	}
	container := mapsAt(object, "spec", "template", "spec", "containers")[0]
	add := func(key string, item any) {
		list, _ := container[key].([]any)
		container[key] = append(list, item)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		add("env", map[string]any{"name": name, "value": r.Env[name]})
	}
	for key, words := range map[string][]string{"command": r.Command, "args": r.Args} {
		for _, word := range words {
			add(key, word)
		}
	}
	return object, nil
}

func plain(texts map[string]string) map[string]any {
	values := make(map[string]any, len(texts))
	for key, text := range texts {
		values[key] = text
	}
	return values
}

// mapsAt returns the maps in the list at a path.
func mapsAt(object map[string]any, path ...string) []map[string]any {
	value, _ := field.Keys(path...).Get(object)
	items, _ := value.([]any)
	var found []map[string]any
	for _, item := range items {
		if entry, isMap := item.(map[string]any); isMap {
			found = append(found, entry)
		}
	}
	return found
}
