package release

import (
	"context"
	"errors"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ready"
)

// Targets lists what a release's readiness depends on.
func (r *Release) Targets(steps []*apply.Step) []ready.Target {
	var targets []ready.Target
	for _, step := range steps {
		target := ready.Target{Ref: step.Ref, MayVanish: expires(step)}
		target.RulesOnly = step.Ref.Is("batch", "Job") && !r.Settings.WaitForJobs
		targets = append(targets, target)
	}
	return targets
}

// resumeClock counts the time that earlier runs have waited, or runs shorter than
// the timeout would never reach it. Each gets a tenth, in case the cause was just mended.
func (r *Release) resumeClock(pending *Revision) {
	timeout := r.Settings.Timeout
	r.stalledAt = pending.Touched.Add(timeout)
	if least := r.Deadline.Add(timeout/10 - timeout); least.After(r.stalledAt) {
		r.stalledAt = least
	}
}

func (r *Release) deadline() time.Time {
	if !r.stalledAt.IsZero() && r.stalledAt.Before(r.Deadline) {
		return r.stalledAt
	}
	return r.Deadline
}

func (r *Release) options(settled string) ready.Options {
	until := r.Until
	if r.deadline().Before(until) {
		until = r.deadline()
	}
	return ready.Options{Until: until, Concurrency: concurrency, Progress: func(done int, statuses []ready.Status, message string) {
		r.Report.Progress("wait", done, len(statuses), message, apply.StandingsOf(statuses, settled)...)
	}}
}

func (r *Release) verdict(statuses []ready.Status, err error) error {
	if err == nil {
		err = apply.Verdict(statuses)
	}
	if isWaiting(err) && !time.Now().Before(r.deadline()) {
		return fault.Permanent(fault.WaitTimeout, "gave up after the timeout of %s: %v", r.Settings.Timeout, err)
	}
	return err
}

func (r *Release) awaitReady(ctx context.Context, documents []Document) error {
	if !r.Settings.Wait || len(documents) == 0 {
		return nil
	}
	steps, err := r.locate(ctx, documents)
	if err != nil {
		return err
	}
	return r.verdict(ready.Wait(ctx, r.Client, r.Targets(steps), r.options("ready")))
}

func (r *Release) awaitGone(ctx context.Context, steps []*apply.Step) error {
	if len(steps) == 0 {
		return nil
	}
	targets := make([]ready.Target, len(steps))
	for i, step := range steps {
		targets[i] = ready.Target{Ref: step.Ref, UID: step.Live.GetUID()}
	}
	return r.verdict(ready.WaitGone(ctx, r.Client, targets, r.options("deleted")))
}

func isWaiting(err error) bool {
	_, pending := errors.AsType[*apply.Pending](err)
	return pending
}

// isFinal tells a failure from a pause, after which a later call carries on.
func isFinal(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !isWaiting(err) && !fault.Of(err).Retryable
}
