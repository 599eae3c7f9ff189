package operations

import (
	"fmt"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// ignoredField is one entry of ignore_fields. An empty kind or name matches any.
type ignoredField struct {
	kind, name string
	pattern    field.Pattern
}

func (n *node) readIgnoredFields() error {
	entries, _ := n.properties.Get("ignore_fields").([]any)
	for i, item := range entries {
		property := fmt.Sprintf("ignore_fields[%d]", i)
		path, bare := item.(string)
		entry := map[string]string{"path": path}
		if !bare {
			var err error
			if entry, err = textEntry(property, item, "kind", "name", "path"); err != nil {
				return err
			}
		}
		pattern, err := field.ParsePattern(entry["path"])
		if err != nil {
			return invalidProperty(property, "needs a path; %v", err)
		}
		if pattern.Covers("apiVersion") || pattern.Covers("kind") || pattern.Covers("metadata", "name") || pattern.Covers("metadata", "namespace") {
			return invalidProperty(property, "cannot ignore what identifies an object; name a field below it")
		}
		if pattern[0].Key == "stringData" {
			// That is where the definition's stringData goes.
			pattern[0].Key = "data"
		}
		n.ignored = append(n.ignored, ignoredField{entry["kind"], entry["name"], pattern})
	}
	return nil
}

func (f ignoredField) matches(ref kube.Ref) bool {
	return (f.kind == "" || strings.EqualFold(f.kind, ref.Kind)) && (f.name == "" || f.name == ref.Name)
}

func (n *node) ignoredIn(ref kube.Ref) []field.Pattern {
	var patterns []field.Pattern
	for _, ignored := range n.ignored {
		if ignored.matches(ref) {
			patterns = append(patterns, ignored.pattern)
		}
	}
	return patterns
}
