package blueprint

import (
	"context"
	"fmt"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/override"
)

// checkOverrides checks the form of each entry, as far as it is known.
func checkOverrides(node *Node, property string, list *dsltype.Item, problems *dsltype.Problems) {
	entries := list.Elements()
	if len(entries) == 0 && !holdsUnknown(list.Value) {
		if _, err := override.Parse(property, list.Value); err != nil {
			problems.Add(list, "node %q: %v", node.ID, err)
		}
	}
	for i, entry := range entries {
		name := fmt.Sprintf("%s[%d]", property, i)
		if !holdsUnknown(entry.Value) {
			if _, err := override.ParseEntry(name, entry.Value); err != nil {
				problems.Add(entry, "node %q: %v", node.ID, err)
			}
		} else if entry.Map() != nil {
			problems.Map(entry, fmt.Sprintf("node %q: %s", node.ID, name), "target", "patch")
		}
	}
}

// rehearseOverrides lays a file's overrides over its documents, and reports whether the result is known.
func rehearseOverrides(file resource, documents []manifest.Document) (known bool, err error) {
	written := file.settings.Get("overrides")
	if holdsUnknown(written) {
		return false, nil
	}
	list, malformed := override.Parse("overrides", written)
	// checkOverrides reports the form. One file of a folder is not all that the overrides see.
	if known = malformed == nil && (len(list) == 0 || !file.inFolder); !known {
		return false, nil
	}
	return true, list.Apply(context.Background(), documents, func(...string) {})
}
