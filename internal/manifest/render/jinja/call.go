package jinja

import (
	"math/big"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// arguments are those of one call, filter or test.
type arguments struct {
	positional []any
	named      dict
}

// requirement is the type of required.
type requirement bool

// required stands in bind for the default of a parameter that has none.
const required requirement = true

func (a *arguments) setNamed(name string, value any) {
	if _, exists := a.named.get(name); exists {
		session.Fail("an argument is given twice")
	}
	a.named.set(name, value)
}

// take removes a named argument and returns it, or else the fallback.
func (a *arguments) take(name string, fallback any) any {
	if value, ok := a.named.remove(name); ok {
		return value
	}
	return fallback
}

// bind takes pairs of parameter name and default, and returns each parameter's value.
func (a *arguments) bind(parameters ...any) []any {
	values := make([]any, len(parameters)/2)
	used := 0
	for i := range values {
		name, fallback := parameters[2*i], parameters[2*i+1]
		if i < len(a.positional) {
			values[i] = a.positional[i]
			used++
		} else if value, ok := a.named.get(name); ok {
			values[i] = value
			used++
		} else if values[i] = fallback; is[requirement](fallback) {
			session.Fail("the argument %q is missing", name)
		}
	}
	if used < len(a.positional)+len(a.named.keys) {
		session.Fail("a filter, test or function got an argument that it does not take")
	}
	return values
}

// shift splits off the first argument, which names a filter, test or attribute.
func (a *arguments) shift() (any, arguments) {
	if len(a.positional) == 0 {
		session.Fail("the name of a filter or attribute is missing")
	}
	return a.positional[0], arguments{a.positional[1:], a.named}
}

func withoutArguments(body func() any) function {
	return func(_ *machine, args arguments) any {
		args.bind()
		return body()
	}
}

func unsupported(what string) function {
	return func(*machine, arguments) any {
		session.Fail("%s is not supported", what)
		return nil
	}
}

func (m *machine) call(callee any, label string, args arguments) any {
	requireDefined(callee)
	if state, ok := callee.(*loop); ok && state.recurse != nil {
		callee = state.recurse
	}
	body, ok := callee.(function)
	if !ok {
		session.Fail("%s is %s, which cannot be called", label, describe(callee))
	}
	return m.built(body(m, args))
}

func globalFunction(name string) function {
	switch name {
	case "range":
		return makeRange
	case "dict":
		return func(_ *machine, args arguments) any { return new(dict).update(args) }
	case "namespace":
		return func(_ *machine, args arguments) any { return &namespace{*new(dict).update(args)} }
	case "joiner":
		return makeJoiner
	case "cycler":
		return func(_ *machine, args arguments) any {
			if len(args.positional) == 0 {
				session.Fail("cycler needs values")
			}
			return &cycler{items: args.positional}
		}
	case "lipsum":
		return unsupported(name)
	}
	return nil
}

func makeRange(_ *machine, args arguments) any {
	p := args.bind("start", required, "stop", nil, "step", int64(1))
	if len(args.positional) == 1 {
		p[0], p[1] = int64(0), p[0]
	}
	for _, bound := range p {
		if !isInteger(bound) {
			failType("an integer", bound)
		}
	}
	if !truth(p[2]) {
		session.Fail("a range's step cannot be zero")
	}
	count := max(0, -asInt(arithmetic("//", arithmetic("-", p[0], p[1]), p[2])))
	session.CheckItems(count)
	items := make([]any, count)
	next, step := new(big.Int).Set(toBig(p[0])), toBig(p[2])
	for i := range items {
		if items[i] = fromBig(next); !next.IsInt64() {
			next = new(big.Int).Set(next)
		}
		next.Add(next, step)
	}
	return &list{kindRange, items}
}

func makeJoiner(_ *machine, args arguments) any {
	separator := args.bind("sep", ", ")[0]
	var next any = ""
	return withoutArguments(func() any {
		current := next
		next = separator
		return current
	})
}

type cycler struct {
	items []any
	index int
}

func (c *cycler) field(name string) (any, bool) {
	switch name {
	case "current":
		return c.items[c.index], true
	case "reset":
		return withoutArguments(func() any { c.index = 0; return nil }), true
	case "next":
		return withoutArguments(func() any {
			current := c.items[c.index]
			c.index = (c.index + 1) % len(c.items)
			return current
		}), true
	}
	return nil, false
}
