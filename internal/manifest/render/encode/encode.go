// Package encode holds the filters that both template engines share.
package encode

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
)

// ToBase64 is the b64encode filter.
func ToBase64(text string) string {
	return base64.StdEncoding.EncodeToString([]byte(text))
}

// FromBase64 is the b64decode filter. It ignores whitespace.
func FromBase64(text string) string {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		session.Fail("b64decode: the value is not base64")
	}
	if !utf8.Valid(data) {
		session.Fail("b64decode: the result is not UTF-8 text; leave binary data encoded")
	}
	return string(data)
}

// ToYAML is the to_yaml filter, for nil, booleans, numbers, strings, []any and
// map[string]any. Keys are sorted, and no newline ends the text.
func ToYAML(value any) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if encoder.Encode(yamlNode(value)) != nil || encoder.Close() != nil {
		session.Fail("to_yaml: the value cannot be written as YAML")
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func yamlNode(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Value = value
		if !isPlainWord(value) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case float64:
		node.Value = strings.NewReplacer("inf", ".inf", "nan", ".nan").Replace(pyliteral.Float(value))
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, yamlNode(item))
		}
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, yamlNode(key), yamlNode(value[key]))
		}
	default:
		node.Value = fmt.Sprint(value)
	}
	return node
}

// isPlainWord reports whether every YAML version reads text, unquoted, as that
// string. The rest goes in double quotes, on one line, so that neither
// indentation nor the end of the file can change it.
func isPlainWord(text string) bool {
	switch strings.ToLower(text) {
	case "", "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		return false
	}
	for i, c := range text {
		starts := c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '/'
		if !starts && (i == 0 || !strings.ContainsRune("0123456789._-", c)) {
			return false
		}
	}
	return true
}
