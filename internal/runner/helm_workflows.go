package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// The Helm plugin's workflows.
const (
	WorkflowUpgradeRelease     = "upgrade_release"
	WorkflowUpdateRepositories = "update_repositories"
)

// helmWorkflow is an update of the instances of one type.
type helmWorkflow struct {
	name, operation, nodeType string
	fits                      func(*blueprint.Node) bool
	// several lets it take all such instances when none is named.
	several bool
}

// UpgradeRelease upgrades the named Release, or the only one if name is empty.
// inputs may hold chart, flags, set_values and values_file.
func (r *Runner) UpgradeRelease(ctx context.Context, request Request, name string, inputs map[string]any) (*Result, error) {
	workflow := helmWorkflow{name: WorkflowUpgradeRelease, operation: "helm.upgrade_release", nodeType: "Release", fits: (*blueprint.Node).IsRelease}
	return r.runHelm(ctx, request, workflow, name, inputs)
}

// UpdateRepositories reads the index of the named Repo again, or of each if name is empty.
// inputs may hold flags.
func (r *Runner) UpdateRepositories(ctx context.Context, request Request, name string, inputs map[string]any) (*Result, error) {
	workflow := helmWorkflow{name: WorkflowUpdateRepositories, operation: "helm.update_repo", nodeType: "Repo", fits: (*blueprint.Node).IsRepo, several: true}
	return r.runHelm(ctx, request, workflow, name, inputs)
}

func (r *Runner) runHelm(ctx context.Context, request Request, workflow helmWorkflow, name string, inputs map[string]any) (_ *Result, err error) {
	d, unlock, err := r.openLocked(ctx, request, workflow.name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	subjects, err := workflow.subjects(d, name)
	if err != nil {
		return nil, err
	}
	steps := map[*instance]step{}
	for _, subject := range subjects {
		if steps[subject], err = workflow.step(d, subject, inputs); err != nil {
			return nil, err
		}
	}
	run := r.begin(d, workflow.name)
	defer run.keepJournal(ctx)(&err)
	return run.walk(ctx, make(graph, len(d.instances)), func(subject *instance) bool { return slices.Contains(subjects, subject) },
		func(subject *instance) error { return run.perform(ctx, subject, steps[subject]) })
}

func (w helmWorkflow) subjects(d *deployment, name string) ([]*instance, error) {
	if name != "" {
		subject, err := d.find(name)
		if err == nil && !w.fits(subject.node) {
			err = fmt.Errorf("node %q is a %s; %s takes a cloudify.nodes.helm.%s", subject.node.ID, subject.node.Type, w.name, w.nodeType)
		}
		return []*instance{subject}, err
	}
	all := slices.DeleteFunc(slices.Clone(d.instances), func(subject *instance) bool { return subject.retired || !w.fits(subject.node) })
	switch {
	case len(all) == 0:
		return nil, fmt.Errorf("deployment %q has no cloudify.nodes.helm.%s", d.ID, w.nodeType)
	case len(all) > 1 && !w.several:
		return nil, fmt.Errorf("deployment %q has several %ss; pass -p node_instance_id= with one of %s", d.ID, w.nodeType, listIDs(all))
	}
	return all, nil
}

func (w helmWorkflow) step(d *deployment, subject *instance, inputs map[string]any) (step, error) {
	if subject.retired {
		return step{}, fmt.Errorf("instance %s is being removed by an unfinished update; run update again", subject.id)
	}
	if state := subject.snapshot().State; state != store.Started && state != store.Creating {
		return step{}, fmt.Errorf("instance %s is %s; install it first", subject.id, state)
	}
	mapped, isMapped := subject.node.Operations[w.operation]
	if !isMapped {
		return step{}, fmt.Errorf("node %q has switched off its operation %s", subject.node.ID, w.operation)
	}
	operation := step{Operation: mapped}.as(protocol.MethodUpdate, inputs)
	operation.name = w.name

	// The install's flags may say where the release is, or hold a login.
	written := installFlags(subject.node)
	given, isList := inputs[helmFlags].([]any)
	if inputs[helmFlags] == nil {
		written = append(written, mapped.Inputs.Get(helmFlags))
	} else if !isList {
		return step{}, fmt.Errorf("the parameter %s must be a list of {name, value}", helmFlags)
	}
	if err := d.requireSecrets(append(d.neededValues(subject.node, []step{operation}), written...)); err != nil {
		return step{}, err
	}
	flags, err := d.evaluateFlags(subject, written)
	operation.parameters[helmFlags] = append(flags, given...)
	return operation, err
}
