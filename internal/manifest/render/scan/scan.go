// Package scan cuts a template into text and tags before an engine sees it.
// Both engines' lexers loop, panic or skip characters on malformed tags; what
// passes here is closed, balanced and has its whitespace control applied.
package scan

import (
	"strings"
	"unicode"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// Kind tells text from the two kinds of tag.
type Kind int

// The kinds of Piece.
const (
	Text  Kind = iota
	Print      // {{ ... }}
	Block      // {% ... %}
)

// Piece is a stretch of text, or the inside of a tag.
type Piece struct {
	Kind Kind
	Body string
	At   session.Position
}

// Dialect names the blocks whose content is not read as a template.
type Dialect struct {
	// Raw is the block whose content is printed as it is.
	Raw string
	// Comment, if set, is the block whose content is dropped.
	Comment string
}

// FailSyntax ends the rendering for a tag that cannot be read. Such a tag is
// often meant for another program, so the error says how to keep it.
func (d Dialect) FailSyntax(format string, args ...any) {
	session.Fail(format+"; if this text is not meant as a template, put it between {%% %s %%} and {%% end%s %%}, or set template_engine: none",
		append(args, d.Raw, d.Raw)...)
}

type scanner struct {
	Dialect
	session  *session.Session
	at       *session.Position
	rest     string
	trimNext bool
	pieces   []Piece
}

// Split returns the pieces of the named source. Comments yield none.
func (d Dialect) Split(s *session.Session, name, source string) []Piece {
	s.At = session.Position{File: name, Line: 1}
	sc := scanner{Dialect: d, session: s, at: &s.At, rest: source}
	for {
		start := nextTag(sc.rest)
		sc.text(start)
		if sc.rest == "" {
			return sc.pieces
		}
		sc.tag()
	}
}

func nextTag(text string) int {
	for i := 0; i+1 < len(text); i++ {
		if text[i] == '{' && strings.IndexByte("{%#", text[i+1]) >= 0 {
			return i
		}
	}
	return len(text)
}

func (sc *scanner) advance(size int) {
	sc.at.Line += strings.Count(sc.rest[:size], "\n")
	sc.rest = sc.rest[size:]
}

// text takes the text that ends at a tag, or at the end of the file.
func (sc *scanner) text(size int) {
	body := sc.rest[:size]
	if sc.trimNext {
		body = strings.TrimLeftFunc(body, unicode.IsSpace)
	}
	if size+2 < len(sc.rest) && sc.rest[size+2] == '-' {
		body = strings.TrimRightFunc(body, unicode.IsSpace)
	}
	if body != "" {
		sc.pieces = append(sc.pieces, Piece{Text, body, *sc.at})
	}
	sc.advance(size)
}

func (sc *scanner) tag() {
	opener := sc.rest[:2]
	start := 2
	if len(sc.rest) > 2 && (sc.rest[2] == '-' || sc.rest[2] == '+') {
		start++
	}
	size := sc.tagSize(opener, sc.rest[start:])
	if opener == "{#" {
		sc.session.CountTag(len("{##}")) // A comment's text costs nothing.
	} else {
		sc.session.CountTag(start + size + 2)
	}
	body := sc.rest[start : start+size]
	body, sc.trimNext = strings.CutSuffix(body, "-")
	if opener == "{%" && !sc.trimNext {
		body = strings.TrimSuffix(body, "+")
	}
	body = strings.TrimSpace(body)
	at := *sc.at
	sc.advance(start + size + 2)
	switch {
	case opener == "{#":
	case opener == "{{":
		sc.pieces = append(sc.pieces, Piece{Print, body, at})
	case body == sc.Raw:
		sc.literalBlock(body, at)
	case body != "" && body == sc.Comment:
		kept := len(sc.pieces)
		sc.literalBlock(body, at)
		sc.pieces = sc.pieces[:kept]
	default:
		sc.pieces = append(sc.pieces, Piece{Block, body, at})
	}
}

// tagSize finds the closer that lies outside all strings and brackets.
func (sc *scanner) tagSize(opener, inside string) int {
	if opener == "{#" {
		size := strings.Index(inside, "#}")
		if size < 0 {
			sc.FailSyntax("{# starts a comment that no #} closes")
		}
		return size
	}
	closer := "}}"
	if opener == "{%" {
		closer = "%}"
	}
	var expected []byte
	for i := 0; i < len(inside); i++ {
		if len(expected) == 0 && strings.HasPrefix(inside[i:], closer) {
			return i
		}
		switch c := inside[i]; c {
		case '"', '\'':
			size := StringSize(inside[i:])
			if size < 0 {
				sc.FailSyntax("a string in the tag is not closed")
			}
			i += size - 1
		case '(', '[', '{':
			expected = append(expected, ")]}"[strings.IndexByte("([{", c)])
			session.CheckNesting(len(expected))
		case ')', ']', '}':
			if len(expected) == 0 || expected[len(expected)-1] != c {
				sc.FailSyntax("unexpected %q in the tag that %s opens", string(c), opener)
			}
			expected = expected[:len(expected)-1]
		}
	}
	sc.FailSyntax("%s is not closed by %s", opener, closer)
	return 0
}

// StringSize returns the size of the quoted string at the start of text,
// quotes included, or -1 if it is not closed.
func StringSize(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return -1
}

// literalBlock takes everything up to the block's end tag as text.
func (sc *scanner) literalBlock(name string, opened session.Position) {
	for from := 0; ; from += 2 {
		found := strings.Index(sc.rest[from:], "{%")
		if found < 0 {
			*sc.at = opened
			session.Fail("{%% %s %%} is not closed by {%% end%s %%}", name, name)
		}
		from += found
		tail := strings.TrimLeftFunc(strings.TrimLeft(sc.rest[from+2:], "-+"), unicode.IsSpace)
		tail, named := strings.CutPrefix(tail, "end"+name)
		tail = strings.TrimLeftFunc(tail, unicode.IsSpace)
		if after, closed := strings.CutPrefix(strings.TrimLeft(tail, "-+"), "%}"); named && closed {
			sc.text(from)
			sc.trimNext = tail[0] == '-'
			sc.advance(len(sc.rest) - len(after))
			return
		}
	}
}
