package cli

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/redact"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	fieldDepth   = 3
	contextLines = 3
	// longString is the length past which one line of text is compared in pieces.
	longString = 80
	// A CRD's schema has thousands of fields and lines. These many are shown of one object, and in a row.
	mostFields = 100
	longestRun = 200
	// maxComparisons bounds the matcher, whose cost is quadratic.
	maxComparisons = 25_000_000
)

func (p *page) fields(fields []protocol.Field) {
	for _, field := range fields[:min(len(fields), mostFields)] {
		p.field(field)
	}
	if more := len(fields) - mostFields; more > 0 {
		p.line(fieldDepth, " ", fmt.Sprintf("... %d more fields; --json shows all", more))
	}
}

func (p *page) field(field protocol.Field) {
	before, after := linesOf(field.Live), linesOf(field.Desired)
	sign := "~"
	if field.Live == nil {
		sign = "+"
	} else if field.Desired == nil {
		sign = "-"
	}
	switch {
	case isBlock(field.Live) || isBlock(field.Desired):
		p.line(fieldDepth, sign, field.Path+":")
		p.lines(before, after)
	case field.Live == nil:
		p.line(fieldDepth, sign, field.Path+": "+scalar(field.Desired))
	case field.Desired == nil:
		p.line(fieldDepth, sign, field.Path+": "+scalar(field.Live))
	default:
		p.line(fieldDepth, sign, field.Path+": "+scalar(field.Live)+" -> "+scalar(field.Desired))
	}
}

func isBlock(value any) bool {
	switch typed := value.(type) {
	case string:
		return len(typed) > longString || strings.Contains(typed, "\n")
	case []any:
		return len(typed) > 0
	case map[string]any:
		return len(typed) > 0
	}
	return false
}

func scalar(value any) string {
	if value == redact.Mask {
		return "(sensitive)"
	}
	if text, isText := value.(string); isText {
		return strconv.Quote(text)
	}
	encoded, _ := json.Marshal(value) // It came from JSON.
	return string(encoded)
}

func linesOf(value any) []string {
	text, isText := value.(string)
	switch {
	case value == nil:
		return nil
	case isText && strings.Contains(text, "\n"):
		lines := strings.Split(text, "\n")
		if last := len(lines) - 1; lines[last] == "" {
			return lines[:last]
		}
		return append(lines, `\ no newline at the end`)
	case isText:
		return pieces(text)
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if encoder.Encode(withNumbers(value)) != nil {
		return []string{scalar(value)}
	}
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

// pieces cuts a long line where its content says, so that one edit shifts no later piece.
func pieces(text string) []string {
	if len(text) <= longString {
		return []string{text}
	}
	var all []string
	start := 0
	for at, char := range text {
		if strings.ContainsRune(",; ", char) && at > start && at+1 < len(text) && text[at+1] != ' ' {
			all, start = append(all, text[start:at+1]), at+1
		}
	}
	return append(all, text[start:])
}

// withNumbers keeps YAML from quoting a json.Number.
func withNumbers(value any) any {
	switch typed := value.(type) {
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: typed.String()}
	case []any:
		list := make([]any, len(typed))
		for i, item := range typed {
			list[i] = withNumbers(item)
		}
		return list
	case map[string]any:
		entries := make(map[string]any, len(typed))
		for key, item := range typed {
			entries[key] = withNumbers(item)
		}
		return entries
	}
	return value
}

// lines shows what differs, with some lines of context.
func (p *page) lines(before, after []string) {
	show := func(sign string, lines []string) {
		for _, line := range lines[:min(len(lines), longestRun)] {
			p.line(fieldDepth+2, sign, line)
		}
		if more := len(lines) - longestRun; more > 0 {
			p.line(fieldDepth+2, sign, fmt.Sprintf("... %d more lines; --json shows all", more))
		}
	}
	if len(before)*len(after) > maxComparisons {
		show("-", before)
		show("+", after)
		return
	}
	skip := func(count int) {
		if count > 0 {
			p.line(fieldDepth+2, " ", fmt.Sprintf("... %d unchanged", count))
		}
	}
	groups, shown := difflib.NewMatcher(before, after).GetGroupedOpCodes(contextLines), 0
	if len(groups) == 0 {
		p.line(fieldDepth+2, " ", "(only a sensitive part differs)")
		return
	}
	for _, group := range groups {
		skip(group[0].I1 - shown)
		for _, edit := range group {
			if shown = edit.I2; edit.Tag == 'e' {
				show(" ", before[edit.I1:edit.I2])
			} else {
				show("-", before[edit.I1:edit.I2])
				show("+", after[edit.J1:edit.J2])
			}
		}
	}
	skip(len(before) - shown)
}
