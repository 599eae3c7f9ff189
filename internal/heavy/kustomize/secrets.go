package kustomize

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/redact"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// A shorter value is masked only as a word, or no message could be read.
const shortSecret = 4

// secrets are the values of secretGenerators and of Secrets.
type secrets []string

func (s *secrets) add(value string) {
	if trimmed := strings.Trim(value, " \t\r\n\"'"); trimmed != "" {
		quoted := strconv.Quote(trimmed)
		*s = append(*s, trimmed, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(value)))
	}
}

func (s *secrets) addPairs(pairs []string) {
	for _, pair := range pairs {
		_, value, _ := strings.Cut(pair, "=")
		s.add(value)
	}
}

// addManifest takes the Secrets of a file. One that is no YAML has none that kustomize could have read.
func (s *secrets) addManifest(name string, content []byte) {
	documents, _ := yamltext.Documents(name, content)
	for _, document := range documents {
		value, _, _ := yamltext.Manifest(name, document)
		s.addObject(ordered.Plain(value))
	}
}

func (s *secrets) addObject(value any) {
	object, _ := value.(map[string]any)
	for _, secret := range manifest.SecretValues(object) {
		s.add(secret)
	}
	items, _ := object["items"].([]any)
	for _, item := range items {
		s.addObject(item)
	}
}

var (
	// Kustomize ends many messages with the object, patch or literals at fault.
	quotation = regexp.MustCompile(`(?s)(\n|\\n|\{|map\[|\[patch: |literal sources| with config| for value ).*`)
	// These come before the cause: its try of a base as a file, a generator's address, a plugin's configuration.
	preamble = regexp.MustCompile(`accumulating resources: accumulation err='accumulating resources from '[^']*': '[^']*' must resolve to a file': ` +
		`| &\{0x[^{}]*\}|(?s: with config: .\n.*?\n\x60)`)
	objectID = regexp.MustCompile(`id resid\.ResId\{.*?Kind:\\*"(\w*).*?Name:\\*"([^"\\]*).*?\}`)
)

// clean makes a message of kustomize's short and free of secrets.
func (s secrets) clean(message string) string {
	// Kustomize puts the object first, so nothing of this one would be left.
	if strings.Contains(message, "json: unsupported type: map[interface") {
		return "an object has a key that is no string, such as 80 or true; put that key in quotes"
	}
	slices.SortFunc(s, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	message = objectID.ReplaceAllString(preamble.ReplaceAllString(message, ""), "$1 $2")
	message = strings.NewReplacer(top+"/", "", top, ".", "errors:\n ", "errors:").Replace(message)
	for _, value := range s {
		if len(value) >= shortSecret {
			message = strings.ReplaceAll(message, value, redact.Mask)
		} else if word, err := regexp.Compile(`\b` + regexp.QuoteMeta(value) + `\b`); err == nil {
			message = word.ReplaceAllString(message, redact.Mask)
		}
	}
	return strings.TrimRight(quotation.ReplaceAllString(message, ""), " :")
}
