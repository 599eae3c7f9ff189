// Package redact is the one path by which credentials and Secret values are
// masked in text that leaves the process.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
	"sync"
)

// Mask stands for a hidden value.
const Mask = "***"

const (
	// Shorter values occur in any sentence, and masking them there would tell what they are.
	minBytes = 4
	// A value shorter than this is masked only where it stands as a word of its own.
	wordBytes = 8
)

// Redactor remembers secret values and masks them. It is safe for concurrent
// use, and its zero value is ready.
type Redactor struct {
	mutex  sync.Mutex
	values index
}

// Add registers values, with the spellings that they take in messages: quoted,
// in base64, and line by line.
func (r *Redactor) Add(values ...string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, value := range values {
		if len(strings.TrimSpace(value)) < minBytes {
			continue
		}
		for _, spelling := range spellings(value) {
			r.values.add(spelling)
		}
	}
}

func spellings(value string) []string {
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	all := []string{strings.TrimSpace(value), base64.StdEncoding.EncodeToString([]byte(value)), unquote(strconv.Quote(value))}
	if asJSON, err := json.Marshal(value); err == nil {
		all = append(all, unquote(string(asJSON)))
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= wordBytes {
			all = append(all, line)
		}
	}
	return all
}

// Text returns text with every registered value masked.
func (r *Redactor) Text(text string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, value := range r.values.candidates(text) {
		if len(value) >= wordBytes {
			text = strings.ReplaceAll(text, value, Mask)
		} else {
			text = maskWord(text, value)
		}
	}
	return text
}

func maskWord(text, word string) string {
	var masked strings.Builder
	copied := 0
	for from := 0; ; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return masked.String() + text[copied:]
		}
		start, end := from+at, from+at+len(word)
		from = start + 1
		if !isWordByte(text, start-1) && !isWordByte(text, end) {
			masked.WriteString(text[copied:start] + Mask)
			copied, from = end, end
		}
	}
}

func isWordByte(text string, at int) bool {
	if at < 0 || at >= len(text) {
		return false
	}
	char := text[at]
	return char >= '0' && char <= '9' || char >= 'a' && char <= 'z' || char >= 'A' && char <= 'Z'
}

// Value returns a copy of plain JSON data with Text applied to every string.
func (r *Redactor) Value(value any) any {
	switch typed := value.(type) {
	case string:
		return r.Text(typed)
	case []any:
		list := make([]any, len(typed))
		for i, item := range typed {
			list[i] = r.Value(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(typed))
		for key, item := range typed {
			object[key] = r.Value(item)
		}
		return object
	}
	return value
}
