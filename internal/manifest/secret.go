package manifest

import (
	"encoding/base64"
	"fmt"
	"slices"
)

// normalizeSecret moves stringData into data. The server would do so too, but
// the apply would then own keys that it can never remove.
func normalizeSecret(secret map[string]any) error {
	if err := normalizeBase64(secret, "data", "stringData"); err != nil {
		return err
	}
	plain, err := stringMap(secret, "", "stringData")
	if err != nil {
		return err
	}
	if len(plain) > 0 && child(secret, "data") == nil {
		secret["data"] = map[string]any{}
	}
	for key := range plain {
		child(secret, "data")[key] = base64.StdEncoding.EncodeToString([]byte(text(plain, key)))
	}
	delete(secret, "stringData")
	return nil
}

// normalizeBase64 spells each value as the server will, without line breaks.
func normalizeBase64(object map[string]any, field, plainField string) error {
	entries, err := stringMap(object, "", field)
	if err != nil {
		return err
	}
	for _, key := range sortedKeys(entries) {
		decoded, err := base64.StdEncoding.DecodeString(text(entries, key))
		if err != nil {
			return fmt.Errorf("%s[%.253q] is not base64; encode it, or put plain text under %s", field, key, plainField)
		}
		entries[key] = base64.StdEncoding.EncodeToString(decoded)
	}
	return nil
}

// SecretValues returns what must be masked of a Secret: each value of data and
// stringData, both encoded and decoded. It accepts a Secret that is not yet
// normalized, and returns nil for any other object.
func SecretValues(object map[string]any) []string {
	if !isCore(object, "Secret") {
		return nil
	}
	var values []string
	for _, value := range leaves(object["data"]) {
		values = append(values, value)
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			values = append(values, string(decoded), base64.StdEncoding.EncodeToString(decoded))
		}
	}
	for _, value := range leaves(object["stringData"]) {
		values = append(values, value, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
}

func leaves(value any) []string {
	var found []string
	switch typed := value.(type) {
	case nil, bool:
	case map[string]any:
		for _, item := range typed {
			found = append(found, leaves(item)...)
		}
	case []any:
		for _, item := range typed {
			found = append(found, leaves(item)...)
		}
	default:
		found = append(found, fmt.Sprint(typed))
	}
	return found
}
