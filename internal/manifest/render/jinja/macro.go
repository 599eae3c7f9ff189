package jinja

import (
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// macro is a compiled macro, or the body of a call tag.
type macro struct {
	name                     string
	parameters               []string
	defaults                 map[string]expression
	body                     statement
	takesVarargs, takesNamed bool
}

func (r *reader) macroTag() statement {
	m := &macro{name: r.name()}
	r.expect("(")
	r.parameters(m)
	r.macroBody(m, "endmacro")
	return func(s *scope) { s.set(m.name, m.closure(s)) }
}

func (r *reader) callTag() statement {
	caller := &macro{name: "caller"}
	if r.accept("(") {
		r.parameters(caller)
	}
	label := r.name()
	callee := r.variable(label)
	for r.accept(".") {
		callee, label = r.attribute(callee, label)
	}
	arguments := r.optionalArguments()
	r.macroBody(caller, "endcall")
	return func(s *scope) {
		args := arguments(s)
		args.setNamed("caller", caller.closure(s))
		s.out.Add(s.text(s.call(callee(s), label, args)))
	}
}

func (r *reader) parameters(m *macro) {
	m.defaults = map[string]expression{}
	r.commaList(")", func() {
		name := r.name()
		m.parameters = append(m.parameters, name)
		if r.accept("=") {
			m.defaults[name] = r.expression()
		}
	})
}

func (r *reader) macroBody(m *macro, closer string) {
	varargs, kwargs := r.mentions["varargs"], r.mentions["kwargs"]
	m.body = r.closedBody(closer)
	m.takesVarargs, m.takesNamed = r.mentions["varargs"] > varargs, r.mentions["kwargs"] > kwargs
}

func (m *macro) closure(outer *scope) function {
	return func(_ *machine, args arguments) any {
		return outer.capture(func() {
			outer.Descend(func() { m.body(m.bind(outer.child(), args)) })
		})
	}
}

func (m *macro) bind(s *scope, args arguments) *scope {
	s.set("caller", args.take("caller", undefined{name: "caller"}))
	var omitted []string
	for i, name := range m.parameters {
		if i < len(args.positional) {
			s.set(name, args.positional[i])
			continue
		}
		if _, given := args.named.get(name); !given {
			omitted = append(omitted, name)
		}
		s.set(name, args.take(name, undefined{name: name}))
	}
	for _, name := range omitted {
		if value, ok := m.defaults[name]; ok {
			s.set(name, value(s))
		}
	}
	extra := args.positional[min(len(m.parameters), len(args.positional)):]
	if len(extra) > 0 && !m.takesVarargs || len(args.named.keys) > 0 && !m.takesNamed {
		session.Fail("macro %s got an argument that it does not take", m.name)
	}
	if m.takesVarargs {
		s.set("varargs", newTuple(extra...))
	}
	if m.takesNamed {
		s.set("kwargs", &args.named)
	}
	return s
}
