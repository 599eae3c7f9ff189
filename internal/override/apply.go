package override

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

// maxGrowth bounds what one list adds to all of its objects together.
const maxGrowth = manifest.MaxFileSize

// Apply changes the documents in place. It gives conceal every value that a
// Secret among them holds, before or after a change.
func (l List) Apply(ctx context.Context, documents []manifest.Document, conceal func(values ...string)) error {
	grown := 0
	for _, override := range l {
		picked, err := override.pick(documents)
		if err != nil {
			return err
		}
		for _, document := range picked {
			if err := ctx.Err(); err != nil {
				return err
			}
			conceal(manifest.SecretValues(document.Object)...)
			before, _ := measure(document.Object)
			if err := override.applyTo(document); err != nil {
				return err
			}
			conceal(manifest.SecretValues(document.Object)...)
			after, depth := measure(document.Object)
			if grown += after - before; grown > maxGrowth || depth > manifest.MaxDepth {
				return fault.Permanent(fault.LimitExceeded, "%s takes the objects past a limit: %d MiB added, or %d levels of nesting",
					override.property, maxGrowth>>20, manifest.MaxDepth)
			}
		}
	}
	return nil
}

func (o Override) pick(documents []manifest.Document) ([]*manifest.Document, error) {
	fits, wanted := o.target.fits, o.target.String()
	if o.target == (target{}) && len(documents) > 1 {
		older, isOlder := o.change.(assignment)
		if !isOlder {
			return nil, invalid("%s needs a target with a kind and a name, since there are several objects: %s", o.property, titles(documents))
		}
		// A Service has a spec too, but no replicas.
		fits, wanted = older.replacesIn, "an object with "+spell(older.subscripts)
	}
	var picked []*manifest.Document
	for i := range documents {
		if fits(documents[i].Object) {
			picked = append(picked, &documents[i])
		}
	}
	if len(picked) == 0 {
		return nil, invalid("%s matches nothing: it looks for %s, and the manifest has %s", o.property, wanted, titles(documents))
	}
	return picked, nil
}

func (o Override) applyTo(document *manifest.Document) error {
	identity := identify(document.Object)
	data, plain := maps.Clone(child(document.Object, "data")), maps.Clone(child(document.Object, "stringData"))
	changed, err := o.change.apply(document.Object)
	if err != nil {
		return fmt.Errorf("%s, on %s at %s: %w", o.property, identity, document.Where(), err)
	}
	document.Object = changed
	if identity.kind == "Secret" && changed["apiVersion"] == "v1" {
		// stringData beats data, so the manifest's would silently undo a change to data.
		for key, value := range child(changed, "data") {
			if !reflect.DeepEqual(value, data[key]) && reflect.DeepEqual(child(changed, "stringData")[key], plain[key]) {
				delete(child(changed, "stringData"), key)
			}
		}
	}
	return nil
}

func child(object map[string]any, key string) map[string]any {
	inner, _ := object[key].(map[string]any)
	return inner
}

func identify(object map[string]any) target {
	var identity target
	identity.kind, _ = object["kind"].(string)
	identity.name, _ = child(object, "metadata")["name"].(string)
	identity.namespace, _ = child(object, "metadata")["namespace"].(string)
	return identity
}

func (t target) fits(object map[string]any) bool {
	actual := identify(object)
	fits := func(given, actual string) bool { return given == "" || given == actual }
	return fits(t.kind, actual.kind) && fits(t.name, actual.name) && fits(t.namespace, actual.namespace)
}

func (t target) String() string {
	text := fmt.Sprintf("%.253s", t.kind)
	if text == "" {
		text = "an object"
	}
	if t.name != "" {
		text += fmt.Sprintf(" %.253q", t.name)
	}
	if t.namespace != "" {
		text += fmt.Sprintf(" in %.253q", t.namespace)
	}
	return text
}

func titles(documents []manifest.Document) string {
	const shown = 8
	if len(documents) == 0 {
		return "no object"
	}
	var names []string
	for _, document := range documents[:min(len(documents), shown)] {
		names = append(names, identify(document.Object).String())
	}
	if len(documents) > shown {
		names = append(names, fmt.Sprintf("%d more", len(documents)-shown))
	}
	return strings.Join(names, ", ")
}

// measure returns about the bytes of a value, and how deep it nests.
func measure(value any) (size, depth int) {
	const overhead = 16
	var items []any
	switch typed := value.(type) {
	case string:
		return overhead + len(typed), 0
	case []any:
		items = typed
	case map[string]any:
		items = slices.Collect(maps.Values(typed))
		for key := range typed {
			size += len(key)
		}
	default:
		return overhead, 0
	}
	for _, item := range items {
		itemSize, itemDepth := measure(item)
		size, depth = size+itemSize, max(depth, itemDepth)
	}
	return overhead + size, depth + 1
}
