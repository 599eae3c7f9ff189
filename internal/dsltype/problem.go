package dsltype

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// maxProblems bounds the report on a file that is wrong throughout.
const maxProblems = 200

// Problem is one fault in a blueprint. It never shows a property's value.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	// Text is the line itself with its values masked, where a caller has added it.
	Text string `json:"text,omitempty"`
	// Unsupported marks what a Cloudify manager may take, and the runner does not.
	Unsupported bool `json:"refused_by_install,omitempty"`
}

// String gives "file:line: message".
func (p Problem) String() string {
	switch {
	case p.File == "":
		return p.Message
	case p.Line == 0:
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// Problems collects faults, so that all are reported at once.
type Problems []Problem

// Error gives one problem a line.
func (p Problems) Error() string {
	lines := make([]string, len(p))
	for index, problem := range p {
		lines[index] = problem.String()
	}
	if p.Full() {
		lines = append(lines, fmt.Sprintf("stopped after %d problems", maxProblems))
	}
	return strings.Join(lines, "\n")
}

// Err returns the problems by file and line, or nil if there are none.
func (p *Problems) Err() error {
	if len(*p) == 0 {
		return nil
	}
	p.Sort()
	return *p
}

// Sort orders the problems by file and line.
func (p Problems) Sort() {
	slices.SortStableFunc(p, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}

// Full reports that later problems may have been dropped.
func (p Problems) Full() bool { return len(p) >= maxProblems }

// Add records a problem at an item's place, once.
func (p *Problems) Add(at *Item, format string, args ...any) {
	p.add(at, false, fmt.Sprintf(format, args...))
}

// AddAt is Add for a file that is not read into items.
func (p *Problems) AddAt(file string, line int, message string) {
	p.add(&Item{file: file, root: &yaml.Node{Line: line}}, false, message)
}

// Refuse records a problem that is Unsupported.
func (p *Problems) Refuse(at *Item, format string, args ...any) {
	p.add(at, true, fmt.Sprintf(format, args...))
}

// add bounds the two kinds apart, so that refusals never crowd out a fault.
func (p *Problems) add(at *Item, unsupported bool, message string) {
	alike := 0
	for _, earlier := range *p {
		if earlier.Unsupported == unsupported {
			alike++
		}
	}
	if alike >= maxProblems {
		return
	}
	problem := Problem{File: at.File(), Line: at.Line(), Message: message, Unsupported: unsupported}
	if !slices.Contains(*p, problem) {
		*p = append(*p, problem)
	}
}

// Map reports an item that is neither a map nor null and, if keys are given,
// every key that is not among them. It returns false for the wrong type.
func (p *Problems) Map(item *Item, what string, keys ...string) bool {
	if item.Value != nil && item.Map() == nil {
		p.Add(item, "%s must be a map, not %s", what, ordered.Describe(item.Value))
		return false
	}
	for _, key := range item.Map().Keys() {
		if len(keys) > 0 && !slices.Contains(keys, key) {
			p.Add(item.Get(key), "%s has the unknown key %q%s", what, key, Suggest(key, keys))
		}
	}
	return true
}

// List returns an item's elements, and reports one that is neither a list nor null.
func (p *Problems) List(item *Item, what string) []*Item {
	if _, ok := item.Value.([]any); !ok && item.Value != nil {
		p.Add(item, "%s must be a list, not %s", what, ordered.Describe(item.Value))
	}
	return item.Elements()
}

// Text returns the string under key, and reports any other value but null.
func (p *Problems) Text(item *Item, key string) string {
	value := item.Map().Get(key)
	text, ok := value.(string)
	if !ok && value != nil {
		p.Add(item.Get(key), "%s must be a string, not %s", key, ordered.Describe(value))
	}
	return text
}

// Bool returns the boolean under key, or fallback, and reports any other value but null.
func (p *Problems) Bool(item *Item, key string, fallback bool) bool {
	value := item.Map().Get(key)
	if flag, ok := value.(bool); ok {
		return flag
	}
	if value != nil {
		p.Add(item.Get(key), "%s must be true or false, not %s", key, ordered.Describe(value))
	}
	return fallback
}

// Suggest returns `; did you mean "x"?` for the candidate nearest to name, or
// "" if none is near.
func Suggest(name string, candidates []string) string {
	const longestName = 200
	if len(name) > longestName {
		return ""
	}
	best, limit := "", min(len(name)/3, 2)+2
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < limit && distance < len(name) {
			best, limit = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
