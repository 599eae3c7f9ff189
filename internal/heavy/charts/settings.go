package charts

import (
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/release"
)

// applySettings has Helm's parser find each place, and keeps the value away from it.
func applySettings(values map[string]any, settings []release.Setting) error {
	for _, setting := range settings {
		place, wellFormed := placeOf(setting.Name)
		if !wellFormed {
			return fault.Permanent(fault.InvalidProperty, `%s.name must be a path such as image.tag, hosts[0].name or labels."x.y/z"`, setting.Property)
		}
		value, placed := settingValue(setting.Value), false
		err := strvals.ParseIntoFile(place+"=_", values, func([]rune) (any, error) {
			placed = true
			return value, nil
		})
		if err != nil || !placed {
			return fault.Permanent(fault.InvalidProperty,
				"%s cannot set %s: an index is no small whole number, or an earlier value on that path is of another kind", setting.Property, setting.Name)
		}
	}
	return nil
}

// placeOf spells a name for Helm's parser. The Python plugin passed names through a
// shell, so blueprints have quotes and doubled backslashes around the dots of a key.
func placeOf(name string) (place string, wellFormed bool) {
	var spelled strings.Builder
	var quote rune
	escaped, keyIsEmpty := false, true
	for _, char := range name {
		switch {
		case char == '\\':
			escaped = true
			continue
		case !escaped && char == quote:
			quote = 0
			continue
		case !escaped && quote == 0 && (char == '"' || char == '\''):
			quote = char
			continue
		case escaped || quote != 0 || char == ',':
			spelled.WriteByte('\\')
			keyIsEmpty = false
		case char == '=', keyIsEmpty && (char == '.' || char == '['):
			return "", false
		default:
			keyIsEmpty = char == '.'
		}
		spelled.WriteRune(char)
		escaped = false
	}
	return spelled.String(), quote == 0 && !escaped && !keyIsEmpty
}

// settingValue gives a value the type that --set would, and never splits or unescapes text.
func settingValue(value any) any {
	switch value := value.(type) {
	case float64:
		// --set knows no fractions, so charts have always had these as text.
		text := strconv.FormatFloat(value, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return text
	case string:
		isList := len(value) > 2 && value[0] == '{' && strings.IndexAny(value[1:], `{}":`) == len(value)-2 && strings.HasSuffix(value, "}")
		isWord := !strings.ContainsAny(value, `{,\`)
		if isList || isWord {
			if parsed, err := strvals.Parse("value=" + value); err == nil {
				return parsed["value"]
			}
		}
	}
	return field.Copy(value)
}
