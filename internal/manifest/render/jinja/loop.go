package jinja

import (
	"math"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// forLoop is a compiled for tag.
type forLoop struct {
	at              session.Position
	assign          target
	condition       expression
	recursive       bool
	body, otherwise statement
}

// loop is the value of `loop`. It takes items only when they are needed, since
// the body may change what the loop's condition says of the next one.
type loop struct {
	pull         func() (any, bool)
	items        []any
	index, depth int
	lastChange   any
	recurse      function
}

func (r *reader) forTag() statement {
	f := &forLoop{at: r.at, assign: r.target()}
	r.expect("in")
	source := r.tuple(r.or)
	if r.accept("if") {
		f.condition = r.expression()
	}
	f.recursive = r.accept("recursive")
	r.accept(":")
	var end *reader
	if f.body, end = r.body("else", "endfor"); end.tag == "else" {
		f.otherwise = end.closedBody("endfor")
	}
	end.end()
	return func(s *scope) { f.run(s, source(s), 0) }
}

func (f *forLoop) run(s *scope, source any, depth int) {
	state := &loop{pull: f.puller(s, source), depth: depth}
	if f.recursive {
		state.recurse = func(_ *machine, args arguments) any {
			children := args.bind("iterable", required)[0]
			return s.capture(func() { s.Descend(func() { f.run(s, children, depth+1) }) })
		}
	}
	for ; state.has(state.index); state.index++ {
		inner := s.child()
		s.At = f.at
		f.assign(inner, state.items[state.index])
		inner.set("loop", state)
		f.body(inner)
	}
	if state.index == 0 && f.otherwise != nil {
		f.otherwise(s.child())
	}
}

func (f *forLoop) puller(s *scope, source any) func() (any, bool) {
	// A list is read in place: Python's loop sees what its body appends.
	values, ok := source.(*list)
	if !ok || values.kind != kindList {
		values = newList(iterate(source))
	}
	next := 0
	return func() (any, bool) {
		caller := s.At
		for s.At = f.at; next < len(values.items); {
			s.Step()
			value := values.items[next]
			next++
			if f.admits(s, value) {
				s.At = caller
				return value, true
			}
		}
		s.At = caller
		return nil, false
	}
}

func (f *forLoop) admits(s *scope, value any) bool {
	if f.condition == nil {
		return true
	}
	inner := s.child()
	f.assign(inner, value)
	return truth(f.condition(inner))
}

func (l *loop) has(index int) bool {
	for len(l.items) <= index {
		value, ok := l.pull()
		if !ok {
			return false
		}
		l.items = append(l.items, value)
	}
	return true
}

func (l *loop) length() int {
	l.has(math.MaxInt)
	return len(l.items)
}

func (l *loop) field(name string) (any, bool) {
	switch name {
	case "index":
		return int64(l.index + 1), true
	case "index0":
		return int64(l.index), true
	case "revindex":
		return int64(l.length() - l.index), true
	case "revindex0":
		return int64(l.length() - l.index - 1), true
	case "length":
		return int64(l.length()), true
	case "depth":
		return int64(l.depth + 1), true
	case "depth0":
		return int64(l.depth), true
	case "first":
		return l.index == 0, true
	case "last":
		return !l.has(l.index + 1), true
	case "previtem":
		if l.index > 0 {
			return l.items[l.index-1], true
		}
	case "nextitem":
		if l.has(l.index + 1) {
			return l.items[l.index+1], true
		}
	case "cycle":
		return function(l.cycle), true
	case "changed":
		return function(l.changed), true
	}
	return nil, false
}

func (l *loop) cycle(_ *machine, args arguments) any {
	if len(args.positional) == 0 {
		session.Fail("loop.cycle needs values")
	}
	return args.positional[l.index%len(args.positional)]
}

func (l *loop) changed(_ *machine, args arguments) any {
	previous := l.lastChange
	l.lastChange = newTuple(args.positional...)
	return !equal(previous, l.lastChange)
}
