package operations

import (
	"context"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/ready"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const phaseWait = "wait"

// carryOut stores the intent of a plan, writes it, and waits if the node asks.
// steps[i] is the plan for objects[i].
func (r *run) carryOut(ctx context.Context, objects []wanted, steps []*apply.Step) error {
	if err := apply.FirstRefusal(steps); err != nil {
		return err
	}
	for i, step := range steps {
		r.recordIntent(objects[i], step)
	}
	writes := slices.ContainsFunc(steps, (*apply.Step).Writes)
	if writes {
		if err := r.checkpoint(ctx, r.state); err != nil {
			return err
		}
	}
	err := r.engine.Execute(ctx, steps, r.recordResult)
	r.reportChanges(steps)
	if err != nil {
		return err
	}
	r.recordCommits()
	targets := r.targets(steps, r.node.flag("validate_resource_status"))
	if writes && len(targets) > 0 {
		// A wait is where a kill is likeliest, so the UIDs are stored first.
		if err := r.checkpoint(ctx, r.state); err != nil {
			return err
		}
	}
	return r.awaitReadiness(ctx, targets)
}

// targets lists what there is to wait for: every object if all is set, else those that wait_for names.
func (r *run) targets(steps []*apply.Step, all bool) []ready.Target {
	var targets []ready.Target
	for _, step := range steps {
		named := slices.ContainsFunc(r.node.rules, func(rule ready.Rule) bool { return rule.Matches(step.Ref) })
		// Blueprints read the token from the runtime properties right after.
		judged := all || ready.IsTokenSecret(step.Live)
		if !judged && !named {
			continue
		}
		target := ready.Target{Ref: step.Ref, Object: step.Live, Rules: r.node.rules, RulesOnly: !judged, MayVanish: step.Ran}
		if step.Live != nil {
			target.UID = step.Live.GetUID()
		}
		targets = append(targets, target)
	}
	return targets
}

func (r *run) waitOptions() ready.Options {
	return ready.Options{IngressAddress: r.node.flag("wait_for_ingress_address"), Concurrency: r.node.concurrency}
}

func (r *run) awaitReadiness(ctx context.Context, targets []ready.Target) error {
	if len(targets) == 0 {
		return nil
	}
	options := r.waitOptions()
	options.Until = r.until
	options.Progress = func(done int, statuses []ready.Status, message string) {
		r.report.Progress(phaseWait, done, len(statuses), message, apply.StandingsOf(statuses, protocol.ObjectReady)...)
	}
	statuses, err := ready.Wait(ctx, r.client, targets, options)
	for i, status := range statuses {
		if status.Object != nil && status.Object != targets[i].Object {
			r.show(status.Ref, status.Object)
		}
		if record, known := r.state.Find(status.Ref.ID()); known && status.State == ready.Failed && record.Ran != "" {
			// Once it has vanished, a failed Job must not pass for one that ran.
			record.Ran = ""
			r.state.Put(record)
		}
		if status.State == ready.Ready && status.Caveat {
			r.report.Warn("%s: %s", status.Ref, status.Message)
		}
	}
	if err != nil {
		return err
	}
	return apply.Verdict(statuses)
}
