package redact

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTheIndexMissesNoValueThatOccurs(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = "aaaaab \xff"[random.IntN(8)]
		}
		return string(letters)
	}
	for range 200 {
		var values index
		text := word(minBytes + random.IntN(3*headBytes))
		occurring := []string{text, text[:minBytes], text[len(text)-minBytes:]}
		for range 10 {
			start := random.IntN(len(text) - minBytes + 1)
			occurring = append(occurring, text[start:start+minBytes+random.IntN(len(text)-start-minBytes+1)])
			values.add(word(minBytes + random.IntN(2*headBytes)))
		}
		for _, value := range occurring {
			values.add(value)
		}
		found := values.candidates(text)
		for _, value := range occurring {
			if !slices.Contains(found, value) {
				t.Fatalf("%q was not found in %q", value, text)
			}
		}
		if !slices.IsSortedFunc(found, func(a, b string) int { return len(b) - len(a) }) {
			t.Fatalf("not longest first: %q", found)
		}
	}
}

func TestATextIsSearchedOnlyForTheValuesInIt(t *testing.T) {
	t.Parallel()
	var redactor Redactor
	for i := range 5000 {
		redactor.Add(fmt.Sprintf("password-%04d", i))
	}
	found := redactor.values.candidates(strings.Repeat("the password-0042 of password-manager; ", 3))
	if !slices.Equal(found, []string{"password-0042"}) {
		t.Errorf("searched for %d values, want only password-0042", len(found))
	}
}
