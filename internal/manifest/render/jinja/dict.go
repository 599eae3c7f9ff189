package jinja

import (
	"iter"
	"math"
	"math/big"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// dict is Python's: ordered, with keys of any immutable type.
type dict struct {
	keys   []any
	values map[any]any
}

// compositeKey stands for a key that Go cannot compare by value.
type compositeKey string

// hashKey gives equal keys, such as 1, 1.0 and true, one form.
func hashKey(key any) any {
	switch key := plain(key).(type) {
	case nil, string, int64:
		return key
	case undefined:
		return undefined{}
	case bool:
		return toBig(key).Int64()
	case float64:
		if key == math.Trunc(key) && !math.IsInf(key, 0) {
			return hashKey(truncate(key))
		}
		return key
	case *big.Int:
		return compositeKey(key.String())
	case *list:
		if key.isTuple() {
			return compositeKey(repr(key))
		}
	}
	session.Fail("%s cannot be a key", describe(key))
	return nil
}

func (d *dict) get(key any) (any, bool) {
	value, ok := d.values[hashKey(key)]
	return value, ok
}

func (d *dict) set(key, value any) {
	hash := hashKey(key)
	if d.values == nil {
		d.values = map[any]any{}
	}
	if _, exists := d.values[hash]; !exists {
		d.keys = append(d.keys, key)
	}
	d.values[hash] = value
}

func (d *dict) remove(key any) (any, bool) {
	hash := hashKey(key)
	value, ok := d.values[hash]
	if ok {
		delete(d.values, hash)
		d.keys = slices.DeleteFunc(d.keys, func(other any) bool { return hashKey(other) == hash })
	}
	return value, ok
}

func (d *dict) all() iter.Seq2[any, any] {
	return func(yield func(key, value any) bool) {
		for _, key := range d.keys {
			if !yield(key, d.values[hashKey(key)]) {
				return
			}
		}
	}
}

func (d *dict) pairs() []any {
	var pairs []any
	for key, value := range d.all() {
		pairs = append(pairs, newTuple(key, value))
	}
	return pairs
}

// update takes the arguments of Python's dict() and dict.update().
func (d *dict) update(args arguments) *dict {
	if len(args.positional) > 1 {
		session.Fail("too many arguments")
	}
	for _, source := range args.positional {
		requireDefined(source)
		if other, ok := source.(*dict); ok {
			source = newList(other.pairs())
		}
		for _, entry := range iterate(source) {
			pair := iterate(entry)
			if len(pair) != 2 {
				session.Fail("a map is made from pairs of key and value")
			}
			d.set(pair[0], pair[1])
		}
	}
	for key, value := range args.named.all() {
		d.set(key, value)
	}
	return d
}

func (d *dict) method(name string) function {
	switch name {
	case "keys":
		return withoutArguments(func() any { return &list{kindKeys, iterate(d)} })
	case "items":
		return withoutArguments(func() any { return &list{kindItems, d.pairs()} })
	case "values":
		return withoutArguments(func() any {
			values := &list{kind: kindValues}
			for _, value := range d.all() {
				values.items = append(values.items, value)
			}
			return values
		})
	case "copy":
		return withoutArguments(func() any { return new(dict).update(arguments{positional: []any{d}}) })
	case "clear":
		return withoutArguments(func() any { *d = dict{}; return nil })
	case "update":
		return func(m *machine, args arguments) any { m.built(d.update(args)); return nil }
	case "get", "setdefault":
		return func(_ *machine, args arguments) any {
			p := args.bind("key", required, "default", nil)
			if value, ok := d.get(p[0]); ok {
				return value
			}
			if name == "setdefault" {
				d.set(p[0], p[1])
			}
			return p[1]
		}
	case "pop":
		return func(_ *machine, args arguments) any {
			p := args.bind("key", required, "default", nil)
			if value, ok := d.remove(p[0]); ok {
				return value
			}
			if len(args.positional) < 2 {
				session.Fail("pop: the map has no such key")
			}
			return p[1]
		}
	case "popitem", "fromkeys":
		return unsupported("the method " + name)
	}
	return nil
}
