package runner

import (
	"context"
	"fmt"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// UpdateResourceDefinition merges changes into the definition of one instance,
// named by its id or, if it is its node's only one, by the node's. The plugin
// parses changes.
func (r *Runner) UpdateResourceDefinition(ctx context.Context, request Request, name, changes string) (_ *Result, err error) {
	d, unlock, err := r.openLocked(ctx, request, WorkflowUpdateResourceDefinition)
	if err != nil {
		return nil, err
	}
	defer unlock()
	subject, err := d.find(name)
	if err != nil {
		return nil, err
	}
	if state := subject.snapshot().State; state != store.Started && state != store.Creating {
		return nil, fmt.Errorf("instance %s is %s; install it first", subject.id, state)
	}
	if subject.retired {
		return nil, fmt.Errorf("instance %s is being removed by an unfinished update; run update again", subject.id)
	}
	operation, err := updateStep(subject, changes)
	if err != nil {
		return nil, err
	}
	if err := d.requireSecrets(d.neededValues(subject.node, []step{operation})); err != nil {
		return nil, err
	}
	run := r.begin(d, WorkflowUpdateResourceDefinition)
	defer run.keepJournal(ctx)(&err)
	return run.walk(ctx, make(graph, len(d.instances)), func(other *instance) bool { return other == subject },
		func(*instance) error { return run.perform(ctx, subject, operation) })
}

func updateStep(subject *instance, changes string) (step, error) {
	update, mapped := subject.node.Operations[interfacePrefix+"lifecycle.update"]
	create, creates := subject.node.Operations[interfacePrefix+"lifecycle.create"]
	if !mapped && !creates {
		return step{}, fmt.Errorf("node %q, a %s, has no resource definition", subject.node.ID, subject.node.Type)
	}
	// A definition or file that was an input of create is the one to change.
	inputs := ordered.NewMap()
	for _, source := range []*ordered.Map{create.Inputs, update.Inputs} {
		for key, value := range source.All() {
			inputs.Set(key, value)
		}
	}
	update.Inputs = inputs
	return step{
		Operation: update, name: WorkflowUpdateResourceDefinition, method: protocol.MethodUpdateResourceDefinition,
		parameters: map[string]any{"resource_definition_changes": changes},
	}, nil
}

func (d *deployment) find(name string) (*instance, error) {
	for _, candidate := range d.instances {
		if candidate.id == name {
			return candidate, nil
		}
	}
	switch ofNode := d.byNode[name]; len(ofNode) {
	case 0:
		return nil, fmt.Errorf("deployment %q has no instance %q; it has %s", d.ID, name, listIDs(d.instances))
	case 1:
		return ofNode[0], nil
	default:
		return nil, fmt.Errorf("node %q has several instances; name one of %s", name, listIDs(ofNode))
	}
}

func listIDs(instances []*instance) string {
	ids := make([]string, len(instances))
	for i, instance := range instances {
		ids[i] = instance.id
	}
	return abridge(ids)
}
