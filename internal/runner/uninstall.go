package runner

import (
	"context"
	"errors"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// Uninstall deletes what a deployment installed, dependants first, and then its
// state. With forget, objects of a cluster that has been replaced are given up.
func (r *Runner) Uninstall(ctx context.Context, request Request, forget bool) (_ *Result, err error) {
	d, unlock, err := r.openLocked(ctx, request, WorkflowUninstall)
	if err != nil {
		return nil, err
	}
	defer unlock()
	d.fallBack(request)
	plans, err := d.planUninstall(forget)
	if err != nil {
		return nil, err
	}
	run := r.begin(d, WorkflowUninstall)
	defer run.keepJournal(ctx)(&err)
	wanted := func(subject *instance) bool { return installed(subject.snapshot()) }
	result, err := run.walk(ctx, d.removalOrder(), wanted, func(subject *instance) error {
		return run.remove(ctx, subject, plans[subject.position])
	})
	if err != nil {
		return nil, err
	}
	return result, r.Store.Remove(context.WithoutCancel(ctx), d.ID)
}

func (d *deployment) planUninstall(forget bool) ([][]step, error) {
	problems := []error{d.refuseStrays()}
	plans := make([][]step, len(d.instances))
	needed := map[*deployment][]any{}
	for i, subject := range d.instances {
		if !installed(subject.snapshot()) || subject.isIdleMaster() {
			continue
		}
		steps, err := stepsOf(subject.node, uninstallSequence)
		for at := range steps {
			if forget && steps[at].method == protocol.MethodDelete {
				steps[at].parameters = map[string]any{"forget": true}
			}
		}
		plans[i], problems = steps, append(problems, err)
		needed[subject.home] = append(needed[subject.home], subject.home.neededValues(subject.node, steps)...)
	}
	for _, home := range append([]*deployment{d}, d.former...) {
		problems = append(problems, home.requireSecrets(needed[home]))
	}
	return plans, errors.Join(problems...)
}

func (i *instance) blank() bool { return i.attributes().RuntimeProperties.Len() == 0 }

// remove uninstalls one instance. The plugin checkpoints before its first
// write, so an install that recorded nothing has made nothing; the fault that
// stopped it, a broken template say, must not then block uninstall for ever.
func (e *execution) remove(ctx context.Context, subject *instance, steps []step) error {
	neverWrote := subject.snapshot().State == store.Creating && subject.blank()
	during := store.Deleting
	if neverWrote {
		during = store.Creating // So that a later run can still tell.
	}
	err := e.transition(ctx, subject, during, steps, store.Deleted)
	if err == nil || ctx.Err() != nil || !neverWrote || !subject.blank() {
		return err
	}
	e.report(subject, EventWarning, "its install wrote nothing, so this does not stop the uninstall: "+err.Error())
	return e.saveState(ctx, subject, store.Deleted)
}
