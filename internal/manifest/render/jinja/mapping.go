package jinja

import (
	"math"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// The filters that apply an attribute, a filter, a test or an operator to each item.

func (m *machine) joinFilter(value any, args arguments) any {
	p := args.bind("d", "", "attribute", nil)
	separator, get := m.text(p[0]), getter(p[1], nil)
	var out session.Text
	for i, entry := range iterate(value) {
		if i > 0 {
			out.Add(separator)
		}
		out.Add(m.text(get(entry)))
	}
	return out.String()
}

func (m *machine) sumFilter(value any, args arguments) any {
	p := args.bind("attribute", nil, "start", int64(0))
	get, total := getter(p[0], nil), p[1]
	lost := 0.0 // what rounding took from a sum of floats, which Python gives back
	for _, entry := range iterate(value) {
		entry = get(entry)
		next := m.built(m.operate("+", total, entry))
		if is[float64](total) && is[float64](entry) && !math.IsInf(asFloat(next), 0) {
			large, small := asFloat(total), asFloat(entry)
			if math.Abs(large) < math.Abs(small) {
				large, small = small, large
			}
			lost += large - asFloat(next) + small
		}
		total = next
	}
	if lost != 0 {
		return asFloat(total) + lost
	}
	return total
}

// itemsOrNone is how map and select read their input: any false value, none included, has no items.
func itemsOrNone(value any) []any {
	if !truth(value) {
		return nil
	}
	return iterate(value)
}

func (m *machine) mapFilter(value any, args arguments) any {
	var convert func(any) any
	if len(args.positional) == 0 {
		p := args.bind("attribute", required, "default", nil)
		convert = getter(p[0], p[1])
	} else {
		name, rest := args.shift()
		if findFilter(asString(name)) == nil {
			session.Fail("map names a filter that is unknown or not supported")
		}
		convert = func(entry any) any { return m.filter(asString(name), entry, rest) }
	}
	items := itemsOrNone(value)
	for i, entry := range items {
		items[i] = convert(entry)
	}
	return newGenerator(items)
}

func (m *machine) selectFilter(filter string, value any, args arguments) any {
	get, passes := identity, truth
	if strings.HasSuffix(filter, "attr") {
		var path any
		path, args = args.shift()
		get = getter(path, nil)
	}
	if len(args.positional) > 0 {
		name, rest := args.shift()
		test := findTest(asString(name))
		if test == nil {
			session.Fail("%s names a test that is unknown", filter)
		}
		passes = func(entry any) bool { return test(m, entry, rest) }
	}
	rejecting := strings.HasPrefix(filter, "reject")
	return newGenerator(slices.DeleteFunc(itemsOrNone(value), func(entry any) bool {
		m.Spend(1)
		return passes(get(entry)) == rejecting
	}))
}
