package jinja

import (
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// template is a compiled file.
type template struct {
	body   statement
	blocks map[string]statement
}

// page is one run of a template and of those that it extends.
type page struct {
	top *scope
	// blocks lists the definitions of each block, the overriding one first.
	blocks map[string][]statement
	parent *template
}

// render runs the template below outer, and returns the scope of its own names.
func (t *template) render(outer *scope) *scope {
	top := outer.child()
	top.page = &page{top: top, blocks: map[string][]statement{}}
	self := &namespace{}
	top.set("self", self)
	t.renderPage(top, self)
	return top
}

func (t *template) renderPage(top *scope, self *namespace) {
	p, out := top.page, top.out
	for name, definition := range t.blocks {
		p.blocks[name] = append(p.blocks[name], definition)
		self.fields.set(name, blockFunction(top, p.blocks[name]))
	}
	t.body(top)
	top.out = out
	if parent := p.parent; parent != nil {
		p.parent = nil
		top.Descend(func() { parent.renderPage(top, self) })
	}
}

// blockFunction renders the first of a block's definitions, with super() for the rest.
func blockFunction(outer *scope, definitions []statement) function {
	return func(*machine, arguments) any {
		inner := outer.child()
		inner.set("super", undefined{name: "super"})
		if len(definitions) > 1 {
			inner.set("super", blockFunction(outer, definitions[1:]))
		}
		return outer.capture(func() { outer.Descend(func() { definitions[0](inner) }) })
	}
}

func (r *reader) blockTag() statement {
	name := r.name()
	scoped := r.accept("scoped")
	body, end := r.body("endblock")
	end.accept(name)
	end.end()
	if _, exists := r.blocks[name]; exists {
		session.Fail("block %s is defined twice", name)
	}
	r.blocks[name] = body
	return func(s *scope) {
		if s.page.parent != nil {
			return
		}
		if !scoped {
			s = s.page.top
		}
		s.out.Add(s.text(blockFunction(s, s.page.blocks[name])(s.machine, arguments{})))
	}
}

func (r *reader) extendsTag() statement {
	path := r.expression()
	r.end()
	return func(s *scope) {
		if s.page.parent != nil {
			session.Fail("a template can extend only one other")
		}
		s.page.parent = s.load(path(s), false)
		s.out = &session.Text{} // what follows, outside blocks, is dropped
	}
}

// load compiles the file at a path, or the first that exists of a list of paths.
func (m *machine) load(paths any, optional bool) *template {
	candidates := []any{paths}
	if several, ok := paths.(*list); ok {
		candidates = iterate(several)
	}
	path := ""
	for _, candidate := range candidates {
		if path = asString(candidate); m.templates[path] != nil {
			return m.templates[path]
		}
		if source, found := m.Read(path); found {
			caller := m.At
			m.templates[path] = compile(m.Session, path, source)
			m.At = caller
			return m.templates[path]
		}
	}
	if !optional {
		m.FailMissing(path)
	}
	return nil
}

// context reads "with context" or "without context", and ends the tag. The
// result gives the scope that the other file sees.
func (r *reader) context(shared bool) func(*scope) *scope {
	if r.sees("with", "without") {
		shared = r.name() == "with"
		r.expect("context")
	}
	r.end()
	return func(s *scope) *scope {
		if shared {
			return s
		}
		return &scope{machine: s.machine}
	}
}

func (r *reader) includeTag() statement {
	path := r.expression()
	optional := r.accept("ignore")
	if optional {
		r.expect("missing")
	}
	visible := r.context(true)
	return func(s *scope) {
		if included := s.load(path(s), optional); included != nil {
			s.Descend(func() { included.render(visible(s)) })
		}
	}
}

// module runs a file for the names that it sets.
func (s *scope) module(path any, visible *scope) *namespace {
	imported, exports := s.load(path, false), &namespace{}
	s.capture(func() {
		s.Descend(func() {
			for name, value := range imported.render(visible).names {
				if !strings.HasPrefix(name, "_") {
					exports.fields.set(name, value)
				}
			}
		})
	})
	return exports
}

func (r *reader) importTag() statement {
	path := r.expression()
	r.expect("as")
	name, visible := r.name(), r.context(false)
	return func(s *scope) { s.set(name, s.module(path(s), visible(s))) }
}

func (r *reader) fromTag() statement {
	path := r.expression()
	r.expect("import")
	var names, aliases []string
	for more := true; more && !r.seesPair("context"); more = r.accept(",") {
		name := r.name()
		names = append(names, name)
		if r.accept("as") {
			name = r.name()
		}
		aliases = append(aliases, name)
	}
	visible := r.context(false)
	return func(s *scope) {
		exports := s.module(path(s), visible(s))
		for i, name := range names {
			s.set(aliases[i], attribute(exports, name, name))
		}
	}
}
