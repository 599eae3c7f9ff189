package jinja

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// A format may come from a variable, so no error here quotes it.

var (
	percentField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^%(\([^()]*\))?([-+ #0]*)(\d*)(\.\d*)?([%sridufFeEgGxXoc])`)
	})
	braceField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\{(\w*)((?:\.\w+|\[[^\]]+\])*)(![sr])?(?::([^{}]*))?\}`)
	})
	braceLayout = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(.)?([<>^=]))?([-+ ]?)(#?)(0?)(\d*)([,_]?)(\.\d+)?([sdbxXofFeEgG%]?)$`)
	})
)

// layout is how one field of a format is written.
type layout struct {
	fill, align, sign, grouping, verb string
	prefixed                          bool
	width, precision                  int // precision is -1 if absent
}

func fieldSize(digits string) int {
	size, _ := strconv.Atoi(digits) // zero if absent, and the largest int if out of range
	session.CheckText(size)
	return size
}

func fieldPrecision(dotted string) int {
	if dotted == "" {
		return -1
	}
	return fieldSize(dotted[1:])
}

// percentFormat is Python's format % values.
func (m *machine) percentFormat(format string, values any) string {
	pending := []any{values}
	several, _ := values.(*list)
	if several != nil && several.isTuple() {
		pending = several.items
	}
	// Python lets anything that takes a subscript go unused.
	mayRemain := is[*dict](values) || is[undefined](values) || several != nil && several.kind == kindList
	var out session.Text
	for {
		start := strings.IndexByte(format, '%')
		if start < 0 {
			break
		}
		field := percentField().FindStringSubmatch(format[start:])
		if field == nil {
			session.Fail("a %% field of the format is malformed or not supported; write %%%% for a percent sign")
			break
		}
		out.Add(format[:start])
		format = format[start+len(field[0]):]
		switch key := field[1]; {
		case field[5] == "%":
			out.Add("%")
		case key != "":
			value, ok := asDict(values).get(key[1 : len(key)-1])
			if !ok {
				session.Fail("the format names a key that the map lacks")
			}
			out.Add(m.percentField(field, value))
		case len(pending) == 0:
			session.Fail("the format has more fields than values")
		default:
			out.Add(m.percentField(field, pending[0]))
			pending = pending[1:]
		}
	}
	if len(pending) > 0 && !mayRemain {
		session.Fail("the format has fewer fields than values")
	}
	out.Add(format)
	return out.String()
}

func (m *machine) percentField(field []string, value any) string {
	flags := field[2]
	l := layout{fill: " ", align: ">", verb: field[5], prefixed: strings.Contains(flags, "#")}
	l.width, l.precision = fieldSize(field[3]), fieldPrecision(field[4])
	if strings.Contains(flags, "-") {
		l.align = "<"
	}
	switch l.verb {
	case "s":
		return l.text(m.text(value))
	case "r":
		return l.text(repr(value))
	case "c":
		if isInteger(value) {
			value = string(rune(asInt(value)))
		}
		return l.text(asString(value))
	case "d", "i", "u":
		l.verb = "d"
		if number, ok := value.(float64); ok {
			value = truncate(number)
		}
	}
	if l.align == ">" && strings.Contains(flags, "0") {
		l.fill, l.align = "0", "="
	}
	for _, sign := range []string{" ", "+"} {
		if strings.Contains(flags, sign) {
			l.sign = sign
		}
	}
	return l.number(value)
}

// braceFormat is Python's str.format.
func (m *machine) braceFormat(format string, args arguments) string {
	var out session.Text
	for next := 0; ; {
		start := strings.IndexAny(format, "{}")
		if start < 0 {
			out.Add(format)
			return out.String()
		}
		out.Add(format[:start])
		if format = format[start:]; len(format) > 1 && format[1] == format[0] {
			out.Add(format[:1])
			format = format[2:]
			continue
		}
		field := braceField().FindStringSubmatch(format)
		if field == nil {
			session.Fail("a {} field of the format is malformed or not supported")
			return ""
		}
		format = format[len(field[0]):]
		if field[1] == "" {
			field[1] = strconv.Itoa(next)
			next++
		}
		out.Add(m.braceField(field, args))
	}
}

