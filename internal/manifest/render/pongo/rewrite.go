package pongo

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flosch/pongo2/v6"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/scan"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

var dialect = scan.Dialect{Raw: "verbatim", Comment: "comment"}

// rewritten is a file as pongo2 sees it: one piece on each line.
type rewritten struct {
	source string
	// lines gives the original position of each line.
	lines []session.Position
}

func (st *state) rewrite(name, source string) rewritten {
	caller := st.session.At
	var file rewritten
	var lines []string
	var open []scan.Piece
	for _, piece := range dialect.Split(st.session, name, source) {
		st.session.At = piece.At
		tags := []string{fmt.Sprintf("%spiece %d", reserved, len(st.pieces))}
		st.pieces = append(st.pieces, piece)
		switch piece.Kind {
		case scan.Print:
			tags = append(tags, reserved+"print "+spell(splitWords(piece.Body), false))
		case scan.Block:
			words := splitWords(piece.Body)
			tags = append(tags, rewriteBlock(words)...)
			open = trackBlocks(open, scan.Piece{Body: words[0], At: piece.At})
		case scan.Text:
		}
		lines = append(lines, "{%- "+strings.Join(tags, " %}{% ")+" -%}")
		file.lines = append(file.lines, piece.At)
	}
	if len(open) > 0 {
		last := open[len(open)-1]
		st.session.At = last.At
		session.Fail("{%% %s %%} is not closed by {%% end%s %%}", last.Body, last.Body)
	}
	st.session.At = caller
	file.source = strings.Join(lines, "\n")
	return file
}

func trackBlocks(open []scan.Piece, tag scan.Piece) []scan.Piece {
	switch tag.Body {
	case "autoescape", "block", "filter", "for", "if", "ifchanged", "ifequal", "ifnotequal", "macro", "spaceless", "with":
		session.CheckNesting(len(open) + 1)
		return append(open, tag)
	}
	if closed, closes := strings.CutPrefix(tag.Body, "end"); closes {
		if len(open) == 0 || open[len(open)-1].Body != closed {
			dialect.FailSyntax("{%% %s %%} has no place here", tag.Body)
		}
		return open[:len(open)-1]
	}
	return open
}

func rewriteBlock(words []string) []string {
	if len(words) == 0 {
		dialect.FailSyntax("a tag's name must follow {%%")
	}
	name, args := words[0], words[1:]
	switch name {
	case "ssi", "lorem", "comment":
		session.Fail("{%% %s %%} is not available in this form", name)
	case "autoescape":
		if !slices.Equal(args, []string{"off"}) {
			session.Fail("autoescaping cannot be switched on; use the escape filter")
		}
	case "for":
		name = reserved + name
	case "filter":
		return []string{name + " " + strings.TrimPrefix(spell(append([]string{"|"}, args...), false), "|")}
	case "include":
		// In brackets the file is read when the tag runs, so that its depth can be counted.
		if len(args) > 0 && isString(args[0]) {
			args = slices.Concat([]string{"(", args[0], ")"}, args[1:])
		}
		return []string{reserved + "descend", name + " " + spell(args, false), reserved + "return"}
	}
	return []string{name + " " + spell(args, name == "firstof" || name == "cycle")}
}

// spell joins the words of an expression, with our filters in place of pongo2's.
// An operand that pongo2 itself may turn into text gets the filter that spells it right.
func spell(words []string, printed bool) string {
	spelled := slices.Clone(words)
	for i, word := range words {
		previous := ""
		if i > 0 {
			previous = words[i-1]
		}
		printed = printed && word != "as"
		switch {
		case previous == "|":
			if !pongo2.FilterExists(reserved + word) {
				dialect.FailSyntax("the filter %s is unknown", word)
			}
			spelled[i] = reserved + spelled[i]
		case previous != "." && previous != ":" && isOperand(word):
			end := operandEnd(words, i)
			if printed || previous == "+" || end < len(words) && words[end] == "+" {
				spelled[end-1] += "|" + operandFilter
			}
		}
	}
	return strings.Join(spelled, " ")
}

// operandEnd returns the index after the value that starts at start, with its attributes and filters.
func operandEnd(words []string, start int) int {
	depth := 0
	for i := start + 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "[" || word == "(":
			depth++
		case depth > 0 && (word == "]" || word == ")"):
			depth--
		case depth > 0:
		case word == "." || word == "|" || word == ":":
			i++
		default:
			return i
		}
	}
	return len(words)
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

func isName(word string) bool   { return word != "" && strings.TrimLeft(word, nameCharacters) == "" }
func isString(word string) bool { return word[0] == '"' || word[0] == '\'' }

func isOperand(word string) bool {
	return isString(word) || isName(word) && !slices.Contains(pongo2.TokenKeywords, word)
}

// splitWords cuts the inside of a tag into pongo2's tokens. It refuses the
// characters at which pongo2's lexer would silently leave the tag.
func splitWords(body string) []string {
	var words []string
	for ; body != ""; body = strings.TrimLeftFunc(body, unicode.IsSpace) {
		size := len(body) - len(strings.TrimLeft(body, nameCharacters))
		switch {
		case strings.HasPrefix(body, reserved):
			session.Fail("names that start with %s are reserved", reserved)
		case size > 0:
		case isString(body):
			if size = scan.StringSize(body); strings.Contains(body[:size], "\n") {
				dialect.FailSyntax("a string cannot span lines")
			}
		case len(body) > 1 && slices.Contains([]string{"==", ">=", "<=", "&&", "||", "!=", "<>"}, body[:2]):
			size = 2
		case strings.IndexByte("()+-*<>/^,.!|:=%[]", body[0]) >= 0:
			size = 1
		default:
			c, _ := utf8.DecodeRuneInString(body)
			dialect.FailSyntax("unexpected character %q", string(c))
		}
		words, body = append(words, body[:size]), body[size:]
		session.CheckTagTokens(len(words))
	}
	return words
}
