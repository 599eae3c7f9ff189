package field

import (
	"maps"
	"slices"
)

// Assignment sets one field, or removes it if Value is nil.
type Assignment struct {
	Path  Path
	Value any
}

// Assignments breaks changes into the single fields that merging them into base
// would set. Maps merge key by key, and null removes a key. Lists whose items
// all have a name merge by it; other lists are replaced.
func Assignments(base, changes map[string]any) []Assignment {
	return assignments(nil, nil, base, changes)
}

func assignments(found []Assignment, path Path, base, change any) []Assignment {
	switch typed := change.(type) {
	case map[string]any:
		baseMap, baseIsMap := base.(map[string]any)
		if len(typed) == 0 && !baseIsMap {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			found = assignments(found, path.with(Segment{Key: key}), baseMap[key], typed[key])
		}
		return found
	case []any:
		baseList, _ := base.([]any)
		if len(typed) == 0 || !named(typed) || !named(baseList) {
			break
		}
		for _, item := range typed {
			segment := Segment{Name: nameOf(item)}
			baseItem, _ := Path{segment}.Get(baseList)
			found = assignments(found, path.with(segment), baseItem, item)
		}
		return found
	}
	return append(found, Assignment{path, change})
}

// Merge merges changes into object, by the rules of Assignments.
func Merge(object, changes map[string]any) {
	for _, assignment := range Assignments(object, changes) {
		assignment.Path.Set(object, Copy(assignment.Value))
	}
}

// Overlay merges the maps of additions into object; anything else is replaced whole.
func Overlay(object, additions map[string]any) {
	for key, value := range additions {
		inner, innerIsMap := object[key].(map[string]any)
		if added, addedIsMap := value.(map[string]any); innerIsMap && addedIsMap {
			Overlay(inner, added)
		} else {
			object[key] = Copy(value)
		}
	}
}

// Copy returns a deep copy of plain JSON data.
func Copy[T any](value T) T {
	var copied any
	switch typed := any(value).(type) {
	case map[string]any:
		object := make(map[string]any, len(typed))
		for key, item := range typed {
			object[key] = Copy(item)
		}
		copied = object
	case []any:
		list := make([]any, len(typed))
		for i, item := range typed {
			list[i] = Copy(item)
		}
		copied = list
	default:
		return value
	}
	result, _ := copied.(T)
	return result
}

// IsEmpty reports null, and a map or list with nothing in it.
func IsEmpty(value any) bool {
	switch typed := value.(type) {
	case map[string]any:
		return len(typed) == 0
	case []any:
		return len(typed) == 0
	}
	return value == nil
}
