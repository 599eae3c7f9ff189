package mirror

import (
	"strings"
	"time"
)

// convert copies value, spelled by its shape. A list has the shape of its items.
func convert(value any, shape string) any {
	switch typed := value.(type) {
	case map[string]any:
		return convertMap(typed, shape)
	case []any:
		list := make([]any, len(typed))
		for i, item := range typed {
			list[i] = convert(item, shape)
		}
		return list
	case string:
		if shape == shapeTime {
			return pythonTime(typed)
		}
	}
	return value
}

func convertMap(object map[string]any, shape string) map[string]any {
	converted := make(map[string]any, len(object))
	valueShape, isUserMap := strings.CutPrefix(shape, shapeMapOf)
	for key, value := range object {
		if isUserMap || shape == shapeVerbatim {
			converted[key] = convert(value, valueShape)
		} else {
			converted[pythonName(key)] = convert(value, shapeOfField(shape, key, value))
		}
	}
	if looksLikeFunction(converted) {
		converted[DataMarker] = "true"
	}
	return converted
}

// pythonName spells a field as the Python client's generator does.
func pythonName(field string) string {
	switch field {
	case "exec", "from", "not", "except", "continue":
		return "_" + field
	}
	field = strings.TrimPrefix(field, "$")
	var name strings.Builder
	for i := range len(field) {
		if i > 0 && isUpper(field[i]) {
			endsWord := isLower(field[i-1]) || isDigit(field[i-1])
			endsCapitals := isUpper(field[i-1]) && i+1 < len(field) && isLower(field[i+1])
			if endsWord || endsCapitals {
				name.WriteByte('_')
			}
		}
		name.WriteByte(field[i])
	}
	return strings.ToLower(strings.ReplaceAll(name.String(), "-", "_"))
}

func isUpper(char byte) bool { return char >= 'A' && char <= 'Z' }
func isLower(char byte) bool { return char >= 'a' && char <= 'z' }
func isDigit(char byte) bool { return char >= '0' && char <= '9' }

// pythonTime gives Python's str() of a datetime.
func pythonTime(text string) string {
	moment, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		return text
	}
	if moment.Nanosecond() < int(time.Microsecond) {
		return moment.Format("2006-01-02 15:04:05-07:00")
	}
	return moment.Format("2006-01-02 15:04:05.000000-07:00")
}
