package release

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/ready"
)

// CarryOut brings the release to a plan, but for its pruning. After a Pending
// or retryable error, or a kill, a new plan carries on from where this one stopped.
func (r *Release) CarryOut(ctx context.Context, plan *Plan) error {
	if err := r.awaitTurn(ctx); err != nil {
		return err
	}
	last := r.Last()
	switch {
	case plan.target == last && last.isPending():
		r.Report.Info("%s: carrying on with revision %d", r.Address, last.Number)
		r.hold(last)
		r.resumeClock(last)
		return r.rollOut(ctx, last)
	case plan.target == last:
		return r.repair(ctx, plan)
	case last != nil && last.Status == uninstalling:
		if err := r.Uninstall(ctx); err != nil {
			return err
		}
		return r.planAgain(ctx, plan)
	case len(plan.crds) > 0:
		if err := r.ensureNamespace(ctx); err != nil {
			return err
		}
		// The templates may ask which kinds the cluster has.
		if err := r.installCRDs(ctx, plan.crds); err != nil {
			return err
		}
		r.Settings.SkipCRDs = true
		return r.planAgain(ctx, plan)
	case last == nil:
		if err := r.ensureNamespace(ctx); err != nil {
			return err
		}
	case last.isPending():
		r.Report.Warn("%s: giving up revision %d, which was left %s", r.Address, last.Number, last.Status)
		if err := r.markFailed(last, "Left "+last.Status+", and given up"); err != nil {
			return err
		}
	}
	next, status := plan.target, pendingInstall
	if r.lastGood() != nil {
		status = pendingUpgrade
	}
	next.Labels = map[string]string{}
	if last != nil {
		maps.Copy(next.Labels, last.Labels)
	}
	maps.Copy(next.Labels, r.Settings.Labels)
	next.setOrigin(plan.goal.Origin)
	if err := r.begin(next, status, "Under way"); err != nil {
		return err
	}
	return r.rollOut(ctx, next)
}

func (r *Release) planAgain(ctx context.Context, plan *Plan) error {
	number := r.nextNumber()
	if err := r.Read(); err != nil {
		return err
	}
	if r.nextNumber() != number {
		return fault.Transient(kube.ReasonConflict, "another client has just changed %s", r.Address)
	}
	again, err := r.Plan(ctx, plan.goal)
	if err != nil {
		return err
	}
	*plan = *again
	if err := apply.FirstRefusal(plan.Steps); err != nil {
		return err
	}
	return r.CarryOut(ctx, plan)
}

// repair restores the objects of the deployed revision. It makes no revision, and runs no hook.
func (r *Release) repair(ctx context.Context, plan *Plan) error {
	last := plan.target
	before := maps.Clone(last.Labels)
	if r.hold(last); plan.goal.Origin.Source != "" {
		last.setOrigin(plan.goal.Origin)
	}
	maps.Copy(last.Labels, r.Settings.Labels)
	if !maps.Equal(before, last.Labels) {
		if err := r.save(last); err != nil {
			return err
		}
	}
	if changed := slices.DeleteFunc(slices.Clone(plan.Steps), func(step *apply.Step) bool { return !step.IsDrift() }); len(changed) > 0 {
		if err := r.write(changed); err != nil {
			return err
		}
	}
	return r.awaitReady(ctx, last.Documents)
}

func (r *Release) begin(next *Revision, status, description string) error {
	now := time.Now()
	next.Number, next.Status, next.Description, next.Born, next.Started = r.nextNumber(), status, description, now, now
	if last := r.Last(); last != nil {
		next.Born = last.Born
	}
	r.hold(next)
	next.setStage(stageBefore)
	if err := r.Driver.Create(next); err != nil {
		return fmt.Errorf("store revision %d of %s: %w", next.Number, r.Address, err)
	}
	r.history = append(r.history, next)
	r.Report.Info("%s: revision %d is %s", r.Address, next.Number, status)
	return nil
}

