package jinja

import (
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

func (r *reader) statement() statement {
	switch r.tag {
	case "print":
		value := r.tuple(r.expression)
		r.end()
		return func(s *scope) { s.out.Add(s.text(value(s))) }
	case "if":
		return r.ifTag()
	case "for":
		return r.forTag()
	case "set":
		return r.setTag()
	case "with":
		return r.withTag()
	case "filter":
		value := r.capturedBody([]filterCall{r.filter()}, "endfilter")
		return func(s *scope) { s.out.Add(s.text(value(s))) }
	case "macro":
		return r.macroTag()
	case "call":
		return r.callTag()
	case "include":
		return r.includeTag()
	case "import":
		return r.importTag()
	case "from":
		return r.fromTag()
	case "extends":
		return r.extendsTag()
	case "block":
		return r.blockTag()
	case "autoescape":
		if !r.accept("false") && !r.accept("False") {
			session.Fail("autoescaping cannot be switched on; use the escape filter")
		}
		body := r.closedBody("endautoescape")
		return func(s *scope) { body(s.child()) }
	}
	dialect.FailSyntax("{%% %s %%} is unknown, or has no place here", r.tag)
	return nil
}

func (r *reader) ifTag() statement {
	type branch struct {
		at        session.Position
		condition expression
		body      statement
	}
	var branches []branch
	for r.tag != "endif" {
		next := branch{at: r.at, condition: constant(true)}
		ends := []string{"endif"}
		if r.tag != "else" {
			next.condition = r.tuple(r.or)
			ends = []string{"elif", "else", "endif"}
		}
		r.accept(":")
		next.body, r = r.body(ends...)
		branches = append(branches, next)
	}
	r.end()
	return func(s *scope) {
		for _, branch := range branches {
			if s.At = branch.at; truth(branch.condition(s)) {
				branch.body(s)
				return
			}
		}
	}
}

// target is the compiled left side of an assignment.
type target func(s *scope, value any)

func (r *reader) target() target {
	targets := []target{r.singleTarget()}
	if !r.sees(",") {
		return targets[0]
	}
	for r.accept(",") && !r.sees("in", "=", ")") {
		targets = append(targets, r.singleTarget())
	}
	return func(s *scope, value any) {
		values := iterate(value)
		if len(values) != len(targets) {
			session.Fail("the value does not have %d parts to unpack; to loop over a map's keys and values, use .items()", len(targets))
		}
		for i, assign := range targets {
			assign(s, values[i])
		}
	}
}

func (r *reader) singleTarget() target {
	if r.accept("(") {
		inner := r.target()
		r.expect(")")
		return inner
	}
	if r.sees("true", "false", "none", "True", "False", "None") {
		r.unexpected("a name")
	}
	name := r.name()
	if r.tag != "set" || !r.accept(".") {
		return func(s *scope, value any) { s.set(name, value) }
	}
	field := r.name()
	return func(s *scope, value any) {
		owner, ok := s.lookup(name).(*namespace)
		if !ok {
			session.Fail("cannot set %s.%s: only a namespace() takes attributes", name, field)
		}
		owner.fields.set(field, value)
	}
}

func (r *reader) setTag() statement {
	assign := r.target()
	var value expression
	if r.accept("=") {
		value = r.tuple(r.expression)
		r.end()
	} else {
		value = r.capturedBody(nil, "endset")
	}
	return func(s *scope) { assign(s, value(s)) }
}

// capturedBody reads the tag's further filters and its body, and gives the filtered text.
func (r *reader) capturedBody(filters []filterCall, closer string) expression {
	for r.accept("|") {
		filters = append(filters, r.filter())
	}
	body := r.closedBody(closer)
	return func(s *scope) any {
		var value any = s.capture(func() { body(s.child()) })
		s.At = r.at
		for _, filter := range filters {
			value = filter(s, value)
		}
		return value
	}
}

func (r *reader) withTag() statement {
	var targets []target
	var values []expression
	for !r.args.End() {
		if targets != nil {
			r.expect(",")
		}
		targets = append(targets, r.target())
		r.expect("=")
		values = append(values, r.expression())
	}
	body := r.closedBody("endwith")
	return func(s *scope) {
		inner := s.child()
		for i, assign := range targets {
			assign(inner, values[i](s))
		}
		body(inner)
	}
}
