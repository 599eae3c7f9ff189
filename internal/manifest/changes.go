package manifest

import (
	"encoding/json"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const changesInput = "resource_definition_changes"

// ParseChanges reads resource_definition_changes given as text: JSON, a Python
// literal or YAML. Text that opens with a brace and a quoted key is never YAML,
// which would accept many a broken literal and read None as a string.
func ParseChanges(text string) (map[string]any, error) {
	if len(text) > MaxFileSize {
		return nil, tooLarge(changesInput)
	}
	data, err := yamltext.Text([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", changesInput, err)
	}
	value, err := parseChanges(data)
	if err != nil {
		return nil, err
	}
	changes, isMap := value.(map[string]any)
	if !isMap {
		return nil, fault.Permanent(fault.InvalidDefinition, "%s must be a map, found %s", changesInput, ordered.Describe(value))
	}
	return changes, nil
}

func parseChanges(data []byte) (any, error) {
	if !json.Valid(data) {
		value, err := pyliteral.Parse(string(data))
		if err == nil {
			return value, nil
		}
		if looksLikePython(data) {
			return nil, fmt.Errorf("%s is neither JSON nor a Python literal: %w", changesInput, err)
		}
	}
	value, err := yamltext.Parse(changesInput, data, yamltext.Kubernetes)
	return ordered.Plain(value), err
}

func looksLikePython(data []byte) bool {
	inside, hasBrace := strings.CutPrefix(strings.TrimSpace(string(data)), "{")
	if hasBrace && pyliteral.StartsWithString(strings.TrimSpace(inside)) {
		return true
	}
	documents, _ := yamltext.Documents(changesInput, data) // the caller parses again, and reports
	return len(documents) == 1 && hasPythonRemains(documents[0])
}

// hasPythonRemains finds what YAML makes of a literal that lost a brace or a
// quote: a stray quote in a key, or a Python-only value under a quoted key.
func hasPythonRemains(node *yaml.Node) bool {
	for i, item := range node.Content {
		if node.Kind == yaml.MappingNode && item.Kind == yaml.ScalarNode && item.Style == 0 {
			if i%2 == 0 && strings.ContainsAny(item.Value, `'"`) {
				return true
			}
			pythonOnly := item.Value == "None" || strings.HasPrefix(item.Value, "(") || pyliteral.StartsWithString(item.Value)
			if i%2 == 1 && pythonOnly && node.Content[i-1].Style == yaml.SingleQuotedStyle {
				return true
			}
		}
		if hasPythonRemains(item) {
			return true
		}
	}
	return false
}
