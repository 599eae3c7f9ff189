package session

import (
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// The limits of one rendering. docs/limits.md lists them.
const (
	// MaxText bounds the rendered file and each string on the way, in bytes.
	MaxText = 32 << 20
	// MaxBuilt bounds all intermediate values together, in bytes.
	MaxBuilt = 512 << 20
	// MaxItems bounds a list or range.
	MaxItems = 1_000_000
	// MaxSteps bounds loop iterations, macro calls and includes together.
	MaxSteps = 1_000_000
	// MaxDepth bounds macro calls and includes within one another.
	MaxDepth = 100
	// MaxNesting bounds brackets, blocks and data within one another.
	MaxNesting = 100
	// MaxTagTokens bounds the names, literals and operators of one tag.
	MaxTagTokens = 20_000
	// MaxIntegerBits bounds a computed integer. Python prints none larger.
	MaxIntegerBits = 14_000
	// maxCode bounds the bytes of all tags together, since the engines spend a hundred on each.
	maxCode = 1 << 20
	// maxTime ends a loop whose steps are few enough, but each long.
	maxTime = time.Minute
)

// Limit ends the rendering if amount is above limit. The description has one
// %d, for the limit.
func Limit(amount, limit int, description string) {
	if amount > limit {
		panic(abort{fault.Permanent(fault.LimitExceeded, description, limit)})
	}
}

// CheckText enforces MaxText.
func CheckText(size int) {
	Limit(size, MaxText, "the template makes a text of more than %d bytes")
}

// CheckItems enforces MaxItems.
func CheckItems(count int) {
	Limit(count, MaxItems, "the template makes a list or range of more than %d items")
}

// CheckNesting enforces MaxNesting.
func CheckNesting(depth int) {
	Limit(depth, MaxNesting, "brackets, blocks or data are nested more than %d deep")
}

// CheckTagTokens enforces MaxTagTokens.
func CheckTagTokens(count int) {
	Limit(count, MaxTagTokens, "the tag has more than %d names, literals and operators")
}

// CheckBuilt enforces MaxBuilt.
func CheckBuilt(size int) {
	Limit(size, MaxBuilt, "the template builds more than %d bytes of intermediate values")
}

// Spend counts an intermediate value's bytes against MaxBuilt.
func (s *Session) Spend(size int) {
	s.built += size
	CheckBuilt(s.built)
	s.stopIfEnded()
}

// CountTag counts the bytes of a tag, with its braces.
func (s *Session) CountTag(size int) {
	s.code += size
	Limit(s.code, maxCode, "the template's tags hold more than %d bytes together")
}

// Step counts one iteration or call against MaxSteps.
func (s *Session) Step() {
	s.steps++
	Limit(s.steps, MaxSteps, "the template takes more than %d loop iterations and calls")
	s.stopIfEnded()
}

// Descend runs a macro or an included file, and then returns to the caller's position.
func (s *Session) Descend(body func()) {
	s.Step()
	s.depth++
	Limit(s.depth, MaxDepth, "macros or includes call one another more than %d deep")
	caller := s.At
	body()
	s.At = caller
	s.depth--
}

func (s *Session) stopIfEnded() {
	if err := s.ctx.Err(); err != nil {
		panic(abort{err})
	}
	if s.late.Load() {
		panic(abort{fault.Permanent(fault.LimitExceeded, "the template took longer than the limit of %s; check its loops", maxTime)})
	}
}

// Text builds a string within MaxText.
type Text struct{ builder strings.Builder }

// Add appends the parts.
func (t *Text) Add(parts ...string) {
	for _, part := range parts {
		CheckText(t.builder.Len() + len(part))
		t.builder.WriteString(part)
	}
}

// String returns what was added.
func (t *Text) String() string { return t.builder.String() }
