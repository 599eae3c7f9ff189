package jinja

import (
	"math"
	"math/big"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/encode"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// filterFunction is a filter: Jinja2's own, or b64encode, b64decode or to_yaml.
type filterFunction func(m *machine, value any, args arguments) any

func (m *machine) filter(name string, value any, args arguments) any {
	apply := findFilter(name)
	if apply == nil {
		session.Fail("the filter %s is unknown or not supported", name)
		return nil
	}
	result := apply(m, value, args)
	if name == "default" || name == "d" { // it builds nothing
		return result
	}
	return m.built(result)
}

func findFilter(name string) filterFunction {
	if apply := valueFilter(name); apply != nil {
		return apply
	}
	if apply := textFilter(name); apply != nil {
		return apply
	}
	return listFilter(name)
}

// simple makes a filter that takes no arguments.
func simple(apply func(m *machine, value any) any) filterFunction {
	return func(m *machine, value any, args arguments) any {
		args.bind()
		return apply(m, value)
	}
}

// pure makes a filter that prints nothing, and so has nothing to report.
func pure[T any](apply func(value any, args arguments) T) filterFunction {
	return func(_ *machine, value any, args arguments) any { return apply(value, args) }
}

func valueFilter(name string) filterFunction {
	switch name {
	case "default", "d":
		return pure(func(value any, args arguments) any {
			p := args.bind("default_value", "", "boolean", false)
			if is[undefined](value) || truth(p[1]) && !truth(value) {
				return p[0]
			}
			return value
		})
	case "int":
		return pure(intFilter)
	case "float":
		return pure(func(value any, args arguments) any {
			if number, ok := toFloat(value); ok {
				return number
			}
			return args.bind("default", 0.0)[0]
		})
	case "round":
		return pure(roundFilter)
	case "abs":
		return simple(func(_ *machine, value any) any {
			if isInteger(value) {
				return fromBig(new(big.Int).Abs(toBig(value)))
			}
			return math.Abs(asFloat(value))
		})
	case "filesizeformat":
		return pure(fileSizeFilter)
	case "attr":
		return pure(func(value any, args arguments) any {
			requireDefined(value)
			if result, ok := field(value, asString(args.bind("name", required)[0])); ok {
				return result
			}
			return undefined{name: "the result of attr"}
		})
	case "tojson":
		return pure(toJSON)
	case "to_yaml":
		return simple(func(_ *machine, value any) any { return encode.ToYAML(new(exporter).export(value, 0)) })
	case "urlencode":
		return simple(func(m *machine, value any) any { return m.urlEncode(value) })
	}
	return nil
}

func textFilter(name string) filterFunction {
	converting := func(convert func(string) string) filterFunction {
		return simple(func(m *machine, value any) any { return convert(m.text(value)) })
	}
	switch name {
	case "string":
		return simple(func(m *machine, value any) any { return like(value, m.text(value)) })
	case "upper", "lower", "capitalize":
		return simple(func(m *machine, value any) any { return like(value, caseConversion(name)(m.text(value))) })
	case "title":
		return converting(titleFilter)
	case "b64encode":
		return converting(encode.ToBase64)
	case "b64decode":
		return converting(encode.FromBase64)
	case "safe":
		return simple(func(m *machine, value any) any { return markup(m.text(value)) })
	case "escape", "e":
		return simple(func(m *machine, value any) any { return m.escape(value) })
	case "forceescape":
		return simple(func(m *machine, value any) any { return m.escape(plain(value)) })
	case "wordcount":
		return simple(func(m *machine, value any) any {
			return int64(len(strings.FieldsFunc(m.text(value), func(c rune) bool { return c != '_' && !isAlphanumeric(c) })))
		})
	case "trim":
		return func(m *machine, value any, args arguments) any {
			return like(value, strip(m.text(value), "strip", args.bind("chars", nil)[0]))
		}
	case "center":
		return func(m *machine, value any, args arguments) any {
			return like(value, center(m.text(value), asInt(args.bind("width", int64(80))[0]), " "))
		}
	case "replace":
		return (*machine).replaceFilter
	case "format":
		return (*machine).formatFilter
	case "indent":
		return pure(indentFilter)
	case "truncate":
		return (*machine).truncateFilter
	case "wordwrap":
		return pure(wordWrapFilter)
	}
	return nil
}

func (m *machine) replaceFilter(value any, args arguments) any {
	p := args.bind("old", required, "new", required, "count", nil)
	if p[2] == nil {
		p[2] = int64(-1)
	}
	return replace(m.text(value), m.text(p[0]), m.text(p[1]), asInt(p[2]))
}

func (m *machine) formatFilter(value any, args arguments) any {
	if is[markup](value) {
		session.Fail("format is not supported on the result of tojson, safe or escape")
	}
	if len(args.named.keys) == 0 {
		return m.percentFormat(m.text(value), newTuple(args.positional...))
	}
	if len(args.positional) > 0 {
		session.Fail("format takes positional or named arguments, not both")
	}
	return m.percentFormat(m.text(value), &args.named)
}

// indentation reads a number of spaces, or the text to indent with.
func indentation(width any) string {
	if text, ok := plain(width).(string); ok {
		return text
	}
	return repeat(" ", asInt(width))
}

func indentFilter(value any, args arguments) any {
	p := args.bind("width", int64(4), "first", false, "blank", false)
	indent := indentation(p[0])
	var out session.Text
	for i, line := range splitLines(asString(value)+"\n", false) {
		if i > 0 {
			out.Add("\n")
		}
		if i == 0 && truth(p[1]) || i > 0 && (line != "" || truth(p[2])) {
			out.Add(indent)
		}
		out.Add(line)
	}
	return like(value, out.String())
}

func (m *machine) truncateFilter(value any, args arguments) any {
	p := args.bind("length", int64(255), "killwords", false, "end", "...", "leeway", int64(5))
	size, end, leeway := asInt(p[0]), asString(p[2]), asInt(p[3])
	if size < length(end) || leeway < 0 {
		session.Fail("truncate: the length must hold the ending, and the leeway cannot be negative")
	}
	if length(value) <= size+leeway {
		return value
	}
	kept := string([]rune(asString(value))[:size-length(end)])
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !truth(p[1]) {
		kept = kept[:space]
	}
	return m.operate("+", like(value, kept), end)
}
