package blueprint

import (
	"fmt"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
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
		return pyliteral.Quote(typed)
	case float64:
		return pyliteral.Float(typed)
	case []any:
		for _, element := range typed {
			parts = append(parts, pythonRepr(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *ordered.Map:
		for key, entry := range typed.All() {
			parts = append(parts, pyliteral.Quote(key)+": "+pythonRepr(entry))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}
