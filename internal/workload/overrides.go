package workload

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Override merges a property's JSON text, or its map, into object as kubectl's
// --overrides does: maps key by key, null removes a key, and a list is replaced.
func Override(object map[string]any, property string, given any) error {
	if text, isText := given.(string); isText {
		var err error
		if given, err = decodeOverride(property, text); err != nil || given == nil {
			return err
		}
	}
	patch, isMap := ordered.Plain(given).(map[string]any)
	if !isMap && given != nil {
		return invalid("%s must be a JSON object, as text or a map, not %s", property, ordered.Describe(given))
	}
	if kind, named := patch["kind"]; named && kind != object["kind"] {
		return invalid("%s applies to a %s, and cannot change its kind", property, object["kind"])
	}
	// kubectl demanded an apiVersion, and older blueprints give a ReplicationController's.
	version := object["apiVersion"]
	mergePatch(object, patch)
	object["apiVersion"] = version
	return nil
}

func decodeOverride(property, text string) (any, error) {
	text = strings.TrimSpace(text)
	// The text once went through a shell, which needed these quotes.
	if len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'' {
		text = text[1 : len(text)-1]
	}
	if text == "" {
		return nil, nil
	}
	// The decoder's own message would quote the text.
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal([]byte(text), new(json.RawMessage)), &syntax) {
		return nil, invalid("%s is not JSON: there is a mistake at byte %d; it may also be written as a map", property, syntax.Offset)
	}
	value, err := ordered.Decode([]byte(text))
	if err != nil {
		return nil, invalid("%s: %w", property, err)
	}
	return value, nil
}

// mergePatch follows RFC 7386.
func mergePatch(object, patch map[string]any) {
	for key, value := range patch {
		switch typed := value.(type) {
		case nil:
			delete(object, key)
		case map[string]any:
			inner, isMap := object[key].(map[string]any)
			if !isMap {
				inner = map[string]any{}
				object[key] = inner
			}
			mergePatch(inner, typed)
		default:
			object[key] = value
		}
	}
}
