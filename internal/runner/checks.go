package runner

import (
	"context"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// Status is the readiness of a deployment's objects.
type Status struct {
	DeploymentID string         `json:"deployment_id"`
	Healthy      bool           `json:"healthy"`
	Objects      []ObjectStatus `json:"objects"`
}

// ObjectStatus is the readiness of one object. One with no kind stands for its whole instance.
type ObjectStatus struct {
	NodeID     string `json:"node_id"`
	InstanceID string `json:"node_instance_id"`
	protocol.ObjectStatus
}

// present reports whether an instance is meant to be in the cluster, and has begun to be.
func present(subject *instance) bool {
	state := subject.snapshot().State
	return !subject.retired && (state == store.Started || state == store.Creating)
}

func (d *deployment) requireSecretsFor(method string) error {
	var needed []any
	for _, subject := range d.instances {
		if present(subject) {
			needed = append(needed, d.neededValues(subject.node, definitions(subject.node, method))...)
		}
	}
	return d.requireSecrets(needed)
}

// inspect begins a workflow that only looks, and so takes no lock.
func (r *Runner) inspect(ctx context.Context, request Request, method string) (*execution, error) {
	d, err := r.open(ctx, request)
	if err != nil {
		return nil, err
	}
	return r.begin(d, method), d.requireSecretsFor(method)
}

// Status tells whether every object is ready now. It writes nothing.
func (r *Runner) Status(ctx context.Context, request Request) (*Status, error) {
	run, err := r.inspect(ctx, request, protocol.MethodCheckStatus)
	if err != nil {
		return nil, err
	}
	rows := make([][]ObjectStatus, len(run.instances))
	err = run.survey(ctx, func(subject *instance) error {
		add := func(status protocol.ObjectStatus) {
			rows[subject.position] = append(rows[subject.position], ObjectStatus{subject.node.ID, subject.id, status})
		}
		if subject.retired {
			add(protocol.ObjectStatus{Message: "an unfinished update is removing the node"})
		} else if state := subject.snapshot().State; state != store.Started {
			add(protocol.ObjectStatus{Message: "the node is " + string(state)})
		}
		if !present(subject) || subject.blank() {
			return nil
		}
		for _, operation := range definitions(subject.node, protocol.MethodCheckStatus) {
			heard, err := run.ask(ctx, subject, operation)
			if err != nil {
				return err
			}
			for _, object := range heard.Objects {
				if !slices.ContainsFunc(rows[subject.position], func(row ObjectStatus) bool { return row.Object == object.Object }) {
					add(object)
				}
			}
		}
		return nil
	})
	objects := append([]ObjectStatus{}, slices.Concat(rows...)...)
	healthy := !slices.ContainsFunc(objects, func(object ObjectStatus) bool { return !object.Ready })
	return &Status{DeploymentID: run.ID, Healthy: healthy, Objects: objects}, err
}

// Drift compares the cluster with the stored blueprint. It writes nothing.
func (r *Runner) Drift(ctx context.Context, request Request) (*Plan, error) {
	run, err := r.inspect(ctx, request, protocol.MethodCheckDrift)
	if err != nil {
		return nil, err
	}
	forecasts, drifted := make([]forecast, len(run.instances)), make([]bool, len(run.instances))
	err = run.survey(ctx, func(subject *instance) error {
		own := &forecasts[subject.position]
		if own.NodePlan = nodePlanOf(subject); !present(subject) {
			drifted[subject.position] = true
			own.Warnings = []string{"an install, update or uninstall has not finished with this node"}
			return nil
		}
		steps := definitions(subject.node, protocol.MethodCheckDrift)
		for _, operation := range steps {
			heard, err := run.ask(ctx, subject, operation)
			if err != nil {
				return err
			}
			found := heard.Drift != nil && *heard.Drift
			if len(steps) > 1 { // Each would prune the others' objects.
				heard.Changes = slices.DeleteFunc(heard.Changes, func(change protocol.Change) bool { return change.Pruned })
				found = slices.ContainsFunc(heard.Changes, func(change protocol.Change) bool { return Change{Change: change}.Writes() })
			}
			own.note(heard)
			drifted[subject.position] = drifted[subject.position] || found
		}
		return nil
	})
	plan := assemble(run.ID, forecasts)
	plan.Drift = new(slices.Contains(drifted, true))
	return plan, err
}

// Heal recreates what is missing and restores what was changed, in dependency order. It never prunes.
func (r *Runner) Heal(ctx context.Context, request Request) (_ *Result, err error) {
	d, unlock, err := r.openLocked(ctx, request, WorkflowHeal)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := d.requireSecretsFor(protocol.MethodHeal); err != nil {
		return nil, err
	}
	run := r.begin(d, WorkflowHeal)
	defer run.keepJournal(ctx)(&err)
	for _, subject := range d.instances {
		if !present(subject) {
			run.report(subject, EventWarning, "not healed: an install, update or uninstall has not finished with it")
		}
	}
	return run.walk(ctx, d.dependencies(), present, func(subject *instance) error {
		for _, operation := range definitions(subject.node, protocol.MethodHeal) {
			if err := run.perform(ctx, subject, operation); err != nil {
				return err
			}
		}
		return nil
	})
}
