// Package pyliteral reads the data that Python's ast.literal_eval reads, as far
// as JSON can hold it. It evaluates nothing, and its errors never show the text.
// It also spells strings and numbers as Python does.
package pyliteral

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// MaxDepth is how deep dicts, lists and tuples may nest.
const MaxDepth = 256

// Parse returns nil, bool, string, int64, float64, []any or map[string]any.
// A tuple becomes a list, and an integer key becomes a string.
func Parse(text string) (any, error) {
	p := newParser(text)
	if !utf8.ValidString(text) {
		return nil, fault.Permanent(fault.InvalidDefinition, "the text is not valid UTF-8")
	}
	value, err := p.value(0)
	if err != nil {
		return nil, err
	}
	if p.skipSpace(); p.rest != "" {
		return nil, p.fail("text follows the end of the value")
	}
	return value, nil
}

const byteOrderMark = "\uFEFF"

type parser struct{ text, rest string }

// newParser reads CRLF and CR as Python does, within strings too.
func newParser(text string) *parser {
	text = strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	return &parser{text: text, rest: text}
}

func (p *parser) fail(problem string) error {
	read := p.text[:len(p.text)-len(p.rest)]
	column := 1 + utf8.RuneCountInString(read[strings.LastIndexByte(read, '\n')+1:])
	return fault.Permanent(fault.InvalidDefinition, "line %d, column %d: %s", 1+strings.Count(read, "\n"), column, problem)
}

func (p *parser) skipSpace() {
	for {
		p.rest = strings.TrimLeft(p.rest, " \t\n\f")
		if !strings.HasPrefix(p.rest, "#") && !strings.HasPrefix(p.rest, "\\\n") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *parser) accept(token string) bool {
	p.skipSpace()
	var found bool
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *parser) value(depth int) (any, error) {
	p.skipSpace()
	if depth >= MaxDepth && p.rest != "" && strings.ContainsAny(p.rest[:1], "{[(") {
		return nil, fault.Permanent(fault.LimitExceeded, "the value nests deeper than the limit of %d levels", MaxDepth)
	}
	switch {
	case p.accept("{"):
		return p.dict(depth + 1)
	case p.accept("["):
		return p.sequence("]", depth+1)
	case p.accept("("):
		return p.sequence(")", depth+1)
	case StartsWithString(p.rest):
		return p.adjacentStrings()
	}
	return p.word()
}

// items calls read for each item up to the closing bracket, and reports whether it saw a comma.
func (p *parser) items(closing string, read func() error) (sawComma bool, err error) {
	for !p.accept(closing) {
		if err := read(); err != nil {
			return false, err
		}
		if p.accept(closing) {
			break
		}
		if sawComma = p.accept(","); !sawComma {
			return false, p.fail("expected , or " + closing)
		}
	}
	return sawComma, nil
}

func (p *parser) sequence(closing string, depth int) (any, error) {
	list := []any{}
	sawComma, err := p.items(closing, func() error {
		item, err := p.value(depth)
		list = append(list, item)
		return err
	})
	if closing == ")" && len(list) == 1 && !sawComma {
		return list[0], err
	}
	return list, err
}

func (p *parser) dict(depth int) (any, error) {
	dict := map[string]any{}
	_, err := p.items("}", func() error {
		key, err := p.value(depth)
		if err != nil {
			return err
		}
		switch key.(type) {
		case string, int64:
		default:
			return p.fail("a key must be a string or an integer")
		}
		if !p.accept(":") {
			return p.fail("expected : after the key")
		}
		dict[fmt.Sprint(key)], err = p.value(depth)
		return err
	})
	return dict, err
}

func (p *parser) word() (any, error) {
	end := strings.IndexAny(p.rest, ",:]}) \t\n\f#\\")
	if end < 0 {
		end = len(p.rest)
	}
	var value any
	switch word := p.rest[:end]; word {
	case "None":
	case "True", "False":
		value = word == "True"
	default:
		if value = number(word); value == nil {
			return nil, p.fail("expected a quoted string, a 64-bit number, True, False, None, a list or a dict")
		}
	}
	p.rest = p.rest[end:]
	return value, nil
}

func number(word string) any {
	digits := strings.TrimLeft(word, "+-")
	// Python 2 read 0644 as octal and Python 3 refuses it, so it is never decimal.
	if integer, err := strconv.ParseInt(strings.TrimSuffix(word, "L"), 0, 64); err == nil {
		return integer
	}
	if strings.ContainsAny(digits, ".eE") && strings.Trim(digits, "0123456789.eE+-_") == "" {
		if decimal, err := strconv.ParseFloat(word, 64); err == nil {
			return decimal
		}
	}
	return nil
}
