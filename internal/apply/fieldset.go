package apply

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/cfy-kube/cfy-kube/internal/field"
)

// fieldSet is a manager's fields in the FieldsV1 form: "f:name" for a key,
// "k:{...}" and "v:..." for list items, "." for the container itself. The
// library for it needs the kind's schema to touch an object, which costs megabytes.
type fieldSet map[string]any

func (s fieldSet) child(key string) (fieldSet, bool) {
	child, ok := s[key].(map[string]any)
	return child, ok
}

func (s fieldSet) isLeaf() bool {
	_, itself := s["."]
	return len(s) == 0 || len(s) == 1 && itself
}

// add makes s the union of the two.
func (s fieldSet) add(other fieldSet) {
	for key := range other {
		theirs, _ := other.child(key)
		ours, known := s.child(key)
		if !known {
			ours = fieldSet{}
			s[key] = map[string]any(ours)
		} else if (len(ours) == 0) != (len(theirs) == 0) {
			ours["."] = map[string]any{}
		}
		ours.add(theirs)
	}
}

// hasContent reports whether the set holds more than marks.
func (s fieldSet) hasContent() bool {
	for key := range s {
		child, _ := s.child(key)
		if _, isMark := holderID(strings.TrimPrefix(key, "f:")); isMark || key == "." {
			continue
		}
		if key != "f:metadata" && key != "f:labels" || child.hasContent() {
			return true
		}
	}
	return false
}

// overlaps reports whether value sets any single field of the set.
func (s fieldSet) overlaps(value any) bool {
	for key := range s {
		child, _ := s.child(key)
		if inner, found := member(value, key); found && (child.isLeaf() || child.overlaps(inner)) {
			return true
		}
	}
	return false
}

// reaches reports whether the set has the field of value at path, part of it, or an atomic whole around it.
func (s fieldSet) reaches(value any, path field.Path) bool {
	if len(path) == 0 {
		return true
	}
	inner, _ := path[:1].Get(value)
	for key := range s {
		child, _ := s.child(key)
		_, inList := value.([]any)
		if item, found := member(value, key); found && (key == "f:"+path[0].Key || inList && reflect.DeepEqual(item, inner)) {
			return len(child) == 0 || child.reaches(inner, path[1:])
		}
	}
	return false
}

// removeUndeclared removes from live the fields of the set that desired does not
// set and no other manager has, and returns what is left.
func (s fieldSet) removeUndeclared(live, desired any, theirs fieldSet) any {
	for key := range s {
		current, exists := member(live, key)
		if !exists {
			continue
		}
		child, _ := s.child(key)
		wanted, declared := member(desired, key)
		theirChild, shared := theirs.child(key)
		_, ownsItself := child["."]
		switch {
		case !declared && !shared && (len(child) == 0 || ownsItself):
			live = withMember(live, key, nil)
		case !child.isLeaf():
			live = withMember(live, key, child.removeUndeclared(current, wanted, theirChild))
		case declared && len(child) == 0 && !isEmptyMap(wanted):
			// An atomic map or list is replaced, never merged.
			live = withMember(live, key, wanted)
		}
	}
	return live
}

func isEmptyMap(value any) bool {
	object, isMap := value.(map[string]any)
	return isMap && len(object) == 0
}

func member(container any, key string) (any, bool) {
	if name, isField := strings.CutPrefix(key, "f:"); isField {
		object, _ := container.(map[string]any)
		value, found := object[name]
		return value, found
	}
	list, _ := container.([]any)
	if at := position(list, key); at >= 0 {
		return list[at], true
	}
	return nil, false
}

// withMember replaces an existing member, or removes it if value is nil.
func withMember(container any, key string, value any) any {
	switch typed := container.(type) {
	case map[string]any:
		if name := strings.TrimPrefix(key, "f:"); value == nil {
			delete(typed, name)
		} else {
			typed[name] = value
		}
	case []any:
		at := position(typed, key)
		if value == nil {
			return slices.Delete(typed, at, at+1)
		}
		typed[at] = value
	}
	return container
}

func position(list []any, key string) int {
	var wanted any
	if len(key) < 2 || json.Unmarshal([]byte(key[2:]), &wanted) != nil {
		return -1
	}
	keyFields, keyed := wanted.(map[string]any)
	return slices.IndexFunc(list, func(item any) bool {
		object, isMap := item.(map[string]any)
		if !keyed || !isMap {
			return reflect.DeepEqual(item, wanted)
		}
		for name, value := range keyFields {
			// A definition may leave a port's protocol to its default.
			given, has := object[name]
			if defaulted := !has && value == "TCP"; !defaulted && !reflect.DeepEqual(given, value) {
				return false
			}
		}
		return true
	})
}
