package jinja

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
)

// text is Python's str(). Every way of turning a value into text passes here,
// so that `missing ~ "x"` and `missing | upper` are reported like {{ missing }}.
func (m *machine) text(value any) string {
	switch value := plain(value).(type) {
	case string:
		return value
	case undefined:
		m.report(value)
		return ""
	}
	p := printer{report: m.report}
	p.print(value, 0)
	return p.String()
}

func (m *machine) report(missing undefined) {
	if !missing.quiet {
		m.Undefined(missing.name)
	}
}

// repr is Python's repr().
func repr(value any) string {
	p := printer{report: func(undefined) {}}
	p.print(value, 0)
	return p.String()
}

type printer struct {
	session.Text
	report func(undefined)
}

func (p *printer) print(value any, depth int) {
	session.CheckNesting(depth)
	switch value := value.(type) {
	case nil:
		p.Add("None")
	case bool:
		p.Add(capitalize(strconv.FormatBool(value)))
	case int64:
		p.Add(strconv.FormatInt(value, 10))
	case *big.Int:
		p.Add(value.String())
	case float64:
		p.Add(pyliteral.Float(value))
	case string:
		p.Add(pyliteral.Quote(value))
	case markup:
		p.Add("Markup(", pyliteral.Quote(string(value)), ")")
	case undefined:
		p.report(value)
		p.Add("Undefined")
	case *list:
		p.printList(value, depth)
	case *dict:
		p.Add("{")
		separator := ""
		for key, entry := range value.all() {
			p.Add(separator)
			p.print(key, depth+1)
			p.Add(": ")
			p.print(entry, depth+1)
			separator = ", "
		}
		p.Add("}")
	default:
		failOperand("printing", value)
	}
}

func (p *printer) printList(l *list, depth int) {
	opener, closer := "[", "]"
	switch {
	case l.kind == kindGenerator:
		failOperand("printing", l)
	case l.kind == kindRange:
		session.Fail("printing does not work on a range (add | list)")
	case l.isTuple() && len(l.items) == 1:
		opener, closer = "(", ",)"
	case l.isTuple():
		opener, closer = "(", ")"
	case l.kind != kindList:
		opener, closer = string(l.kind)+"([", "])"
	}
	p.Add(opener)
	for i, value := range l.items {
		if i > 0 {
			p.Add(", ")
		}
		p.print(value, depth+1)
	}
	p.Add(closer)
}

func (m *machine) escape(value any) markup {
	if text, ok := value.(markup); ok {
		return text
	}
	return markup(escapeHTML(m.text(value)))
}

func escapeHTML(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "'", "&#39;", `"`, "&#34;").Replace(text)
}

// like returns text as markup if the value that it was made from is markup.
func like(source any, text string) any {
	if is[markup](source) {
		return markup(text)
	}
	return text
}
