package apply

import (
	"context"
	"slices"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/ready"
)

// awaitGone waits for the steps' Live objects to disappear, and calls gone for each that does.
func (e *Engine) awaitGone(ctx context.Context, steps []*Step, gone func(*Step)) error {
	if len(steps) == 0 {
		return nil
	}
	targets := targetsOf(steps)
	for i := range targets {
		// What we read before the delete says nothing of now.
		targets[i].Object = nil
	}
	statuses, err := ready.WaitGone(ctx, e.Client, targets, ready.Options{
		Until:       e.Until,
		Concurrency: e.Concurrency,
		Progress: func(done int, statuses []ready.Status, message string) {
			e.Report.Progress("wait", done, len(statuses), message, StandingsOf(statuses, "deleted")...)
		},
	})
	for i, status := range statuses {
		if status.State == ready.Ready {
			steps[i].Live = nil
			gone(steps[i])
		}
	}
	if err != nil {
		return err
	}
	return Verdict(statuses)
}

// awaitKinds waits until the CRDs among steps are established and their kinds are listed.
func (e *Engine) awaitKinds(ctx context.Context, steps []*Step) error {
	crds := slices.DeleteFunc(slices.Clone(steps), func(step *Step) bool { return !isCRD(step.Ref) || step.Live == nil })
	if len(crds) == 0 {
		return nil
	}
	until := time.Now().Add(moment)
	if e.Until.After(until) {
		until = e.Until
	}
	statuses, err := ready.Wait(ctx, e.Client, targetsOf(crds), ready.Options{Until: until, Concurrency: e.Concurrency})
	if err != nil {
		return err
	}
	for i, status := range statuses {
		if status.Object != nil {
			crds[i].Live = status.Object
		}
	}
	if err := Verdict(statuses); err != nil {
		return err
	}
	return e.awaitListing(ctx, crds)
}

// awaitListing covers the instant between Established and the kind's appearance in discovery.
func (e *Engine) awaitListing(ctx context.Context, crds []*Step) error {
	until := time.Now().Add(moment)
	e.Client.ForgetResources()
	for _, crd := range crds {
		for time.Now().Before(until) {
			if _, found, err := e.kindOf(ctx, crd.Live); found || err != nil {
				break
			}
			if err := kube.Sleep(ctx, firstPause); err != nil {
				return err
			}
			e.Client.ForgetResources()
		}
	}
	return ctx.Err()
}

func (e *Engine) kindOf(ctx context.Context, crd *kube.Object) (kube.Resource, bool, error) {
	group, _ := mapAt(crd.Object, field.Keys("spec"))["group"].(string)
	kind, _ := mapAt(crd.Object, field.Keys("spec", "names"))["kind"].(string)
	return e.Client.FindKind(ctx, group, kind)
}

func targetsOf(steps []*Step) []ready.Target {
	targets := make([]ready.Target, len(steps))
	for i, step := range steps {
		targets[i] = ready.Target{Ref: step.Ref, UID: step.Live.GetUID(), Object: step.Live}
	}
	return targets
}

// Verdict turns the end of a wait into an error: none if all are ready, a
// *Pending if more time may help.
func Verdict(statuses []ready.Status) error {
	has := func(state ready.State) bool {
		return slices.ContainsFunc(statuses, func(status ready.Status) bool { return status.State == state })
	}
	switch {
	case has(ready.Failed):
		return fault.Permanent(fault.ResourceFailed, "%s", ready.Summary(statuses))
	case has(ready.Missing):
		return fault.Transient(fault.NotFound, "%s", ready.Summary(statuses))
	case has(ready.Waiting):
		return &Pending{ready.Summary(statuses)}
	}
	return nil
}
