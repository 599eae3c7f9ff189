package blueprint

import (
	"errors"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

var errPending = errors.New("the blueprint parser is not built yet")

// Load reads a blueprint and its imports. Its error lists every problem.
func Load(path string) (*Blueprint, error) { return nil, errPending }

// ResolveInputs checks the given inputs and adds the defaults. Functions in
// them stay unevaluated, so the result holds no secret and may be stored.
func (b *Blueprint) ResolveInputs(given *ordered.Map) (*ordered.Map, error) { return nil, errPending }

// InputFromText turns command-line text into the named input's declared type.
func (b *Blueprint) InputFromText(name, text string) (any, error) { return nil, errPending }

// Evaluate returns a copy of value with every function replaced by its result.
func (b *Blueprint) Evaluate(value any, scope Scope) (any, error) { return nil, errPending }

// Secrets returns the sorted names of the secrets that value may need.
func (b *Blueprint) Secrets(value any, inputs *ordered.Map) []string { return nil }
