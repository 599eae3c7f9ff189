package kustomize

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A shorter value is masked only as a word, or no message could be read.
const shortSecret = 4

// secrets are the values of secretGenerators.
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

var (
	// Kustomize ends many messages with the object, patch or literals at fault.
	quotation = regexp.MustCompile(`(?s)(\n|\\n|\{|map\[|\[patch: |literal sources| with config).*`)
	// These come before the cause: its try of a base as a file, a generator's address, a plugin's configuration.
	preamble = regexp.MustCompile(`accumulating resources: accumulation err='accumulating resources from '[^']*': '[^']*' must resolve to a file': ` +
		`| &\{0x[^{}]*\}|(?s: with config: .\n.*?\n\x60)`)
	objectID = regexp.MustCompile(`id resid\.ResId\{.*?Kind:\\*"(\w*).*?Name:\\*"([^"\\]*).*?\}`)
)

// clean makes a message of kustomize's short and free of secrets.
func (s secrets) clean(message string) string {
	slices.SortFunc(s, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	message = objectID.ReplaceAllString(preamble.ReplaceAllString(message, ""), "$1 $2")
	message = strings.NewReplacer(top+"/", "", top, ".", "errors:\n ", "errors:").Replace(message)
	for _, value := range s {
		if len(value) >= shortSecret {
			message = strings.ReplaceAll(message, value, "***")
		} else if word, err := regexp.Compile(`\b` + regexp.QuoteMeta(value) + `\b`); err == nil {
			message = word.ReplaceAllString(message, "***")
		}
	}
	return strings.TrimRight(quotation.ReplaceAllString(message, ""), " :")
}
