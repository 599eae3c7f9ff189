package redact

import (
	"cmp"
	"math/bits"
	"slices"
)

// headBytes bounds the work at each place in a text, however long the values are.
const headBytes = 63

// index finds values in a text at a cost that does not grow with their number.
// It knows a value by its head: its first headBytes bytes.
type index struct {
	known  map[string]bool
	byHead map[string][]string
	// lengths has, under the first bytes of heads, one bit for each of their lengths.
	lengths map[[minBytes]byte]uint64
}

// add takes a value of at least minBytes.
func (x *index) add(value string) {
	if x.known[value] {
		return
	}
	if x.known == nil {
		*x = index{known: map[string]bool{}, byHead: map[string][]string{}, lengths: map[[minBytes]byte]uint64{}}
	}
	head := value[:min(len(value), headBytes)]
	x.known[value] = true
	x.byHead[head] = append(x.byHead[head], value)
	x.lengths[startOf(head)] |= 1 << len(head)
}

func startOf(text string) (start [minBytes]byte) {
	copy(start[:], text)
	return start
}

// candidates returns the values whose heads occur in text, longest first.
func (x *index) candidates(text string) []string {
	if len(x.known) == 0 {
		return nil
	}
	var found []string
	seen := map[string]bool{}
	for rest := text; len(rest) >= minBytes; rest = rest[1:] {
		for lengths := x.lengths[startOf(rest)]; lengths != 0; lengths &= lengths - 1 {
			length := bits.TrailingZeros64(lengths)
			if length > len(rest) {
				break
			}
			head := rest[:length]
			if values := x.byHead[head]; values != nil && !seen[head] {
				seen[head], found = true, append(found, values...)
			}
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return found
}
