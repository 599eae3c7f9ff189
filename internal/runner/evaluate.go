package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// maxUnmet bounds the unreadable labels and capabilities that one error lists.
const maxUnmet = 20

// scope is what the functions of self see. Outputs have no self.
func (d *deployment) scope(self *instance) blueprint.Scope {
	scope := blueprint.Scope{
		Inputs:       d.resolved,
		DeploymentID: d.ID,
		Secret:       d.secrets.lookup,
		MadeOfSecret: d.secrets.madeOf,
		Labels:       d.Labels,
		Capability: func(deploymentID, name string) (any, error) {
			read := d.capability(deploymentID, name)
			return read.value, read.err
		},
		SecretCapability: func(deploymentID, name string) bool { return d.capability(deploymentID, name).secret },
		Instances: func(nodeID string) []blueprint.Instance {
			var all []blueprint.Instance
			for _, instance := range d.byNode[nodeID] {
				seen := instance.attributes()
				seen.Place = d.places[instance.id]
				all = append(all, seen)
			}
			return all
		},
	}
	if self != nil {
		scope.Self, scope.SelfInstance, scope.SelfPlace = self.node.ID, self.id, d.places[self.id]
	}
	return scope
}

// evaluate leaves out the entries that cannot be evaluated and are not needed.
func (d *deployment) evaluate(self *instance, values *ordered.Map, needed func(key string) bool) (*ordered.Map, error) {
	evaluated, scope := ordered.NewMap(), d.scope(self)
	for key, value := range values.All() {
		result, err := d.Blueprint.Evaluate(value, scope)
		if err == nil {
			evaluated.Set(key, result)
		} else if needed(key) {
			return nil, fmt.Errorf("%s of node %q: %w", key, self.node.ID, err)
		}
	}
	return evaluated, nil
}

func (d *deployment) describe(subject *instance, written *ordered.Map, needed func(key string) bool) (protocol.Target, error) {
	properties, err := d.evaluate(subject, written, needed)
	if err != nil {
		return protocol.Target{}, err
	}
	node := protocol.Node{ID: subject.node.ID, Type: subject.node.Type, TypeHierarchy: subject.node.TypeHierarchy}
	node.Properties, err = ordered.Encode(properties)
	return protocol.Target{
		Node:     node,
		Instance: protocol.Instance{ID: subject.id, RuntimeProperties: subject.snapshot().RuntimeProperties},
	}, err
}

// params evaluates all that one call needs, on the state as it is now.
func (d *deployment) params(subject *instance, operation step) (protocol.Params, error) {
	self, err := d.describe(subject, d.within(operation, withoutChartValues(operation, subject.node.Properties)), operation.needs)
	if err != nil {
		return protocol.Params{}, err
	}
	params := protocol.Params{DeploymentID: d.ID, BlueprintDir: d.Blueprint.Dir, Node: self.Node, Instance: self.Instance}
	for _, relationship := range subject.node.Relationships {
		for _, other := range d.targets(subject, relationship) {
			target, err := d.describe(other, other.node.Properties, connects)
			if err != nil {
				return protocol.Params{}, err
			}
			params.Relationships = append(params.Relationships,
				protocol.Relationship{Type: relationship.Type, TypeHierarchy: relationship.TypeHierarchy, Target: target})
		}
	}
	if params.Relationships, err = d.withChartSources(params.Relationships, d.chartSources(subject.node, operation)); err != nil {
		return protocol.Params{}, err
	}
	params.Inputs, err = d.operationInputs(subject, operation)
	return params, err
}

func (d *deployment) operationInputs(subject *instance, operation step) (json.RawMessage, error) {
	inputs, err := d.evaluate(subject, d.within(operation, operation.Inputs), operation.needs)
	if err != nil {
		return nil, err
	}
	for name, value := range operation.parameters {
		inputs.Set(name, value)
	}
	return ordered.Encode(inputs)
}

// neededValues lists, unevaluated, what params cannot leave out.
func (d *deployment) neededValues(node *blueprint.Node, steps []step) []any {
	var values []any
	collect := func(from *ordered.Map, needed func(string) bool) {
		for key, value := range from.All() {
			if needed(key) {
				values = append(values, value)
			}
		}
	}
	for _, operation := range steps {
		collect(d.within(operation, node.Properties), operation.needs)
		collect(d.within(operation, operation.Inputs), operation.needs)
		for _, source := range d.chartSources(node, operation) {
			collect(sourceSettings(source.node), operation.needs)
		}
		for _, relationship := range node.Relationships {
			if targets := d.byNode[relationship.Target]; len(targets) > 0 {
				collect(targets[0].node.Properties, connects)
			}
		}
	}
	return values
}

// requireSecrets names every secret that values need and that was not given,
// and every label and capability that cannot be read.
func (d *deployment) requireSecrets(values []any) error {
	var names []string
	var problems []error
	told := map[string]bool{}
	for _, value := range values { // One by one, since an evaluation's size is limited.
		secrets, unmet := d.Blueprint.Needs(value, d.scope(nil))
		names = append(names, secrets...)
		for _, problem := range unmet {
			if !told[problem.Error()] && len(problems) < maxUnmet {
				told[problem.Error()], problems = true, append(problems, problem)
			}
		}
	}
	if missing := d.secrets.missing(names); len(missing) > 0 {
		problems = append(problems, missingSecrets(missing))
	}
	return errors.Join(problems...)
}

// missing returns, sorted, those of names that were not given.
func (s secrets) missing(names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		_, given := s.lookup(name)
		return given
	})
}

func (d *deployment) outputValues() []any { return valuesOf(d.Blueprint.Outputs) }

func valuesOf(outputs []blueprint.Output) []any {
	var values []any
	for _, output := range outputs {
		values = append(values, output.Value)
	}
	return values
}

func (d *deployment) outputs() (*ordered.Map, error) {
	return d.evaluateAll("output", d.Blueprint.Outputs)
}

func (d *deployment) evaluateAll(kind string, outputs []blueprint.Output) (*ordered.Map, error) {
	values := ordered.NewMap()
	for _, output := range outputs {
		value, err := d.Blueprint.Evaluate(output.Value, d.scope(nil))
		if err != nil {
			return nil, fmt.Errorf("%s %q: %w", kind, output.Name, err)
		}
		values.Set(output.Name, value)
	}
	return values, nil
}
