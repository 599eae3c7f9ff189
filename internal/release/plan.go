package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Goal is what a release should be.
type Goal struct {
	// Origin's Source is filled in once the chart has been loaded.
	Origin Origin
	Values map[string]any
	Load   func() (*Package, error)
	// Steady keeps to a revision that the same blueprint made, whatever its repository offers now.
	Steady bool
}

// Plan is how a release differs from a Goal.
type Plan struct {
	// Release is the step of the release as a whole.
	Release *apply.Step
	// Steps are for the objects of the manifest, and Pruning for those that it has dropped.
	Steps, Pruning []*apply.Step

	goal Goal
	// target is the last revision if that meets the goal, and else a new one.
	target *Revision
	crds   []*apply.Step
}

// Plan writes nothing.
func (r *Release) Plan(ctx context.Context, goal Goal) (*Plan, error) {
	plan := &Plan{goal: goal, Release: &apply.Step{Item: apply.Item{Ref: r.Ref()}, Action: apply.Unchanged}}
	if err := r.chooseTarget(ctx, plan); err != nil {
		return nil, err
	}
	last := r.Last()
	if last == nil {
		plan.Release.Action = apply.Create
	} else if plan.target != last || last.Status != Deployed {
		plan.Release.Action, plan.Release.Fields = apply.Update, field.Diff(summaryOf(last), summaryOf(plan.target))
	}
	var err error
	if plan.Steps, err = r.Look(ctx, plan.target.Documents); err != nil {
		return nil, err
	}
	known := map[kube.ID]bool{}
	if last != nil {
		installed, err := r.locate(ctx, last.Documents)
		if err != nil {
			return nil, err
		}
		for _, step := range installed {
			known[step.Ref.ID()] = true
		}
	}
	err = each(plan.Steps, func(step *apply.Step) error {
		if step.Live == nil && expires(step) && plan.target == last {
			return nil
		}
		return r.compare(ctx, step, known[step.Ref.ID()])
	})
	if err != nil {
		return nil, err
	}
	if plan.Pruning, err = r.dropped(ctx, r.life(), plan.target.Documents); err != nil {
		return nil, err
	}
	r.guardData(plan.Pruning)
	return plan, nil
}

// summaryOf leaves the values out, since any of them may be a secret.
func summaryOf(revision *Revision) map[string]any {
	status := revision.Status
	if status == "" {
		status = Deployed
	}
	return map[string]any{"chart": revision.Chart + "-" + revision.ChartVersion, "revision": int64(revision.Number), "status": status}
}

// chooseTarget renders only if the chart or values have changed. Otherwise a
// chart that draws random passwords or reads the clock would always differ.
func (r *Release) chooseTarget(ctx context.Context, plan *Plan) error {
	goal, last := &plan.goal, r.Last()
	// A rollback under way stands for the upgrade that failed.
	made := last
	if life := r.life(); len(life) > 1 && last.Status == pendingRollback {
		made = life[1]
	}
	usable := last != nil && (last.Status == Deployed || last.isPending() && slices.Contains([]string{stageBefore, stageApply, stageWait, stageAfter}, last.stage()))
	if usable && !goal.Origin.Override && made.hasBlueprint(goal.Origin.Blueprint) && (goal.Steady || made.isOverride() && last.Status != pendingRollback) {
		plan.target = last
		return nil
	}
	chart, err := goal.Load()
	if err != nil {
		return err
	}
	goal.Origin.Source = Digest(chart.Digest, goal.Values, r.Settings.ReuseValues, r.Settings.ResetThenReuseValues)
	if usable && made.hasSource(goal.Origin.Source) {
		plan.target = last
		return nil
	}
	base := r.lastGood()
	if last != nil && last.Status == uninstalling {
		base = nil
	}
	number := r.nextNumber()
	render := func() (*Revision, error) { return r.Driver.Render(chart, goal.Values, base, number, r.Settings) }
	if plan.target, err = renderWithinLimits(ctx, render); err != nil {
		return fmt.Errorf("render %s: %w", r.Address, err)
	}
	r.hideSecretsOf(plan.target)
	if base == nil && !r.Settings.SkipCRDs {
		if plan.crds, err = r.Look(ctx, chart.CRDs); err != nil {
			return err
		}
		plan.crds = slices.DeleteFunc(plan.crds, func(step *apply.Step) bool { return step.Live != nil })
	}
	if !usable || last.Status != Deployed {
		return nil
	}
	same := contentOf(last) == contentOf(plan.target)
	if !same && !last.hasOrigin() {
		same, err = r.sameButForChance(ctx, last, plan.target, goal)
	}
	if same {
		plan.target = last
	}
	return err
}

