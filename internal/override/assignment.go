package override

import (
	"fmt"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
)

// assignment is the older spelling, ['spec']['replicas'] = 3.
type assignment struct {
	subscripts []any
	value      any
}

func parseAssignment(property, text string) (change, error) {
	subscripts, value, err := pyliteral.ParseAssignment(text)
	if err != nil {
		return nil, fmt.Errorf("%s must assign plain data, as \"['spec']['replicas'] = 3\" does: %w", property, err)
	}
	return assignment{subscripts, value}, nil
}

// follow returns the value under the first depth subscripts, and how many of them exist.
func (a assignment) follow(value any, depth int) (any, int) {
	for found, subscript := range a.subscripts[:depth] {
		var exists bool
		switch container := value.(type) {
		case map[string]any:
			key, isKey := subscript.(string)
			value, exists = container[key]
			exists = exists && isKey
		case []any:
			var at int
			if at, exists = position(container, subscript); exists {
				value = container[at]
			}
		}
		if !exists {
			return nil, found
		}
	}
	return value, depth
}

// position counts a negative index from the end, as Python does.
func position(list []any, subscript any) (int, bool) {
	index, isIndex := subscript.(int64)
	if index < 0 {
		index += int64(len(list))
	}
	return int(index), isIndex && index >= 0 && index < int64(len(list))
}

func (a assignment) replacesIn(object map[string]any) bool {
	_, found := a.follow(object, len(a.subscripts))
	return found == len(a.subscripts)
}

// apply may add the last key, but like Python nothing on the way to it.
func (a assignment) apply(object map[string]any) (map[string]any, error) {
	last := len(a.subscripts) - 1
	parent, found := a.follow(object, last)
	switch container := parent.(type) {
	case map[string]any:
		if key, isKey := a.subscripts[last].(string); isKey {
			field.Keys(key).Set(container, field.Copy(a.value))
			return object, nil
		}
	case []any:
		if at, exists := position(container, a.subscripts[last]); exists {
			container[at] = field.Copy(a.value)
			return object, nil
		}
	}
	return nil, invalid("there is no %s; correct the path, or add the field with a merge", spell(a.subscripts[:found+1]))
}

func spell(subscripts []any) string {
	var text strings.Builder
	for _, subscript := range subscripts {
		if key, isKey := subscript.(string); isKey {
			subscript = fmt.Sprintf("%.253q", key)
		}
		fmt.Fprintf(&text, "[%v]", subscript)
	}
	return text.String()
}
