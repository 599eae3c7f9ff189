package jinja

import (
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// testFunction is one of Jinja2's tests, as in `x is odd`.
type testFunction func(m *machine, value any, args arguments) bool

func (m *machine) test(name string, value any, args arguments) bool {
	apply := findTest(name)
	if apply == nil {
		session.Fail("the test %s is unknown", name)
		return false
	}
	return apply(m, value, args)
}

func findTest(name string) testFunction {
	if check := typeTest(name); check != nil {
		return func(_ *machine, value any, args arguments) bool {
			args.bind()
			return check(value)
		}
	}
	if operator := comparisonTest(name); operator != "" {
		return func(_ *machine, value any, args arguments) bool {
			return holds(operator, value, args.bind("seq", required)[0])
		}
	}
	switch name {
	case "odd", "even":
		return func(m *machine, value any, _ arguments) bool {
			return equal(m.operate("%", value, int64(2)), name == "odd")
		}
	case "divisibleby":
		return func(m *machine, value any, args arguments) bool {
			return equal(m.operate("%", value, args.bind("num", required)[0]), int64(0))
		}
	case "lower", "upper":
		return func(m *machine, value any, _ arguments) bool {
			return !is[undefined](value) && textCheck("is"+name)(m.text(value))
		}
	case "sameas":
		return func(_ *machine, value any, args arguments) bool {
			other := args.bind("other", required)[0]
			return !is[function](value) && value == other
		}
	}
	return nil
}

func comparisonTest(name string) string {
	switch name {
	case "==", "!=", "<", "<=", ">", ">=", "in":
		return name
	case "eq", "equalto":
		return "=="
	case "ne":
		return "!="
	case "lt", "lessthan":
		return "<"
	case "le":
		return "<="
	case "gt", "greaterthan":
		return ">"
	case "ge":
		return ">="
	}
	return ""
}

func typeTest(name string) func(any) bool {
	switch name {
	case "defined":
		return func(value any) bool { return !is[undefined](value) }
	case "undefined":
		return is[undefined]
	case "none":
		return func(value any) bool { return value == nil }
	case "boolean":
		return is[bool]
	case "true", "false":
		return func(value any) bool { return value == (name == "true") }
	case "integer":
		return func(value any) bool { return isInteger(value) && !is[bool](value) }
	case "float":
		return is[float64]
	case "number":
		return isNumber
	case "string":
		return func(value any) bool { return is[string](plain(value)) }
	case "escaped":
		return is[markup]
	case "mapping":
		return is[*dict]
	case "iterable":
		return isIterable
	case "sequence":
		return func(value any) bool {
			l, isList := value.(*list)
			return isIterable(value) && (!isList || l.isIndexed())
		}
	case "callable":
		return func(value any) bool { return is[function](value) || is[undefined](value) || is[*loop](value) }
	case "filter":
		return func(value any) bool { return findFilter(asString(value)) != nil }
	case "test":
		return func(value any) bool { return findTest(asString(value)) != nil }
	}
	return nil
}

func isIterable(value any) bool {
	return is[string](plain(value)) || is[*list](value) || is[*dict](value) || is[undefined](value)
}
