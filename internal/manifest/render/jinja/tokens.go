package jinja

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/tokens"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/scan"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

var dialect = scan.Dialect{Raw: "raw"}

// tokenize turns a template into gonja's tokens, with {{ x }} as {% print x %}.
// gonja's lexer sees only the tags, each on one line and with its strings
// emptied: it misreads line breaks, backslashes and stray characters.
func tokenize(s *session.Session, name, source string) []*tokens.Token {
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	pieces := dialect.Split(s, name, strings.TrimSuffix(source, "\n"))
	var tags strings.Builder
	var literals []string
	for _, piece := range pieces {
		if s.At = piece.At; piece.Kind != scan.Text {
			tags.WriteString("{% print ")
			literals = append(literals, simplify(&tags, piece.Body)...)
			tags.WriteString(" %}")
		}
	}
	stream := tokens.LexAll(tags.String(), config.New())
	var result []*tokens.Token
	for _, piece := range pieces {
		if s.At = piece.At; piece.Kind == scan.Text {
			result = append(result, &tokens.Token{Type: tokens.Data, Val: piece.Body, Line: s.At.Line})
			continue
		}
		for i, token := range takeTag(stream) {
			token.Line = s.At.Line
			switch token.Type {
			case tokens.String:
				token.Val, literals = literals[0], literals[1:]
			case tokens.In, tokens.Is, tokens.And, tokens.Or, tokens.Not:
				token.Type = tokens.Name // gonja knows these only when a space follows
			default:
			}
			if i != 1 || piece.Kind == scan.Print {
				result = append(result, token)
			}
		}
	}
	return result
}

func takeTag(stream *tokens.Stream) []*tokens.Token {
	const delimiters = 3
	var tag []*tokens.Token
	for len(tag) == 0 || tag[len(tag)-1].Type != tokens.BlockEnd {
		if stream.End() {
			dialect.FailSyntax("the tag has a malformed number or operator")
		}
		tag = append(tag, stream.Next())
		session.CheckTagTokens(len(tag) - delimiters)
	}
	return tag
}

// simplify writes the inside of a tag for gonja's lexer, and returns its strings.
func simplify(out *strings.Builder, body string) (literals []string) {
	for body != "" {
		c, size := utf8.DecodeRuneInString(body)
		switch {
		case c == '"' || c == '\'':
			size = scan.StringSize(body)
			literals = append(literals, unescape(body[1:size-1]))
			out.WriteString(`""`)
		case unicode.IsSpace(c):
			out.WriteByte(' ')
		case c == '%' || c == '-' || c == '.' && (len(body) == 1 || !isDigit(body[1])):
			// Apart, they cannot pass for the end of a tag or for part of a number.
			if c == '.' {
				out.WriteByte(' ')
			}
			out.WriteRune(c)
			if c != '-' || len(body) == 1 || !isDigit(body[1]) {
				out.WriteByte(' ')
			}
		case unicode.IsLetter(c) || strings.ContainsRune("0123456789_+*/~<>=!()[]{},.:|", c):
			out.WriteRune(c)
		default:
			dialect.FailSyntax("unexpected character %q", string(c))
		}
		body = body[size:]
	}
	return literals
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// unescape reads the escapes of a Python string. An unknown one keeps its backslash.
func unescape(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		octal := min(3, len(after)-len(strings.TrimLeft(after, "01234567")))
		switch c := after[0]; {
		case c == '\n':
			text = after[1:]
		case octal > 0:
			code, _ := strconv.ParseInt(after[:octal], 8, 32)
			out.WriteRune(rune(code))
			text = after[octal:]
		case strings.IndexByte(`abfnrtvxuUN\'"`, c) >= 0:
			quote := byte('"')
			if c == '\'' {
				quote = c
			}
			code, _, tail, err := strconv.UnquoteChar(text[len(before):], quote)
			if err != nil {
				session.Fail(`a string has a \%c escape that is malformed or not supported`, c)
			}
			out.WriteRune(code)
			text = tail
		default:
			out.WriteByte('\\')
			text = after
		}
	}
}
