package jinja

import (
	"encoding/json"
	"math/big"
	"slices"
	"unicode/utf8"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// A value is nil, bool, int64, *big.Int (beyond int64), float64, string, *dict,
// *loop, or one of these.
type (
	// undefined stands for a missing name. A quiet one prints without a warning.
	undefined struct {
		name  string
		quiet bool
	}
	// markup is a string that Jinja2 regards as escaped, such as the result of tojson.
	markup string
	// list is any of Python's sequences and iterators.
	list struct {
		kind  listKind
		items []any
	}
	namespace struct{ fields dict }
	function  func(*machine, arguments) any
)

type listKind string

const (
	kindList      listKind = "list"
	kindTuple     listKind = "tuple"
	kindGroup     listKind = "group" // a tuple whose parts are also .grouper and .list
	kindRange     listKind = "range"
	kindGenerator listKind = "generator"
	kindKeys      listKind = "dict_keys"
	kindValues    listKind = "dict_values"
	kindItems     listKind = "dict_items"
)

func newList(items []any) *list      { return &list{kind: kindList, items: items} }
func newTuple(items ...any) *list    { return &list{kind: kindTuple, items: items} }
func newGenerator(items []any) *list { return &list{kind: kindGenerator, items: items} }

func (l *list) isTuple() bool { return l.kind == kindTuple || l.kind == kindGroup }
func (l *list) isIndexed() bool {
	return l.kind == kindList || l.kind == kindRange || l.isTuple()
}

func stringList(texts []string) *list {
	session.CheckItems(len(texts))
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return newList(items)
}

// fromData copies the caller's data, which a template may then change.
func fromData(data any) any {
	switch data := data.(type) {
	case *ordered.Map:
		result := &dict{}
		for key, value := range data.All() {
			result.set(key, fromData(value))
		}
		return result
	case []any:
		items := make([]any, len(data))
		for i, value := range data {
			items[i] = fromData(value)
		}
		return newList(items)
	case json.Number:
		if number, ok := new(big.Int).SetString(string(data), 10); ok {
			return fromBig(number)
		}
		return string(data)
	case int:
		return int64(data)
	}
	return data
}

// plain turns markup into an ordinary string.
func plain(value any) any {
	if text, ok := value.(markup); ok {
		return string(text)
	}
	return value
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

// describe names a value's type for an error.
func describe(value any) string {
	switch value := plain(value).(type) {
	case nil:
		return "none"
	case bool:
		return "a boolean"
	case int64, *big.Int:
		return "an integer"
	case float64:
		return "a float"
	case string:
		return "a string"
	case *list:
		if value.kind == kindGenerator {
			return "a generator (add | list)"
		}
		return "a " + string(value.kind)
	case *dict:
		return "a map"
	case function:
		return "a function or method (for a map's key of that name, write ['name'])"
	}
	return "an object"
}

// requireDefined ends the rendering if one of the values is undefined.
func requireDefined(values ...any) {
	for _, value := range values {
		if missing, ok := value.(undefined); ok {
			session.Fail("%s is undefined", missing.name)
		}
	}
}

func failOperand(operation string, value any) {
	requireDefined(value)
	session.Fail("%s does not work on %s", operation, describe(value))
}

func failType(wanted string, value any) {
	requireDefined(value)
	session.Fail("expected %s, found %s", wanted, describe(value))
}

func asString(value any) string {
	text, ok := plain(value).(string)
	if !ok {
		failType("a string", value)
	}
	return text
}

func asDict(value any) *dict {
	result, ok := value.(*dict)
	if !ok {
		failType("a map", value)
	}
	return result
}

func truth(value any) bool {
	switch value := plain(value).(type) {
	case nil, undefined:
		return false
	case bool:
		return value
	case int64:
		return value != 0
	case float64:
		return value != 0
	case string:
		return value != ""
	case *list:
		return value.kind == kindGenerator || len(value.items) > 0
	case *dict:
		return len(value.keys) > 0
	}
	return true
}

// iterate returns a value's items in a slice of the caller's own. As in Python, it uses up a generator.
func iterate(value any) []any {
	switch value := plain(value).(type) {
	case undefined:
		return nil
	case string:
		session.CheckItems(utf8.RuneCountInString(value))
		var items []any
		for _, c := range value {
			items = append(items, string(c))
		}
		return items
	case *list:
		items := slices.Clone(value.items)
		if value.kind == kindGenerator {
			value.items = nil
		}
		return items
	case *dict:
		return slices.Clone(value.keys)
	}
	failType("a list, map or string", value)
	return nil
}

func length(value any) int {
	switch value := plain(value).(type) {
	case undefined:
		return 0
	case string:
		return utf8.RuneCountInString(value)
	case *dict:
		return len(value.keys)
	case *list:
		if value.kind != kindGenerator {
			return len(value.items)
		}
	}
	failOperand("length", value)
	return 0
}
