package pongo

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/flosch/pongo2/v6"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/encode"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
)

// pongo2 does not list its filters.
const filterNames = `add addslashes capfirst center cut date default default_if_none divisibleby e escape escapejs
	first float floatformat get_digit integer iriencode join last length length_is linebreaks linebreaksbr linenumbers
	ljust lower make_list phone2numeric pluralize random removetags rjust safe slice split stringformat striptags time
	title truncatechars truncatechars_html truncatewords truncatewords_html upper urlencode urlize urlizetrunc
	wordcount wordwrap yesno b64encode b64decode to_yaml`

// operandFilter marks a value that pongo2 may turn into text.
const operandFilter = reserved + reserved + "operand"

// decimal is a float that pongo2 prints as 0.5, not as 0.500000. It exists only
// on the way to being printed, since pongo2 finds it unequal to any float64.
type decimal float64

func (d decimal) String() string { return pyliteral.Float(float64(d)) }

func registerFilters() error {
	err := pongo2.RegisterFilter(operandFilter, func(in, _ *pongo2.Value) (*pongo2.Value, *pongo2.Error) {
		return printable(in), nil
	})
	for name := range strings.FieldsSeq(filterNames) {
		err = errors.Join(err, pongo2.RegisterFilter(reserved+name, func(in, parameter *pongo2.Value) (*pongo2.Value, *pongo2.Error) {
			result := unwrap(applyFilter(name, in, parameter))
			if text, ok := result.(string); ok {
				session.CheckText(len(text))
			}
			return pongo2.AsValue(result), nil
		}))
	}
	return err
}

func applyFilter(name string, in, parameter *pongo2.Value) any {
	switch name {
	case "b64encode":
		return encode.ToBase64(text(in))
	case "b64decode":
		return encode.FromBase64(text(in))
	case "to_yaml":
		if list := items(unwrap(in)); list != nil {
			return encode.ToYAML(list)
		}
		return encode.ToYAML(unwrap(in))
	case "join":
		if list := items(unwrap(in)); list != nil {
			return join(list, text(parameter))
		}
		session.CheckText(in.Len() * len(text(parameter)))
	case "center", "ljust", "rjust", "floatformat":
		session.CheckText(max(parameter.Integer(), -parameter.Integer()))
	case "make_list":
		session.CheckItems(in.Len())
	case "split":
		session.CheckItems(strings.Count(text(in), text(parameter)) + 1)
	}
	result, err := pongo2.ApplyFilter(name, printable(in), printable(parameter))
	if err != nil {
		session.Fail("the filter %s does not take this value or argument", name)
	}
	return result
}

func join(list []any, separator string) string {
	var joined session.Text
	for i, item := range list {
		if i > 0 {
			joined.Add(separator)
		}
		joined.Add(text(item))
	}
	return joined.String()
}

// unwrap returns the Go value inside pongo2's wrappers and ours.
func unwrap(value any) any {
	switch value := value.(type) {
	case *pongo2.Value:
		return unwrap(value.Interface())
	case decimal:
		return float64(value)
	}
	return value
}

func printable(value any) *pongo2.Value {
	value = unwrap(value)
	if number, ok := value.(float64); ok {
		value = decimal(number)
	}
	return pongo2.AsValue(value)
}

// items returns the items of a list, and nil for anything else.
func items(value any) []any {
	switch value := value.(type) {
	case []any:
		return value
	case []string:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = item
		}
		return list
	}
	return nil
}

// text prints a value. A list or map becomes JSON, where pongo2 would print Go's name of its type.
func text(value any) string {
	switch value := unwrap(value).(type) {
	case []any, []string, map[string]any:
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		if encoder.Encode(value) != nil {
			session.Fail("the value cannot be printed as JSON")
		}
		return strings.TrimSuffix(out.String(), "\n")
	default:
		return printable(value).String()
	}
}

func compare(a, b any) int {
	if x, y := pongo2.AsValue(a), pongo2.AsValue(b); x.IsNumber() && y.IsNumber() {
		return cmp.Or(cmp.Compare(x.Float(), y.Float()), cmp.Compare(x.Integer(), y.Integer()))
	}
	return strings.Compare(text(a), text(b))
}
