package jinja

import (
	"slices"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"
	"github.com/nikolalohinski/gonja/v2/tokens"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// statement is a compiled tag, or a run of tags and text.
type statement func(*scope)

// controlStructure puts a statement into gonja's tree.
type controlStructure struct {
	token *tokens.Token
	run   statement
}

func (c controlStructure) Position() *tokens.Token { return c.token }
func (c controlStructure) String() string          { return c.token.Val }

// compiler reads one file.
type compiler struct {
	*session.Session
	document *parser.Parser
	blocks   map[string]statement
	// mentions counts the uses of each name: a macro takes extra arguments only if it mentions varargs or kwargs.
	mentions map[string]int
	depth    int
}

// reader reads the inside of one tag.
type reader struct {
	*compiler
	args    *parser.Parser
	tag     string
	at      session.Position
	nesting int
}

func compile(s *session.Session, name, source string) *template {
	c := &compiler{Session: s, blocks: map[string]statement{}, mentions: map[string]int{}}
	c.document = parser.NewParser(name, tokens.NewStream(tokenize(s, name, source)), config.New(), nil, c)
	root, err := c.document.Parse()
	if err != nil {
		c.failOnNamelessTag()
	}
	return &template{body: c.sequence(root.Nodes), blocks: c.blocks}
}

func (c *compiler) failOnNamelessTag() {
	c.At.Line = c.document.Current().Line
	dialect.FailSyntax("a tag's name must follow {%%")
}

// Get gives gonja the parser of a tag.
func (c *compiler) Get(name string) (parser.ControlStructureParser, bool) {
	token := c.document.Current()
	return func(_, args *parser.Parser) (nodes.ControlStructure, error) {
		c.At.Line = token.Line
		r := &reader{compiler: c, args: args, tag: name, at: c.At}
		return controlStructure{token, r.statement()}, nil
	}, true
}

func (c *compiler) sequence(children []nodes.Node) statement {
	type step struct {
		at  session.Position
		run statement
	}
	steps := make([]step, len(children))
	for i, child := range children {
		steps[i].at = session.Position{File: c.At.File, Line: child.Position().Line}
		switch child := child.(type) {
		case *nodes.Data:
			text := child.Data.Val
			steps[i].run = func(s *scope) { s.out.Add(text) }
		case *nodes.ControlStructureBlock:
			steps[i].run = child.ControlStructure.(controlStructure).run
		}
	}
	return func(s *scope) {
		for _, step := range steps {
			s.At = step.at
			step.run(s)
		}
	}
}

// body reads up to one of the named tags, the last of which closes the block.
// It returns a reader of the tag that it found.
func (r *reader) body(ends ...string) (statement, *reader) {
	r.end()
	r.depth++
	session.CheckNesting(r.depth)
	wrapper, args, err := r.document.WrapUntil(ends...)
	if err != nil {
		if !r.document.End() {
			r.failOnNamelessTag()
		}
		r.At = r.at
		session.Fail("{%% %s %%} is not closed by {%% %s %%}", r.tag, ends[len(ends)-1])
	}
	r.depth--
	r.At.Line = max(r.At.Line, args.Current().Line)
	return r.sequence(wrapper.Nodes), &reader{compiler: r.compiler, args: args, tag: wrapper.EndTag, at: r.At}
}

// closedBody reads the body of a block that has no branches.
func (r *reader) closedBody(closer string) statement {
	body, end := r.body(closer)
	end.end()
	return body
}

// sees reports whether one of the given operators or keywords comes next.
func (r *reader) sees(words ...string) bool {
	token := r.args.Current()
	return token.Type != tokens.String && slices.Contains(words, token.Val)
}

// seesPair reports whether a name comes next, and then the given word.
func (r *reader) seesPair(second string) bool {
	return r.args.Current(tokens.Name) != nil && r.args.Peek().Type != tokens.String && r.args.Peek().Val == second
}

func (r *reader) accept(word string) bool {
	found := r.sees(word)
	if found {
		r.args.Consume()
	}
	return found
}

func (r *reader) expect(word string) {
	if !r.accept(word) {
		r.unexpected(`"` + word + `"`)
	}
}

func (r *reader) name() string {
	token := r.args.Match(tokens.Name)
	if token == nil {
		r.unexpected("a name")
		return ""
	}
	return token.Val
}

func (r *reader) end() {
	if !r.args.End() {
		r.unexpected("the end of the tag")
	}
}

func (r *reader) unexpected(wanted string) {
	found := `"` + r.args.Current().Val + `"`
	if r.args.End() {
		found = "the end of the tag"
	} else if r.args.Current(tokens.String) != nil {
		found = "a string"
	}
	dialect.FailSyntax("expected %s, found %s", wanted, found)
}

// commaList reads items up to the closer. A comma may follow the last.
func (r *reader) commaList(closer string, item func()) {
	for !r.accept(closer) {
		item()
		if !r.sees(closer) {
			r.expect(",")
		}
	}
}
