// Package ordered holds JSON-like data whose maps keep their order and whose
// integers stay exact, as templates need them.
//
// A value is nil, bool, string, int64, float64, json.Number (an integer beyond
// int64), []any or *Map.
package ordered

import (
	"iter"
	"maps"
	"slices"
)

// Map is a map that remembers the order of insertion. A nil *Map reads as empty.
type Map struct {
	keys   []string
	values map[string]any
}

// NewMap returns an empty map.
func NewMap() *Map { return &Map{} }

// Len returns the number of keys.
func (m *Map) Len() int { return len(m.Keys()) }

// Keys returns the keys in order. The caller must not change the slice.
func (m *Map) Keys() []string {
	if m == nil {
		return nil
	}
	return m.keys
}

// All yields the entries in order.
func (m *Map) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, key := range m.Keys() {
			if !yield(key, m.values[key]) {
				return
			}
		}
	}
}

// Lookup returns the value of key, and whether the key is there.
func (m *Map) Lookup(key string) (any, bool) {
	if m == nil {
		return nil, false
	}
	value, ok := m.values[key]
	return value, ok
}

// Get returns the value of key, or nil.
func (m *Map) Get(key string) any {
	value, _ := m.Lookup(key)
	return value
}

// Child returns the map under key, or nil if there is none.
func (m *Map) Child(key string) *Map {
	child, _ := m.Get(key).(*Map)
	return child
}

// Text returns the string under key, or "" if there is none.
func (m *Map) Text(key string) string {
	text, _ := m.Get(key).(string)
	return text
}

// Set stores value; a key that is already there keeps its place.
func (m *Map) Set(key string, value any) {
	if m.values == nil {
		m.values = map[string]any{}
	}
	if _, exists := m.values[key]; !exists {
		m.keys = append(m.keys, key)
	}
	m.values[key] = value
}

// Delete removes key.
func (m *Map) Delete(key string) {
	if at := slices.Index(m.Keys(), key); at >= 0 {
		m.keys = slices.Concat(m.keys[:at], m.keys[at+1:])
		delete(m.values, key)
	}
}

// Clone returns a deep copy of a value.
func Clone(value any) any {
	switch typed := value.(type) {
	case *Map:
		clone := NewMap()
		for key, item := range typed.All() {
			clone.Set(key, Clone(item))
		}
		return clone
	case []any:
		return mapList(typed, Clone)
	}
	return value
}

// Plain returns a deep copy of a value with map[string]any for every *Map.
func Plain(value any) any {
	switch typed := value.(type) {
	case *Map:
		plain := make(map[string]any, typed.Len())
		for key, item := range typed.All() {
			plain[key] = Plain(item)
		}
		return plain
	case []any:
		return mapList(typed, Plain)
	}
	return value
}

// FromPlain is the reverse of Plain. It sorts the keys.
func FromPlain(value any) any {
	switch typed := value.(type) {
	case map[string]any:
		sorted := NewMap()
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			sorted.Set(key, FromPlain(typed[key]))
		}
		return sorted
	case []any:
		return mapList(typed, FromPlain)
	}
	return value
}

func mapList(list []any, convert func(any) any) []any {
	converted := make([]any, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// Describe names the type of a value for an error message, without showing it.
func Describe(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		return "a string"
	case float64:
		return "a decimal number"
	case []any:
		return "a list"
	case *Map, map[string]any:
		return "a map"
	}
	return "an integer"
}
