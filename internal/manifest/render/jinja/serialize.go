package jinja

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
)

// jsonWriter writes what Jinja2's tojson does: sorted keys, ASCII only, and safe in HTML.
type jsonWriter struct {
	session.Text
	multiline bool
	indent    string
}

func toJSON(value any, args arguments) markup {
	var w jsonWriter
	if indent := args.bind("indent", nil)[0]; indent != nil {
		w.multiline, w.indent = true, indentation(indent)
	}
	w.write(value, 0)
	return markup(w.String())
}

func (w *jsonWriter) write(value any, depth int) {
	session.CheckNesting(depth)
	switch value := plain(value).(type) {
	case string:
		w.Add(jsonString(value))
	case *list:
		if value.kind != kindList && !value.isTuple() {
			failOperand("tojson", value)
		}
		w.collection("[", "]", value.items, depth, func(entry any) { w.write(entry, depth+1) })
	case *dict:
		w.collection("{", "}", sortBy(iterate(value), identity, false), depth, func(key any) {
			entry, _ := value.get(key)
			w.Add(jsonString(keyText(key)), ": ")
			w.write(entry, depth+1)
		})
	default:
		w.Add(jsonScalar(value))
	}
}

func (w *jsonWriter) collection(opener, closer string, entries []any, depth int, write func(any)) {
	w.Add(opener)
	for i, entry := range entries {
		if i > 0 {
			w.Add(",")
		}
		if w.multiline {
			w.Add("\n", repeat(w.indent, depth+1))
		} else if i > 0 {
			w.Add(" ")
		}
		write(entry)
	}
	if w.multiline && len(entries) > 0 {
		w.Add("\n", repeat(w.indent, depth))
	}
	w.Add(closer)
}

func keyText(key any) string {
	if text, ok := plain(key).(string); ok {
		return text
	}
	return jsonScalar(key)
}

func jsonScalar(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case bool:
		return strconv.FormatBool(value)
	case int64, *big.Int:
		return repr(value)
	case float64:
		return strings.Replace(strings.Replace(pyliteral.Float(value), "inf", "Infinity", 1), "nan", "NaN", 1)
	}
	failType("data", value)
	return ""
}

func jsonString(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, c := range text {
		switch short := strings.IndexRune("\"\\\n\r\t\b\f", c); {
		case short >= 0:
			out.WriteString(`\` + `"\nrtbf`[short:short+1])
		case c >= ' ' && c <= '~' && !strings.ContainsRune("<>&'", c):
			out.WriteRune(c)
		default:
			for _, unit := range utf16.AppendRune(nil, c) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
	}
	out.WriteByte('"')
	return out.String()
}

// exporter turns a value into plain Go data for to_yaml.
type exporter struct{ values, bytes int }

func (e *exporter) export(value any, depth int) any {
	session.CheckNesting(depth)
	e.values++
	session.CheckItems(e.values)
	switch value := plain(value).(type) {
	case string:
		e.bytes += len(value)
		session.CheckText(e.bytes)
		return value
	case *list:
		items := iterate(value)
		for i, entry := range items {
			items[i] = e.export(entry, depth+1)
		}
		return items
	case *dict:
		entries := map[string]any{}
		for key, entry := range value.all() {
			entries[asString(e.export(keyText(key), depth))] = e.export(entry, depth+1)
		}
		return entries
	case nil, bool, int64, *big.Int, float64:
		return value
	}
	failOperand("to_yaml", value)
	return nil
}

func (m *machine) urlEncode(value any) string {
	if pairs, ok := value.(*dict); ok {
		value = newList(pairs.pairs())
	}
	if !is[*list](value) {
		return percentEncode(m.text(value), "/")
	}
	var query session.Text
	for i, entry := range iterate(value) {
		pair := iterate(entry)
		if len(pair) != 2 {
			session.Fail("urlencode takes a string, a map or a list of pairs")
		}
		query.Add(repeat("&", min(i, 1)), percentEncode(m.text(pair[0]), " "), "=", percentEncode(m.text(pair[1]), " "))
	}
	return strings.ReplaceAll(query.String(), " ", "+")
}

func percentEncode(text, safe string) string {
	safe += "_.-~"
	var out strings.Builder
	for _, c := range []byte(text) {
		if isDigit(c) || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || strings.IndexByte(safe, c) >= 0 {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}
