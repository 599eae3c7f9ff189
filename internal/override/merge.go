package override

import (
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// merge follows field.Merge, as update_resource_definition does.
type merge map[string]any

func parseMerge(property string, patch *ordered.Map) (change, error) {
	if directive := directiveIn(patch); directive != "" {
		return nil, invalid("%s holds %s, which only a strategic merge knows; remove a key with null, or a list's item with a JSON patch", property, directive)
	}
	plain, _ := ordered.Plain(patch).(map[string]any)
	return merge(plain), nil
}

// directiveIn finds what would otherwise be merged as data, and so keep what it was meant to remove.
func directiveIn(value any) string {
	items, _ := value.([]any)
	entries, _ := value.(*ordered.Map)
	for key, item := range entries.All() {
		switch name, _, _ := strings.Cut(key, "/"); name {
		case "$patch", "$retainKeys", "$setElementOrder", "$deleteFromPrimitiveList":
			return name
		}
		items = append(items, item)
	}
	for _, item := range items {
		if directive := directiveIn(item); directive != "" {
			return directive
		}
	}
	return ""
}

func (m merge) apply(object map[string]any) (map[string]any, error) {
	field.Merge(object, m)
	return object, nil
}
