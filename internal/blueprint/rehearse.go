package blueprint

import (
	"errors"
	"maps"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// rehearsal is an evaluation with no secrets and no instances. It finds wrong
// references, and the secrets that are needed, before anything is written.
type rehearsal struct {
	// tolerant carries on past errors, so that every secret is found.
	tolerant bool
	secrets  []string
	// unmet tells of the labels and capabilities that could not be read.
	unmet []error
}

func (b *Blueprint) rehearse(inputs *ordered.Map) *evaluator {
	return &evaluator{blueprint: b, scope: Scope{Inputs: inputs}, rehearsal: &rehearsal{}}
}

// Secrets returns the sorted names of the secrets that value may need, through
// inputs and other nodes' properties too. It leaves out what only SELF leads
// to, and a name that is itself made from a secret or an attribute.
func (b *Blueprint) Secrets(value any, inputs *ordered.Map) []string {
	secrets, _ := b.Needs(value, Scope{Inputs: inputs})
	return secrets
}

// Needs is Secrets for a deployment. It also reads the labels and capabilities
// that value uses, and tells of each that fails.
func (b *Blueprint) Needs(value any, scope Scope) (secrets []string, unmet []error) {
	e := evaluator{blueprint: b, scope: scope, rehearsal: &rehearsal{tolerant: true}}
	// The only error left is the size limit, which Evaluate reports.
	_, _ = e.evaluate(value, anyNode)
	slices.Sort(e.rehearsal.secrets)
	return slices.Compact(e.rehearsal.secrets), e.rehearsal.unmet
}

// evaluateEarly evaluates what is stored when a deployment is made, before it has instances.
func (b *Blueprint) evaluateEarly(written any, scope Scope) (any, error) {
	e := evaluator{blueprint: b, scope: scope, rehearsal: &rehearsal{}}
	if read := scope.Capability; read != nil {
		e.scope.Capability = func(deploymentID, name string) (any, error) {
			if scope.SecretCapability != nil && scope.SecretCapability(deploymentID, name) {
				return unknown{}, nil
			}
			return read(deploymentID, name)
		}
	}
	value, err := e.evaluate(written, scope.Self)
	if err == nil && holdsUnknown(value) {
		return nil, errors.New("the value is stored before the install, so it cannot come from a secret or an attribute")
	}
	return value, err
}

func holdsUnknown(value any) bool {
	switch typed := value.(type) {
	case unknown:
		return true
	case []any:
		return slices.ContainsFunc(typed, holdsUnknown)
	case *ordered.Map:
		for _, entry := range typed.All() {
			if holdsUnknown(entry) {
				return true
			}
		}
	}
	return false
}

// expression is a value in a file that may hold functions.
type expression struct {
	item *dsltype.Item
	self string
}

func (l *loader) addExpressions(values *dsltype.Item, self string) {
	for _, item := range values.Entries() {
		l.expressions = append(l.expressions, expression{item: item, self: self})
	}
}

// checkFunctions rehearses every call where it is written, with no inputs.
func (l *loader) checkFunctions() {
	e := l.blueprint.rehearse(l.blueprint.unknownInputs())
	for _, expression := range l.expressions {
		e.checkCalls(expression.item, expression.self, "", &l.problems)
		l.warnOfMisspeltCalls(expression.item)
	}
}

// warnOfMisspeltCalls only warns: to Cloudify, a map with any other key is data.
func (l *loader) warnOfMisspeltCalls(item *dsltype.Item) {
	for key, entry := range item.Entries() {
		if hint := dsltype.SuggestFunction(key); hint != "" && item.Map().Len() == 1 {
			l.warnings.Add(entry, "%s is no function, and is taken as data%s", key, hint)
		}
		l.warnOfMisspeltCalls(entry)
	}
	for _, element := range item.Elements() {
		l.warnOfMisspeltCalls(element)
	}
}

// checkCalls reports the innermost calls that fail, and returns whether all passed.
func (e *evaluator) checkCalls(item *dsltype.Item, self, prefix string, problems *dsltype.Problems) bool {
	passed := e.spent <= maxEvaluated
	for _, entry := range item.Entries() {
		passed = e.checkCalls(entry, self, prefix, problems) && passed
	}
	for _, element := range item.Elements() {
		passed = e.checkCalls(element, self, prefix, problems) && passed
	}
	if _, _, isFunction := dsltype.Function(item.Value); !isFunction || !passed {
		return passed
	}
	_, err := e.evaluate(item.Value, self)
	if errors.Is(err, errManager) {
		problems.Refuse(item, "%s%v", prefix, err)
	} else if err != nil {
		problems.Add(item, "%s%v", prefix, err)
	}
	return err == nil
}

// checkWithInputs rehearses again once the inputs are known, and applies their constraints.
func (b *Blueprint) checkWithInputs(inputs *ordered.Map, problems *dsltype.Problems) {
	e, nowhere := b.rehearse(inputs), &dsltype.Item{}
	for _, input := range b.Inputs {
		value, err := e.evaluate(inputs.Get(input.Name), anyNode)
		if err != nil {
			problems.Add(nowhere, "input %q: %v", input.Name, err)
		}
		if err != nil || value == nil || holdsUnknown(value) {
			continue
		}
		input.checkConstraints(value, e, problems)
	}
	if len(*problems) > 0 {
		return
	}
	for _, node := range b.Nodes {
		e.checkCalls(nowhere.With(node.Properties), node.ID, "node "+node.ID+": ", problems)
		for _, name := range slices.Sorted(maps.Keys(node.Operations)) {
			e.checkCalls(nowhere.With(node.Operations[name].Inputs), node.ID, "node "+node.ID+": ", problems)
		}
	}
	for _, output := range slices.Concat(b.Outputs, b.Capabilities) {
		e.checkCalls(nowhere.With(output.Value), "", "output "+output.Name+": ", problems)
	}
}