func (m *machine) braceField(field []string, args arguments) string {
	value, ok := args.named.get(field[1])
	if !ok {
		value, ok = element(newTuple(args.positional...), pathKey(field[1]))
	}
	for _, part := range strings.FieldsFunc(field[2], func(c rune) bool { return strings.ContainsRune(".[]", c) }) {
		if ok {
			value, ok = element(value, pathKey(part))
		}
	}
	if !ok {
		session.Fail("the format has a field for which there is no value")
	}
	if field[3] == "!r" {
		value = repr(value)
	} else if field[3] == "!s" || field[4] == "" {
		value = m.text(value)
	}
	spec := braceLayout().FindStringSubmatch(field[4])
	if spec == nil {
		session.Fail("the layout of a {} field is malformed or not supported")
		return ""
	}
	l := layout{
		fill: spec[1], align: spec[2], sign: strings.Trim(spec[3], "-"), prefixed: spec[4] != "",
		width: fieldSize(spec[6]), grouping: spec[7], precision: fieldPrecision(spec[8]), verb: spec[9],
	}
	fill, align := " ", ">"
	if spec[5] != "" {
		fill, align = "0", "="
	}
	if !isNumber(value) {
		align = "<"
	}
	l.fill, l.align = cmp.Or(l.fill, fill), cmp.Or(l.align, align)
	if l.verb == "s" || l.verb == "" && !isNumber(value) {
		return l.text(asString(value))
	}
	return l.number(value)
}

func (l layout) text(text string) string {
	if l.precision >= 0 {
		text = string(sliceOf([]rune(text), nil, int64(l.precision), nil))
	}
	return l.pad("", text)
}

func (l layout) pad(prefix, text string) string {
	gap := max(0, l.width-len(prefix)-utf8.RuneCountInString(text))
	switch l.align {
	case "<":
		return prefix + text + repeat(l.fill, gap)
	case "^":
		return repeat(l.fill, gap/2) + prefix + text + repeat(l.fill, gap-gap/2)
	case "=":
		return prefix + repeat(l.fill, gap) + text
	}
	return repeat(l.fill, gap) + prefix + text
}

func (l layout) number(value any) string {
	prefix, digits := l.sign, ""
	if math.Signbit(asFloat(value)) {
		prefix = "-"
	}
	if l.verb == "" && isInteger(value) {
		l.verb = "d"
	}
	if base := map[string]int{"d": 10, "b": 2, "o": 8, "x": 16, "X": 16}[l.verb]; base != 0 {
		digits = new(big.Int).Abs(toBig(value)).Text(base)
		digits = repeat("0", l.precision-len(digits)) + digits
		if l.prefixed && base != 10 {
			prefix += "0" + l.verb
		}
	} else {
		digits = l.float(math.Abs(asFloat(value)))
	}
	if l.verb != strings.ToLower(l.verb) {
		digits = strings.ToUpper(digits)
	}
	if l.grouping != "" {
		if l.fill == "0" || strings.ContainsAny(l.verb, "boxX") {
			session.Fail("grouping digits is not supported with zero padding or in another base")
		}
		for i := len(digits) - len(strings.TrimLeft(digits, "0123456789")) - 3; i > 0; i -= 3 {
			digits = digits[:i] + l.grouping + digits[i:]
		}
	}
	return l.pad(prefix, digits)
}

func (l layout) float(number float64) string {
	precision := l.precision
	if precision < 0 {
		precision = 6
	}
	switch {
	case l.prefixed || l.verb == "" && l.precision >= 0:
		session.Fail("this layout of a float is not supported; use f, e or g, without #")
	case l.verb == "" || math.IsInf(number, 0) || math.IsNaN(number):
		return repr(number)
	case l.verb == "%":
		return strconv.FormatFloat(number*100, 'f', precision, 64) + "%"
	}
	return strconv.FormatFloat(number, strings.ToLower(l.verb)[0], precision, 64)
}
