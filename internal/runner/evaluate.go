package runner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// scope is what the functions of self see. Outputs have no self.
func (d *deployment) scope(self *instance) blueprint.Scope {
	scope := blueprint.Scope{
		Inputs:       d.resolved,
		DeploymentID: d.ID,
		Secret: func(name string) (string, bool) {
			value, given := d.secrets[name]
			return value, given
		},
		Instances: func(nodeID string) []blueprint.Instance {
			var all []blueprint.Instance
			for _, instance := range d.byNode[nodeID] {
				all = append(all, instance.attributes())
			}
			return all
		},
	}
	if self != nil {
		scope.Self, scope.SelfInstance = self.node.ID, self.id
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

func (d *deployment) describe(subject *instance, needed func(key string) bool) (protocol.Target, error) {
	properties, err := d.evaluate(subject, subject.node.Properties, needed)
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
	self, err := d.describe(subject, operation.needs)
	if err != nil {
		return protocol.Params{}, err
	}
	params := protocol.Params{DeploymentID: d.ID, BlueprintDir: d.Blueprint.Dir, Node: self.Node, Instance: self.Instance}
	for _, relationship := range subject.node.Relationships {
		for _, other := range d.byNode[relationship.Target] {
			target, err := d.describe(other, connects)
			if err != nil {
				return protocol.Params{}, err
			}
			params.Relationships = append(params.Relationships,
				protocol.Relationship{Type: relationship.Type, TypeHierarchy: relationship.TypeHierarchy, Target: target})
		}
	}
	params.Inputs, err = d.operationInputs(subject, operation)
	return params, err
}

func (d *deployment) operationInputs(subject *instance, operation step) (json.RawMessage, error) {
	inputs, err := d.evaluate(subject, operation.Inputs, operation.needs)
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
		collect(node.Properties, operation.needs)
		collect(operation.Inputs, operation.needs)
		for _, relationship := range node.Relationships {
			for _, target := range d.byNode[relationship.Target] {
				collect(target.node.Properties, connects)
			}
		}
	}
	return values
}

// requireSecrets names every secret that values need and that was not given.
func (d *deployment) requireSecrets(values []any) error {
	var names []string
	for _, value := range values { // One by one, since an evaluation's size is limited.
		names = append(names, d.Blueprint.Secrets(value, d.resolved)...)
	}
	slices.Sort(names)
	missing := slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, given := d.secrets[name]
		return given
	})
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("missing secrets: %s; secrets are never stored, so give them with --secret NAME=VALUE or --secrets-file FILE",
		strings.Join(missing, ", "))
}

func (d *deployment) outputValues() []any {
	var values []any
	for _, output := range d.Blueprint.Outputs {
		values = append(values, output.Value)
	}
	return values
}

func (d *deployment) outputs() (*ordered.Map, error) {
	outputs := ordered.NewMap()
	for _, output := range d.Blueprint.Outputs {
		value, err := d.Blueprint.Evaluate(output.Value, d.scope(nil))
		if err != nil {
			return nil, fmt.Errorf("output %q: %w", output.Name, err)
		}
		outputs.Set(output.Name, value)
	}
	return outputs, nil
}
