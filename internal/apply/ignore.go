package apply

import (
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/field"
)

// leaveIgnoredFields makes an apply spare the ignored fields. Leaving out one that
// is ours would remove it, so that one is sent as it is now.
func (e *Engine) leaveIgnoredFields(step *Step, object map[string]any) {
	if len(step.Ignore) == 0 || step.Live == nil {
		return
	}
	ours, _ := e.splitFields(step)
	for _, pattern := range step.Ignore {
		// Backward, so that removing a list item moves none that is still to come.
		for _, path := range slices.Backward(pattern.Paths(object)) {
			current, _ := path.Get(step.Live.Object)
			if isNewListItem(path, step.Live.Object) {
				continue
			}
			if current != nil && ours.reaches(step.Live.Object, path) {
				path.Set(object, field.Copy(current))
				// The value must not be stale when it is written back.
				field.Keys("metadata", "resourceVersion").Set(object, step.Live.GetResourceVersion())
			} else {
				path.Set(object, nil)
			}
		}
	}
}

// isNewListItem reports a path into an item that is only now being created, such as an added container.
func isNewListItem(path field.Path, live map[string]any) bool {
	for length := len(path) - 1; length > 0; length-- {
		if segment := path[length-1]; segment.Name != "" || segment.Index != nil {
			_, exists := path[:length].Get(live)
			return !exists
		}
	}
	return false
}
