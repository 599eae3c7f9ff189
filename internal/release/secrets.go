package release

import (
	"fmt"
	"slices"
	"strings"
)

// SecretsIn lists the values whose keys look as if they held a credential.
func SecretsIn(values map[string]any) []string { return secretsUnder("", values) }

func secretsUnder(key string, value any) []string {
	var found []string
	switch typed := value.(type) {
	case nil, bool:
	case map[string]any:
		// As in a container's env, an entry may be named by a value.
		name, _ := typed["name"].(string)
		for inner, item := range typed {
			switch {
			case inner == "value" && name != "":
				inner = name
			case looksSecret(key) && !namesSecret(inner):
				inner = key
			}
			found = append(found, secretsUnder(inner, item)...)
		}
	case []any:
		for _, item := range typed {
			found = append(found, secretsUnder(key, item)...)
		}
	default:
		if looksSecret(key) {
			found = append(found, fmt.Sprint(typed))
		}
	}
	return found
}

func looksSecret(key string) bool {
	key = strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(key))
	words := []string{"password", "passwd", "passphrase", "secret", "token", "credential", "apikey", "accesskey", "privatekey", "licensekey", "encryptionkey"}
	return !namesSecret(key) && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(key, word) })
}

// namesSecret reports a key that says where a credential is kept.
func namesSecret(key string) bool {
	key = strings.ToLower(key)
	return strings.HasPrefix(key, "existing") || strings.HasSuffix(key, "name") || strings.HasSuffix(key, "ref")
}
