// Package field addresses, merges and compares the fields of plain JSON objects.
package field

import (
	"slices"
	"strconv"
	"strings"
)

// Segment is one step of a Path. Exactly one of its members is set, except that
// the empty key sets none.
type Segment struct {
	Key string `json:"key,omitempty"`
	// Name picks the list item with this name.
	Name string `json:"name,omitempty"`
	// Index picks a list item by position.
	Index *int `json:"index,omitempty"`
}

// Path leads from the top of an object to one field.
type Path []Segment

// Keys makes a path through maps alone.
func Keys(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}

func (p Path) with(segment Segment) Path { return append(slices.Clip(p), segment) }

func (s Segment) inList() bool { return s.Name != "" || s.Index != nil }

// String gives the path as users write it: spec.containers[name=web].image, or
// metadata.labels["app.kubernetes.io/name"].
func (p Path) String() string {
	var text strings.Builder
	for i, segment := range p {
		switch {
		case segment.Name != "":
			text.WriteString("[name=" + segment.Name + "]")
		case segment.Index != nil:
			text.WriteString("[" + strconv.Itoa(*segment.Index) + "]")
		case segment.Key == "" || strings.ContainsAny(segment.Key, ".[]\"' \t\n"):
			text.WriteString("[" + strconv.Quote(segment.Key) + "]")
		case i > 0:
			text.WriteString("." + segment.Key)
		default:
			text.WriteString(segment.Key)
		}
	}
	return text.String()
}

// HasPrefix reports whether p is prefix or lies below it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && p[:len(prefix)].String() == prefix.String()
}

// position finds the segment's item in a list, or returns -1.
func (s Segment) position(list []any) int {
	if s.Index == nil {
		return slices.IndexFunc(list, func(item any) bool { return nameOf(item) == s.Name })
	}
	if *s.Index < 0 || *s.Index >= len(list) {
		return -1
	}
	return *s.Index
}

// Get returns the value at the path, and whether there is one.
func (p Path) Get(value any) (any, bool) {
	for _, segment := range p {
		if segment.inList() {
			list, _ := value.([]any)
			at := segment.position(list)
			if at < 0 {
				return nil, false
			}
			value = list[at]
			continue
		}
		object, _ := value.(map[string]any)
		var found bool
		if value, found = object[segment.Key]; !found {
			return nil, false
		}
	}
	return value, true
}

// Set stores value at the path, making the maps and named items on the way. A
// nil value removes the field instead, and makes nothing.
func (p Path) Set(object map[string]any, value any) {
	if _, exists := p.Get(object); len(p) > 0 && (exists || value != nil) {
		p.set(object, value)
	}
}

func (p Path) set(container, value any) any {
	if len(p) == 0 {
		return value
	}
	segment, rest := p[0], p[1:]
	removing := value == nil && len(rest) == 0
	if !segment.inList() {
		object, ok := container.(map[string]any)
		if !ok {
			object = map[string]any{}
		}
		if removing {
			delete(object, segment.Key)
		} else {
			object[segment.Key] = rest.set(object[segment.Key], value)
		}
		return object
	}
	list, _ := container.([]any)
	switch at := segment.position(list); {
	case at >= 0 && removing:
		return slices.Delete(list, at, at+1)
	case at >= 0:
		list[at] = rest.set(list[at], value)
	case segment.Name != "":
		return append(list, rest.set(map[string]any{"name": segment.Name}, value))
	}
	return container
}

func nameOf(item any) string {
	object, _ := item.(map[string]any)
	name, _ := object["name"].(string)
	return name
}

// named reports whether every item has a name, and no two the same.
func named(list []any) bool {
	seen := make(map[string]bool, len(list))
	for _, item := range list {
		name := nameOf(item)
		if name == "" || seen[name] {
			return false
		}
		seen[name] = true
	}
	return true
}
