// Package jinja renders templates as stock Jinja2 3.1 does.
//
// gonja supplies the tokens and the document parser. Its evaluator differs from
// Python silently (-7 // 2, none against undefined, the order of maps, the
// precedence of `in` and `is`), so every tag is a control structure of ours that
// compiles to a closure over values with Python's behaviour.
package jinja

import (
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// machine is the state of one rendering.
type machine struct {
	*session.Session
	out       *session.Text
	templates map[string]*template
}

// scope holds the names that one block, iteration or call has set.
type scope struct {
	*machine
	parent *scope
	names  map[string]any
	page   *page
}

// Render fills in source, whose name is that of the session's position.
func Render(s *session.Session, source string, variables *ordered.Map) string {
	m := &machine{Session: s, templates: map[string]*template{}}
	globals := &scope{machine: m}
	for name, value := range variables.All() {
		globals.set(name, fromData(value))
	}
	main := compile(s, s.At.File, source)
	return m.capture(func() { main.render(globals) })
}

// Parse fails the session unless source is a well-formed template.
func Parse(s *session.Session, source string) { compile(s, s.At.File, source) }

func (m *machine) capture(body func()) string {
	outer := m.out
	m.out = &session.Text{}
	body()
	text := m.out.String()
	m.out = outer
	m.Spend(len(text))
	return text
}

// built holds a new value to the limits.
func (m *machine) built(value any) any {
	const itemSize = 16
	switch value := plain(value).(type) {
	case string:
		session.CheckText(len(value))
		m.Spend(len(value))
	case *list:
		session.CheckItems(len(value.items))
		m.Spend(itemSize * len(value.items))
	case *dict:
		m.Spend(itemSize * len(value.keys))
	}
	return value
}

func (s *scope) child() *scope {
	return &scope{machine: s.machine, parent: s, page: s.page}
}

func (s *scope) set(name string, value any) {
	if s.names == nil {
		s.names = map[string]any{}
	}
	s.names[name] = value
}

func (s *scope) lookup(name string) any {
	for at := s; at != nil; at = at.parent {
		if value, ok := at.names[name]; ok {
			return value
		}
	}
	if global := globalFunction(name); global != nil {
		return global
	}
	return undefined{name: name}
}
