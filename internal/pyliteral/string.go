package pyliteral

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// StartsWithString reports whether text starts with a quote, or with u or r and a quote.
func StartsWithString(text string) bool {
	if text != "" && strings.ContainsAny(text[:1], "uUrR") {
		text = text[1:]
	}
	return text != "" && (text[0] == '\'' || text[0] == '"')
}

// adjacentStrings joins strings that follow one another, as Python does.
func (p *parser) adjacentStrings() (any, error) {
	var out strings.Builder
	for ; StartsWithString(p.rest); p.skipSpace() {
		if err := p.quoted(&out); err != nil {
			return nil, err
		}
	}
	return out.String(), nil
}

func (p *parser) quoted(out *strings.Builder) error {
	start := p.rest
	raw := start[0] == 'r' || start[0] == 'R'
	p.rest = strings.TrimLeft(p.rest, "uUrR")
	quote := p.rest[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(p.rest, triple) {
		quote = triple
	}
	p.rest = p.rest[len(quote):]
	for !strings.HasPrefix(p.rest, quote) {
		switch {
		case p.rest == "", p.rest == `\`, p.rest[0] == '\n' && len(quote) == 1:
			p.rest = start
			return p.fail("the string has no closing quote")
		case p.rest[0] != '\\':
			p.pass(out, 1)
		case raw:
			p.pass(out, 2)
		default:
			if err := p.escape(out); err != nil {
				return err
			}
		}
	}
	p.rest = p.rest[len(quote):]
	return nil
}

func (p *parser) pass(out *strings.Builder, length int) {
	out.WriteString(p.rest[:length])
	p.rest = p.rest[length:]
}

func (p *parser) escape(out *strings.Builder) error {
	const letters, meanings = `abfnrtv\'"`, "\a\b\f\n\r\t\v\\'\""
	letter := p.rest[1]
	if at := strings.IndexByte(letters, letter); at >= 0 {
		out.WriteByte(meanings[at])
		p.rest = p.rest[2:]
		return nil
	}
	switch {
	case letter == '\n':
		p.rest = p.rest[2:]
	case letter >= '0' && letter <= '7':
		digits := p.rest[1:min(4, len(p.rest))]
		return p.codePoint(out, 1, len(digits)-len(strings.TrimLeft(digits, "01234567")), 8)
	case letter == 'x':
		return p.codePoint(out, 2, 2, 16)
	case letter == 'u':
		return p.codePoint(out, 2, 4, 16)
	case letter == 'U':
		return p.codePoint(out, 2, 8, 16)
	case letter == 'N':
		return p.fail(`\N{...} is not supported; write the character itself`)
	default:
		// Python keeps the backslash of an escape that it does not know.
		p.pass(out, 1)
	}
	return nil
}

func (p *parser) codePoint(out *strings.Builder, skip, digits, base int) error {
	end := skip + digits
	if end <= len(p.rest) {
		if code, err := strconv.ParseUint(p.rest[skip:end], base, 21); err == nil && utf8.ValidRune(rune(code)) {
			out.WriteRune(rune(code))
			p.rest = p.rest[end:]
			return nil
		}
	}
	return p.fail("the escape names no character")
}
