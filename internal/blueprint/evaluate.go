package blueprint

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// References can multiply a value, so one evaluation has a budget, in which a
// value counts as its length plus valueCost.
const (
	maxEvaluated  = 64 << 20
	valueCost     = 32
	maxReferences = 100
)

// anyNode is the SELF of a value that is looked at apart from a node.
const anyNode = "\x00"

// unknown is what a rehearsal gets for a value that only a real run has.
type unknown struct{}

var (
	errAbsent  = errors.New("does not exist")
	errManager = errors.New("needs a Cloudify manager")
)

// Evaluate returns a copy of value with every function replaced by its result.
// Secrets and runtime properties are data: nothing in them is ever evaluated.
func (b *Blueprint) Evaluate(value any, scope Scope) (any, error) {
	e := evaluator{blueprint: b, scope: scope}
	return e.evaluate(value, scope.Self)
}

// evaluator walks the blueprint's own text only, and never a function's result.
type evaluator struct {
	blueprint *Blueprint
	scope     Scope
	// rehearsal is nil in a real run.
	rehearsal *rehearsal
	// open holds the references being followed, to find cycles.
	open  []string
	spent int
	// depth counts the values being evaluated, and carried a rehearsal's lengths within the outermost.
	depth, carried int
	// secretsRead counts the calls of get_secret, to tell which results come from one.
	secretsRead int
}

func (e *evaluator) spend(size int) error {
	if e.spent += size + valueCost; e.spent > maxEvaluated {
		return fault.Permanent(fault.LimitExceeded, "functions expand to more than %d MiB", maxEvaluated>>20)
	}
	return nil
}

// carry counts a value that is passed along. One rehearsal serves a whole
// blueprint, so there the lengths add up only within one outermost value.
func (e *evaluator) carry(length int) error {
	if e.rehearsal == nil {
		return e.spend(length)
	}
	if e.carried += length; e.carried > maxEvaluated {
		return e.spend(e.carried)
	}
	return e.spend(0)
}

// ownLength leaves out the values within a list or map.
func ownLength(value any) (length int) {
	switch typed := value.(type) {
	case string:
		return len(typed)
	case json.Number:
		return len(typed)
	case *ordered.Map:
		for key := range typed.All() {
			length += len(key)
		}
	}
	return length
}

func (e *evaluator) evaluate(value any, self string) (any, error) {
	if e.depth == 0 {
		e.carried = 0
	}
	e.depth++
	defer func() { e.depth-- }()
	if err := e.carry(ownLength(value)); err != nil {
		return nil, err
	}
	if name, argument, ok := dsltype.Function(value); ok {
		result, err := e.call(name, argument, self)
		if err != nil && e.rehearsal != nil && e.rehearsal.tolerant && e.spent <= maxEvaluated {
			return unknown{}, nil
		}
		return result, err
	}
	switch typed := value.(type) {
	case []any:
		list := make([]any, len(typed))
		for index, element := range typed {
			var err error
			if list[index], err = e.evaluate(element, self); err != nil {
				return nil, err
			}
		}
		return list, nil
	case *ordered.Map:
		return e.evaluateEntries(typed, self)
	}
	return value, nil
}

func (e *evaluator) evaluateEntries(entries *ordered.Map, self string) (any, error) {
	result := ordered.NewMap()
	for key, entry := range entries.All() {
		value, err := e.evaluate(entry, self)
		if err != nil {
			return nil, err
		}
		result.Set(key, value)
	}
	return result, nil
}

// follow evaluates only what lies at ref's path under root, so that a property may
// refer to its own sibling. It returns errAbsent itself if nothing lies there.
func (e *evaluator) follow(ref reference, root any, self, owner string) (any, error) {
	path := ref.path
	place := owner + " " + pythonText(path) + " " + e.scope.SelfInstance
	if slices.Contains(e.open, place) {
		return nil, fmt.Errorf("functions form a cycle through %s", ref.shown)
	}
	if len(e.open) >= maxReferences {
		return nil, fault.Permanent(fault.LimitExceeded, "functions refer to each other more than %d deep", maxReferences)
	}
	e.open = append(e.open, place)
	defer func() { e.open = e.open[:len(e.open)-1] }()
	for len(path) > 0 {
		if _, _, isFunction := dsltype.Function(root); isFunction {
			break
		}
		var found bool
		if root, found = step(root, path[0]); !found {
			return nil, errAbsent
		}
		path = path[1:]
	}
	value, err := e.evaluate(root, self)
	if err != nil {
		return nil, err
	}
	if value, found := descend(value, path); found {
		return value, nil
	}
	return nil, errAbsent
}

// descend follows a path through plain data.
func descend(value any, path []any) (any, bool) {
	for _, key := range path {
		var found bool
		if value, found = step(value, key); !found {
			return nil, false
		}
	}
	return value, true
}

func step(value, key any) (any, bool) {
	index, isIndex := key.(int64)
	switch typed := value.(type) {
	case unknown:
		return typed, true
	case *ordered.Map:
		name, isName := key.(string)
		if isIndex {
			name = strconv.FormatInt(index, 10)
		}
		entry, found := typed.Lookup(name)
		return entry, found && (isName || isIndex)
	case []any:
		if index < 0 {
			index += int64(len(typed))
		}
		if isIndex && index >= 0 && index < int64(len(typed)) {
			return typed[index], true
		}
	}
	return nil, false
}
