package blueprint

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// pythonText is Python's str(), with which Cloudify's concat joins values.
func pythonText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return pythonRepr(value)
}

func pythonRepr(value any) string {
	var parts []string
	switch typed := value.(type) {
	case nil:
		return "None"
	case bool:
		if typed {
			return "True"
		}
		return "False"
	case string:
		return pythonQuote(typed)
	case float64:
		return pythonFloat(typed)
	case []any:
		for _, element := range typed {
			parts = append(parts, pythonRepr(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *ordered.Map:
		for key, entry := range typed.All() {
			parts = append(parts, pythonQuote(key)+": "+pythonRepr(entry))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func pythonFloat(number float64) string {
	if size := math.Abs(number); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(number, 'e', -1, 64)
	}
	text := strconv.FormatFloat(number, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func pythonQuote(text string) string {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	var quoted strings.Builder
	quoted.WriteRune(quote)
	for _, char := range text {
		switch {
		case char == quote || char == '\\':
			quoted.WriteString(`\` + string(char))
		case unicode.IsPrint(char):
			quoted.WriteRune(char)
		case char > 0xff || char == '\n' || char == '\r' || char == '\t':
			quoted.WriteString(strings.Trim(strconv.QuoteRuneToASCII(char), "'"))
		default:
			fmt.Fprintf(&quoted, `\x%02x`, char)
		}
	}
	quoted.WriteRune(quote)
	return quoted.String()
}
