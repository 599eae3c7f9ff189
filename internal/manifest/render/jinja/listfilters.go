package jinja

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

func listFilter(name string) filterFunction {
	switch name {
	case "length", "count":
		return simple(func(_ *machine, value any) any { return int64(length(value)) })
	case "list":
		return simple(func(_ *machine, value any) any { return newList(iterate(value)) })
	case "first", "last", "random":
		return simple(func(_ *machine, value any) any { return pick(name, value) })
	case "reverse":
		return simple(func(_ *machine, value any) any { return reverseFilter(value) })
	case "items":
		return simple(func(_ *machine, value any) any {
			if is[undefined](value) {
				return newGenerator(nil)
			}
			return newGenerator(asDict(value).pairs())
		})
	case "join":
		return (*machine).joinFilter
	case "sum":
		return (*machine).sumFilter
	case "map":
		return (*machine).mapFilter
	case "select", "reject", "selectattr", "rejectattr":
		return func(m *machine, value any, args arguments) any { return m.selectFilter(name, value, args) }
	case "min", "max":
		return pure(func(value any, args arguments) any { return extreme(name, value, args) })
	case "sort":
		return pure(sortFilter)
	case "dictsort":
		return pure(dictSortFilter)
	case "unique":
		return pure(uniqueFilter)
	case "groupby":
		return pure(groupByFilter)
	case "batch":
		return pure(batchFilter)
	case "slice":
		return pure(sliceFilter)
	}
	return nil
}

func isGenerator(value any) bool {
	l, ok := value.(*list)
	return ok && l.kind == kindGenerator
}

func pick(which string, value any) any {
	items := iterate(value)
	switch {
	case len(items) == 0:
		return undefined{name: "the " + which + " item of an empty list"}
	case which == "first":
		if isGenerator(value) {
			value.(*list).items = items[1:]
		}
		return items[0]
	case which == "last":
		return items[len(items)-1]
	}
	return items[rand.IntN(len(items))]
}

func reverseFilter(value any) any {
	if text, ok := plain(value).(string); ok {
		return like(value, reversed(text))
	}
	items := iterate(value)
	slices.Reverse(items)
	if isGenerator(value) {
		return newList(items)
	}
	return newGenerator(items)
}

func identity(value any) any { return value }

// pathKey reads one part of a dotted path: an index or a name.
func pathKey(part string) any {
	if index, err := strconv.ParseInt(part, 10, 64); err == nil && isDigit(part[0]) {
		return index
	}
	return part
}

// getter follows a dotted path, if there is one. A fallback other than nil replaces what is undefined.
func getter(path, fallback any) func(any) any {
	if path == nil {
		return identity
	}
	keys := []any{path}
	if text, ok := plain(path).(string); ok {
		keys = nil
		for part := range strings.SplitSeq(text, ".") {
			keys = append(keys, pathKey(part))
		}
	}
	return func(value any) any {
		for _, key := range keys {
			if value = item(value, key, "an item's attribute"); fallback != nil && is[undefined](value) {
				value = fallback
			}
		}
		return value
	}
}

// folded makes a sort key ignore case, unless it is to be case-sensitive.
func folded(key func(any) any, caseSensitive any) func(any) any {
	if truth(caseSensitive) {
		return key
	}
	return func(value any) any {
		result := key(value)
		if text, ok := plain(result).(string); ok {
			return lower(text)
		}
		return result
	}
}

// sortBy sorts in place, and keeps the order of equal items.
func sortBy(items []any, key func(any) any, descending bool) []any {
	type keyed struct{ key, value any }
	entries := make([]keyed, len(items))
	for i, value := range items {
		entries[i] = keyed{key(value), value}
	}
	slices.SortStableFunc(entries, func(a, b keyed) int {
		if descending {
			a, b = b, a
		}
		return compare(a.key, b.key)
	})
	for i, entry := range entries {
		items[i] = entry.value
	}
	return items
}

func sortFilter(value any, args arguments) any {
	p := args.bind("reverse", false, "case_sensitive", false, "attribute", nil)
	paths := p[2:]
	if text, ok := plain(p[2]).(string); ok {
		paths = stringList(strings.Split(text, ",")).items
	}
	return newList(sortBy(iterate(value), func(entry any) any {
		keys := make([]any, len(paths))
		for i, path := range paths {
			keys[i] = folded(getter(path, nil), p[1])(entry)
		}
		return newList(keys)
	}, truth(p[0])))
}

func dictSortFilter(value any, args arguments) any {
	p := args.bind("case_sensitive", false, "by", "key", "reverse", false)
	part := slices.Index([]string{"key", "value"}, asString(p[1]))
	if part < 0 {
		session.Fail(`dictsort sorts by "key" or "value"`)
	}
	return newList(sortBy(asDict(value).pairs(), folded(getter(int64(part), nil), p[0]), truth(p[2])))
}

func extreme(which string, value any, args arguments) any {
	p := args.bind("case_sensitive", false, "attribute", nil)
	items := sortBy(iterate(value), folded(getter(p[1], nil), p[0]), which == "max")
	if len(items) == 0 {
		return undefined{name: "the " + which + " of an empty list"}
	}
	return items[0]
}

func uniqueFilter(value any, args arguments) any {
	p := args.bind("case_sensitive", false, "attribute", nil)
	key, seen := folded(getter(p[1], nil), p[0]), map[any]bool{}
	return newGenerator(slices.DeleteFunc(iterate(value), func(entry any) bool {
		hash := hashKey(key(entry))
		repeated := seen[hash]
		seen[hash] = true
		return repeated
	}))
}

func groupByFilter(value any, args arguments) any {
	p := args.bind("attribute", required, "default", nil, "case_sensitive", false)
	grouper := getter(p[0], p[1])
	key := folded(grouper, p[2])
	var groups []any
	var members *list
	for _, entry := range sortBy(iterate(value), key, false) {
		if members == nil || !equal(key(members.items[0]), key(entry)) {
			members = newList(nil)
			groups = append(groups, &list{kindGroup, []any{grouper(entry), members}})
		}
		members.items = append(members.items, entry)
	}
	return newList(groups)
}

func partCount(value any) int {
	count := asInt(value)
	if count < 1 {
		session.Fail("batch and slice need a positive count")
	}
	session.CheckItems(count)
	return count
}

func batchFilter(value any, args arguments) any {
	p := args.bind("linecount", required, "fill_with", nil)
	size := partCount(p[0])
	var batches []any
	for batch := range slices.Chunk(iterate(value), size) {
		for p[1] != nil && len(batch) < size {
			batch = append(batch, p[1])
		}
		batches = append(batches, newList(batch))
	}
	return newGenerator(batches)
}

func sliceFilter(value any, args arguments) any {
	p := args.bind("slices", required, "fill_with", nil)
	items, columns := iterate(value), make([]any, partCount(p[0]))
	size, longer := len(items)/len(columns), len(items)%len(columns)
	for i := range columns {
		end := size
		if i < longer {
			end++
		}
		column := slices.Clone(items[:end])
		if p[1] != nil && i >= longer {
			column = append(column, p[1])
		}
		columns[i], items = newList(column), items[end:]
	}
	return newGenerator(columns)
}
