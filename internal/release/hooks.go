package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ready"
)

// Phases of a Hook, as Helm spells them.
const (
	hookRunning   = "Running"
	hookSucceeded = "Succeeded"
	hookFailed    = "Failed"
)

// runHooks runs an event's hooks by weight. One that an earlier call has started is awaited, not run again.
func (r *Release) runHooks(ctx context.Context, revision *Revision, event string) error {
	var hooks []*Hook
	for i, hook := range revision.Hooks {
		if slices.Contains(hook.Events, event) && !r.Settings.NoHooks {
			hooks = append(hooks, &revision.Hooks[i])
		}
	}
	slices.SortStableFunc(hooks, func(a, b *Hook) int { return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name)) })
	var failure error
	for _, hook := range hooks {
		err := r.runHook(ctx, revision, hook)
		if isFinal(ctx, err) {
			hook.Phase, failure = hookFailed, fmt.Errorf("the %s hook %s failed: %w", event, hook.Name, err)
			break
		}
		if err != nil {
			return err
		}
	}
	for _, hook := range slices.Backward(hooks) {
		if hook.Phase == hookSucceeded && slices.Contains(hook.Policies, "hook-succeeded") || hook.Phase == hookFailed && slices.Contains(hook.Policies, "hook-failed") {
			if err := r.deleteHook(ctx, hook); err != nil && failure == nil {
				return err
			}
		}
	}
	return failure
}

func (r *Release) runHook(ctx context.Context, revision *Revision, hook *Hook) error {
	if hook.Phase == hookSucceeded {
		return nil
	}
	steps, err := r.locate(ctx, hook.Documents)
	if err != nil {
		return err
	}
	if hook.Phase != hookRunning {
		if err := r.startHook(ctx, hook, steps); err != nil {
			return err
		}
		hook.Phase = hookRunning
		if err := r.save(revision); err != nil {
			return err
		}
	}
	var targets []ready.Target
	for _, step := range steps {
		if step.Ref.Is("batch", "Job") {
			targets = append(targets, ready.Target{Ref: step.Ref, MayVanish: expires(step)})
		} else if step.Ref.Is("", "Pod") {
			targets = append(targets, ready.Target{Ref: step.Ref, Rules: []ready.Rule{{JSONPath: "status.phase", Value: new("Succeeded")}}})
		}
	}
	if len(targets) > 0 {
		statuses, err := ready.Wait(ctx, r.Client, targets, r.options("ready"))
		if err == nil && slices.ContainsFunc(statuses, func(status ready.Status) bool { return status.State == ready.Missing }) {
			return fault.Permanent(fault.ResourceFailed, "%s", ready.Summary(statuses))
		}
		if err := r.verdict(statuses, err); err != nil {
			return err
		}
	}
	hook.Phase = hookSucceeded
	return r.save(revision)
}

func (r *Release) startHook(ctx context.Context, hook *Hook, steps []*apply.Step) error {
	if err := r.fetch(ctx, steps); err != nil {
		return err
	}
	for _, step := range steps {
		if step.Live != nil && apply.IsMarked(step.Live) {
			return r.refuseForeign(step, false)
		}
	}
	if len(hook.Policies) == 0 || slices.Contains(hook.Policies, "before-hook-creation") {
		if err := r.deleteHook(ctx, hook); err != nil {
			return err
		}
	}
	objects := make([]map[string]any, len(steps))
	for i, step := range steps {
		objects[i] = step.Object
	}
	r.Report.Info("%s: running the hook %s", r.Address, hook.Name)
	defer r.Client.ForgetResources()
	return r.Driver.Apply(objects, false)
}

func (r *Release) deleteHook(ctx context.Context, hook *Hook) error {
	steps, err := r.Look(ctx, hook.Documents)
	if err != nil {
		return err
	}
	for _, step := range steps {
		// Helm spares CRDs too: their objects would go with them.
		if step.Live != nil && step.Ref.Kind != "CustomResourceDefinition" && !apply.IsMarked(step.Live) {
			step.Action = apply.Delete
		}
	}
	return r.Remove(ctx, steps)
}
