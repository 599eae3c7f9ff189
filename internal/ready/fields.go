package ready

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// fields reads an object leniently: a custom resource may hold any type
// anywhere, and the server leaves out zeros. Paths are dotted.
type fields map[string]any

func (f fields) value(path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(f, strings.Split(path, ".")...)
	return value
}

func (f fields) has(path string) bool { return f.value(path) != nil }

func (f fields) flag(path string) bool { return f.value(path) == true }

func (f fields) text(path string) string {
	text, _ := f.value(path).(string)
	return text
}

func (f fields) number(path string) int64 {
	number, _ := f.value(path).(int64)
	return number
}

func (f fields) child(path string) fields {
	child, _ := f.value(path).(map[string]any)
	return child
}

// items returns the maps in the lists at these paths.
func (f fields) items(paths ...string) []fields {
	var items []fields
	for _, path := range paths {
		list, _ := f.value(path).([]any)
		for _, item := range list {
			if child, ok := item.(map[string]any); ok {
				items = append(items, child)
			}
		}
	}
	return items
}

func fieldsOf(object *kube.Object) fields { return object.Object }

// behind reports a status that says that it describes an older generation.
func (f fields) behind() bool { return f.isOlder(f.value("status.observedGeneration")) }

func (f fields) isOlder(observed any) bool {
	generation, isNumber := observed.(int64)
	return isNumber && generation < f.number("metadata.generation")
}

type condition struct {
	status, reason, message string
	// stale marks a condition that was set for an older generation.
	stale bool
}

// condition returns the condition of this type, with no status if it is absent.
func (f fields) condition(name string) condition {
	for _, item := range f.items("status.conditions") {
		if !strings.EqualFold(item.text("type"), name) {
			continue
		}
		status := item.text("status")
		if flag, isFlag := item["status"].(bool); isFlag {
			status = map[bool]string{true: "True", false: "False"}[flag]
		}
		return condition{status, item.text("reason"), item.text("message"), f.isOlder(item["observedGeneration"])}
	}
	return condition{}
}

func (c condition) is(status string) bool { return !c.stale && strings.EqualFold(c.status, status) }

func (c condition) why() string { return join(": ", c.reason, brief(c.message)) }

// join leaves out the parts that are empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

const maxQuotedBytes = 300

// brief fits a controller's text on part of one line.
func brief(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > maxQuotedBytes {
		return strings.ToValidUTF8(text[:maxQuotedBytes], "") + "..."
	}
	return text
}