func contentOf(revision *Revision) string {
	parts := []any{revision.Chart, revision.ChartVersion, revision.AppVersion}
	if len(revision.Values) > 0 {
		parts = append(parts, revision.Values)
	}
	parts = append(parts, revision.Documents)
	for _, hook := range revision.Hooks {
		parts = append(parts, hook.Documents)
	}
	return Digest(parts...)
}

// compare has the server predict the write of one object. known says that the last revision has it.
func (r *Release) compare(ctx context.Context, step *apply.Step, known bool) error {
	object, dryRun := r.marked(step), kube.Write{Manager: fieldManager, DryRun: true, Force: true}
	// An object is looked up under any served version, but can be written only under its own.
	if object["apiVersion"] != step.Ref.APIVersion() {
		step.Action = apply.Update
		step.Refusal = fault.Permanent(fault.RemovedAPI, "%s: the cluster does not serve %v; use a chart that has %s", step.Ref, object["apiVersion"], step.Ref.APIVersion())
		return nil
	}
	if step.Live == nil {
		if step.Action = apply.Create; step.Ref.Plural == "" {
			return nil
		}
		// Anything but an invalid object may be mended by a hook, or by what is written before it.
		if _, err := r.Client.Create(ctx, step.Ref, object, dryRun); fault.Is(err, kube.ReasonInvalid) && !kube.NeedsPost(err) {
			step.Refusal = err
		}
		return ctx.Err()
	}
	if step.Refusal = r.refuseForeign(step, known); step.Refusal == nil {
		return r.predict(ctx, step, object, dryRun)
	}
	step.Action = apply.Update
	return nil
}

func (r *Release) predict(ctx context.Context, step *apply.Step, object map[string]any, dryRun kube.Write) error {
	predicted, err := r.Client.Apply(ctx, step.Ref, step.Live.GetUID(), object, dryRun)
	switch {
	case err == nil:
		// A controller may have written between the read and the prediction.
		if step.Fields = apply.Differences(step.Live, predicted); len(step.Fields) > 0 && predicted.GetResourceVersion() != step.Live.GetResourceVersion() {
			if live, err := r.Client.Get(ctx, step.Ref); err == nil && live != nil {
				step.Live, step.Fields = live, apply.Differences(live, predicted)
			}
		}
	case fault.Of(err).Retryable:
		return err
	default:
		step.Fields = apply.DeclaredDifferences(step.Live, object)
		if fault.Is(err, kube.ReasonInvalid) && !r.Settings.Replace || kube.IsForbidden(err) {
			step.Refusal = err
		}
	}
	if len(step.Fields) > 0 || step.Refusal != nil {
		step.Action = apply.Update
	}
	return nil
}

func (r *Release) refuseForeign(step *apply.Step, known bool) error {
	switch owner := ownerOf(step.Live); {
	case apply.IsMarked(step.Live):
		return fault.Permanent(fault.OwnershipConflict, "%s is held by another node, so %s cannot have it; drop it from one of the two", step.Ref, r.Address)
	case owner == r.Address, owner.Name == "" && known, r.Settings.AdoptObjects:
		return nil
	case owner.Name != "":
		return fault.Permanent(fault.OwnershipConflict, "%s belongs to %s; give it another name, or set the flag take-ownership to move it to %s", step.Ref, owner, r.Address)
	}
	return fault.Permanent(fault.OwnershipConflict, "%s exists and is no part of %s; remove it, or set the flag take-ownership to adopt it", step.Ref, r.Address)
}
