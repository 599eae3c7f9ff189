package jinja

import (
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// attribute is owner.name: a method or field first, then a key. The label names a missing result.
func attribute(owner any, name, label string) any {
	requireDefined(owner)
	if value, ok := field(owner, name); ok {
		return value
	}
	if value, ok := element(owner, name); ok {
		return value
	}
	return undefined{name: label}
}

// item is owner[key]: a key or index first, then a method or field.
func item(owner, key any, label string) any {
	requireDefined(owner)
	if value, ok := element(owner, key); ok {
		return value
	}
	if name, ok := plain(key).(string); ok {
		if value, ok := field(owner, name); ok {
			return value
		}
	}
	return undefined{name: label}
}

func field(owner any, name string) (any, bool) {
	if strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") {
		if _, isKey := element(owner, name); !isKey {
			session.Fail("Python's special attributes are not supported")
		}
	}
	var method function
	switch owner := owner.(type) {
	case *namespace:
		return owner.fields.get(name)
	case *loop:
		return owner.field(name)
	case *cycler:
		return owner.field(name)
	case *dict:
		method = owner.method(name)
	case string:
		method = stringMethod(owner, name)
	case markup:
		method = markupMethod(owner, name)
	case *list:
		if index := slices.Index([]string{"grouper", "list"}, name); owner.kind == kindGroup && index >= 0 {
			return owner.items[index], true
		}
		method = owner.method(name)
	}
	return method, method != nil
}

func element(owner, key any) (any, bool) {
	switch owner := plain(owner).(type) {
	case *dict:
		return owner.get(key)
	case string:
		if isInteger(key) {
			characters := []rune(owner)
			if index, ok := position(key, len(characters)); ok {
				return string(characters[index]), true
			}
		}
	case *list:
		if index, ok := position(key, len(owner.items)); ok && owner.isIndexed() {
			return owner.items[index], true
		}
	}
	return nil, false
}

// position resolves an index that may count from the end.
func position(key any, size int) (int, bool) {
	if !isInteger(key) {
		return 0, false
	}
	index := asInt(key)
	if index < 0 {
		index += size
	}
	return index, index >= 0 && index < size
}

func slice(owner, start, stop, step any) any {
	switch owner := owner.(type) {
	case string:
		return string(sliceOf([]rune(owner), start, stop, step))
	case markup:
		return markup(sliceOf([]rune(owner), start, stop, step))
	case *list:
		if owner.isTuple() {
			return newTuple(sliceOf(owner.items, start, stop, step)...)
		}
		if owner.isIndexed() {
			return &list{owner.kind, sliceOf(owner.items, start, stop, step)}
		}
	}
	failOperand("slicing", owner)
	return nil
}

func sliceOf[T any](items []T, start, stop, step any) []T {
	stride := 1
	if step != nil {
		stride = asInt(step)
	}
	low, high := 0, len(items)
	from, to := low, high
	if stride == 0 {
		session.Fail("a slice's step cannot be zero")
	} else if stride < 0 {
		low, high = -1, len(items)-1
		from, to = high, low
	}
	bound := func(given any, fallback int) int {
		if given == nil {
			return fallback
		}
		index := asInt(given)
		if index < 0 {
			index += len(items)
		}
		return min(max(index, low), high)
	}
	var result []T
	for i, end := bound(start, from), bound(stop, to); stride > 0 && i < end || stride < 0 && i > end; i += stride {
		result = append(result, items[i])
	}
	return result
}

func (l *list) method(name string) function {
	switch {
	case name == "index" && l.isIndexed():
		return func(_ *machine, args arguments) any { return int64(l.indexOf(args.bind("value", required)[0])) }
	case name == "count" && l.isIndexed():
		return func(_ *machine, args arguments) any {
			wanted := args.bind("value", required)[0]
			return int64(len(slices.DeleteFunc(iterate(l), func(value any) bool { return !equal(value, wanted) })))
		}
	case l.kind != kindList:
		return nil
	case name == "copy":
		return withoutArguments(func() any { return newList(iterate(l)) })
	case slices.Contains([]string{"append", "extend", "insert", "pop", "remove", "reverse", "sort", "clear"}, name):
		return func(m *machine, args arguments) any {
			result := l.change(m, name, args)
			session.CheckItems(len(l.items))
			return result
		}
	}
	return nil
}

func (l *list) indexOf(wanted any) int {
	index := slices.IndexFunc(l.items, func(value any) bool { return equal(value, wanted) })
	if index < 0 {
		session.Fail("the value is not in the list")
	}
	return index
}

func (l *list) change(m *machine, method string, args arguments) any {
	switch method {
	case "append":
		l.items = append(l.items, args.bind("value", required)[0])
	case "extend":
		more := newList(iterate(args.bind("values", required)[0]))
		m.built(more)
		l.items = append(l.items, more.items...)
	case "insert":
		p := args.bind("index", required, "value", required)
		l.items = slices.Insert(l.items, len(sliceOf(l.items, nil, p[0], nil)), p[1])
	case "remove":
		index := l.indexOf(args.bind("value", required)[0])
		l.items = slices.Delete(l.items, index, index+1)
	case "pop":
		index, ok := position(args.bind("index", int64(-1))[0], len(l.items))
		if !ok {
			session.Fail("pop: the list has no such index")
		}
		value := l.items[index]
		l.items = slices.Delete(l.items, index, index+1)
		return value
	case "reverse":
		slices.Reverse(l.items)
	case "sort":
		sortBy(l.items, identity, truth(args.bind("reverse", false)[0]))
	case "clear":
		l.items = nil
	}
	return nil
}
