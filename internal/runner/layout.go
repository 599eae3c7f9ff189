package runner

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

// reviseDeployment is newDeployment for a command that may change the blueprint
// or its inputs: it first fixes the labels and the numbers of instances.
func reviseDeployment(keeper store.Store, record *store.Deployment, saved []store.Instance, request Request) (*deployment, error) {
	given := blueprint.Labels{}
	maps.Copy(given, record.GivenLabels)
	maps.Copy(given, request.Labels)
	draft := &deployment{Deployment: new(*record), store: keeper, secrets: secretsOf(request)}
	draft.Labels = given
	inputsErr := draft.resolveInputs(request.Inputs) // Alone, it is left to planInstall, which names the missing secrets too.
	labels, labelsErr := record.Blueprint.ResolveLabels(draft.scope(nil))
	draft.Labels = labels
	scaled, scaleErr := record.Blueprint.Scaled(draft.scope(nil))
	if labelsErr != nil || scaleErr != nil {
		if inputsErr != nil {
			return nil, errors.Join(inputsErr, draft.requireNodeSecrets())
		}
		return nil, errors.Join(labelsErr, scaleErr)
	}
	record.Blueprint, record.Labels, record.GivenLabels = scaled, labels, given
	d, err := newDeployment(keeper, record, saved, request)
	if err != nil || inputsErr != nil {
		return d, err
	}
	d.resolved = draft.resolved
	return d, d.refuseAmbiguity()
}

// requireNodeSecrets names the missing secrets of a deployment that cannot be laid out.
func (d *deployment) requireNodeSecrets() error {
	var names []string
	for _, node := range d.Blueprint.Nodes {
		names = append(names, d.Blueprint.Secrets(node.Properties, d.resolved)...)
	}
	if missing := d.secrets.missing(names); len(missing) > 0 {
		return missingSecrets(missing)
	}
	return nil
}

// layOut makes the blueprint's instances, and gives them their saved records.
func (d *deployment) layOut(saved []store.Instance) error {
	places, err := d.Blueprint.Places()
	if err != nil {
		return err
	}
	byID := map[string]*instance{}
	for _, node := range d.Blueprint.Nodes {
		for _, place := range places[node.ID] {
			id := instanceID(d.ID, node.ID, place.Key())
			if byID[id] != nil {
				return fmt.Errorf("two instances get the id %q; rename the node or the deployment", id)
			}
			fresh := &instance{id: id, node: node, position: len(d.instances), home: d, memory: &memory{}}
			byID[id], d.places[id] = fresh, place
			d.instances = append(d.instances, fresh)
			d.byNode[node.ID] = append(d.byNode[node.ID], fresh)
		}
	}
	for _, record := range saved {
		if known := byID[record.ID]; known == nil {
			d.strays = append(d.strays, record)
		} else if err := known.set(record); err != nil {
			return err
		}
	}
	for _, instances := range d.byNode {
		numberUnsaved(instances)
	}
	return nil
}

// numberUnsaved gives a node's new instances the lowest free indexes. The
// others keep theirs, since the names of objects are made from them.
func numberUnsaved(instances []*instance) {
	taken, next := map[int]bool{}, 0
	for _, one := range instances {
		if one.record.ID != "" {
			taken[one.record.Index] = true
		}
	}
	for _, one := range instances {
		if one.record.ID != "" {
			continue
		}
		for taken[next] {
			next++
		}
		taken[next] = true
		one.record = store.Instance{ID: one.id, NodeID: one.node.ID, Index: next, State: store.Uninitialized, RuntimeProperties: json.RawMessage("{}")}
	}
}

// instanceID must never change: objects are marked with a hash of it, and that
// is how a deployment whose state was lost finds them again.
func instanceID(deploymentID, nodeID, place string) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789"
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", deploymentID, nodeID, place))
	suffix := sum[:6]
	for i, value := range suffix {
		suffix[i] = alphabet[int(value)%len(alphabet)]
	}
	return nodeID + "_" + string(suffix)
}

// targets returns the instances to which one of source's relationships leads.
func (d *deployment) targets(source *instance, link blueprint.Relationship) []*instance {
	return slices.DeleteFunc(slices.Clone(d.byNode[link.Target]), func(target *instance) bool {
		return !link.Joins(d.places[source.id], d.places[target.id])
	})
}

// refuseAmbiguity finds, before anything is written, each get_attribute that means no one instance.
func (d *deployment) refuseAmbiguity() error {
	if !slices.ContainsFunc(d.Blueprint.Nodes, func(node *blueprint.Node) bool { return len(d.byNode[node.ID]) != 1 }) {
		return nil
	}
	var problems []error
	try := func(self *instance, what string, value any) {
		if _, err := d.Blueprint.Evaluate(value, d.scope(self)); errors.Is(err, blueprint.ErrNoOneInstance) {
			problems = append(problems, fmt.Errorf("%s: %w", what, err))
		}
	}
	for _, node := range d.Blueprint.Nodes {
		if len(d.byNode[node.ID]) == 0 {
			continue
		}
		sources := []*ordered.Map{node.Properties}
		steps, _ := stepsOf(node, slices.Concat(installSequence, uninstallSequence)) // planInstall reports what cannot run.
		for _, operation := range steps {
			sources = append(sources, operation.Inputs)
		}
		for _, values := range sources {
			for key, value := range values.All() {
				try(d.byNode[node.ID][0], fmt.Sprintf("%s of node %q", key, node.ID), value) // Its instances are alike in this.
			}
		}
	}
	for _, output := range d.Blueprint.Outputs {
		try(nil, fmt.Sprintf("output %q", output.Name), output.Value)
	}
	return errors.Join(problems...)
}