func (r *Release) rollOut(ctx context.Context, revision *Revision) error {
	action := strings.TrimPrefix(revision.Status, "pending-")
	if revision.Status == pendingRollback {
		return r.finishRollback(ctx, revision)
	}
	err := r.advance(ctx, revision, action)
	if isFinal(ctx, err) {
		return r.undo(ctx, revision, action, err)
	}
	if isWaiting(err) {
		return fmt.Errorf("%w; revision %d stays %s until it is ready or times out at %s, and a run that ends sooner must be repeated",
			err, revision.Number, revision.Status, r.deadline().UTC().Format(time.RFC3339))
	}
	if err != nil {
		return err
	}
	return r.finish(ctx, revision, cmp.Or(r.Settings.Description, strings.ToUpper(action[:1])+action[1:]+" complete"))
}

// advance goes through the stages that are left.
func (r *Release) advance(ctx context.Context, revision *Revision, action string) error {
	if revision.stage() == stageBefore {
		if err := r.runHooks(ctx, revision, "pre-"+action); err != nil {
			return err
		}
		if err := r.enter(revision, stageApply, ""); err != nil {
			return err
		}
	}
	if revision.stage() == stageApply {
		steps, err := r.locate(ctx, revision.Documents)
		if err == nil {
			err = r.write(steps)
		}
		if err == nil {
			err = r.enter(revision, stageWait, "")
		}
		if err != nil {
			return err
		}
	}
	if revision.stage() == stageWait {
		if err := r.awaitReady(ctx, revision.Documents); fault.Is(err, fault.NotFound) {
			// Someone has deleted an object meanwhile.
			return cmp.Or(r.enter(revision, stageApply, ""), err)
		} else if err != nil {
			return err
		}
		if err := r.enter(revision, stageAfter, "post-"+action); err != nil {
			return err
		}
	}
	return r.runHooks(ctx, revision, "post-"+action)
}

func (r *Release) finish(ctx context.Context, revision *Revision, description string) error {
	revision.Status, revision.Description = Deployed, description
	revision.setStage("")
	if err := r.save(revision); err != nil {
		return err
	}
	r.Report.Info("%s: revision %d is deployed", r.Address, revision.Number)
	// The revision before this one stays, since it knows what is still to be pruned.
	surplus := len(r.history) - max(r.Settings.HistoryMax, 2)
	for i, older := range r.history[:len(r.history)-1] {
		var err error
		if i < surplus && r.Settings.HistoryMax > 0 && older.Status != Deployed {
			err = r.trim(ctx, older, revision)
		} else if older.Status == Deployed {
			older.Status = superseded
			err = r.Driver.Save(older)
		}
		if err != nil {
			r.Report.Warn("%s: revision %d could not be retired: %v", r.Address, older.Number, err)
		}
	}
	return nil
}

// trim spares a revision that names an object still to be pruned, which would be orphaned without it.
func (r *Release) trim(ctx context.Context, older, present *Revision) error {
	if older.Born.Equal(present.Born) {
		left, err := r.dropped(ctx, []*Revision{older}, present.Documents)
		if err != nil || slices.ContainsFunc(left, func(step *apply.Step) bool { return step.Action == apply.Delete }) {
			return err
		}
	}
	return r.Driver.Forget(older)
}

func (r *Release) ensureNamespace(ctx context.Context) error {
	ref := kube.Ref{Resource: kube.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}, Name: r.Namespace}
	live, err := r.Client.Get(ctx, ref)
	switch {
	case live != nil, kube.IsForbidden(err) && !r.Settings.CreateNamespace:
		return nil
	case err != nil && !kube.IsForbidden(err):
		return err
	case !r.Settings.CreateNamespace:
		return fault.Permanent(fault.NotFound, "the namespace of %s does not exist; create it first, or set the flag create-namespace", r.Address)
	}
	object := map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": r.Namespace, "labels": map[string]any{"name": r.Namespace}}}
	if _, err = r.Client.Create(ctx, ref, object, kube.Write{Manager: fieldManager}); kube.IsConflict(err) {
		return nil
	}
	return err
}

// installCRDs creates those of the crds/ folder. As with helm, they are never upgraded or deleted.
func (r *Release) installCRDs(ctx context.Context, steps []*apply.Step) error {
	var objects []map[string]any
	for _, step := range steps {
		objects = append(objects, step.Object)
	}
	if err := r.Driver.Apply(objects, false); err != nil {
		return err
	}
	defer r.Client.ForgetResources()
	return r.verdict(ready.Wait(ctx, r.Client, r.Targets(steps), ready.Options{Until: time.Now().Add(time.Minute)}))
}
