package pyliteral

import (
	"strings"
	"unicode/utf8"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// StartsWithSubscript reports text that opens as ['key'] does.
func StartsWithSubscript(text string) bool {
	inside, opened := strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)), "[")
	return opened && StartsWithString(strings.TrimSpace(inside))
}

// ParseAssignment reads ['spec']['ports'][0] = VALUE. Each subscript is a string or an int64.
func ParseAssignment(text string) (subscripts []any, value any, err error) {
	p := newParser(text)
	if !utf8.ValidString(text) {
		return nil, nil, fault.Permanent(fault.InvalidDefinition, "the text is not valid UTF-8")
	}
	for p.accept("[") {
		if len(subscripts) == MaxDepth {
			return nil, nil, fault.Permanent(fault.LimitExceeded, "the path is longer than the limit of %d levels", MaxDepth)
		}
		subscript, err := p.value(0)
		if err != nil {
			return nil, nil, err
		}
		switch subscript.(type) {
		case string, int64:
		default:
			return nil, nil, p.fail("a subscript must be a quoted string or an integer")
		}
		if !p.accept("]") {
			return nil, nil, p.fail("expected ]")
		}
		subscripts = append(subscripts, subscript)
	}
	if len(subscripts) == 0 {
		return nil, nil, p.fail("expected [")
	}
	if !p.accept("=") {
		return nil, nil, p.fail("expected [ or =")
	}
	if value, err = p.value(0); err != nil {
		return nil, nil, err
	}
	if p.skipSpace(); p.rest != "" {
		return nil, nil, p.fail("text follows the end of the value")
	}
	return subscripts, value, nil
}
