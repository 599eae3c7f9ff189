package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
)

func (r *Release) markFailed(revision *Revision, description string) error {
	revision.Status, revision.Description = failed, r.Redact(description)
	revision.setStage("")
	return r.save(revision)
}

// undo records a failure, and returns to the last good revision if the settings say so.
func (r *Release) undo(ctx context.Context, revision *Revision, action string, cause error) error {
	reason := fault.Of(cause).Reason
	cause = fmt.Errorf("the %s of %s failed: %w", action, r.Address, cause)
	// The reason is stored too, for the later call that may see the rollback end.
	if err := r.markFailed(revision, fmt.Sprintf("%s: %v", reason, cause)); err != nil {
		return fmt.Errorf("%w; and that could not be recorded: %s", cause, err.Error())
	}
	good := r.lastGood()
	switch {
	case good == nil && r.Settings.UndoInstall:
		// What an earlier attempt made may have been in use since.
		if len(r.life()) > 1 {
			steps, err := r.PlanRemoval(ctx, true)
			if err != nil {
				return fmt.Errorf("%w; and it could not be uninstalled: %s", cause, err.Error())
			}
			if apply.FirstRefusal(steps) != nil {
				return fmt.Errorf("%w; it was not uninstalled, since it may hold data from an earlier attempt", cause)
			}
		}
		// A retry would install again, so this cannot be left to one.
		r.Deadline = time.Now().Add(min(r.Settings.Timeout, time.Minute))
		r.Until = r.Deadline
		if err := r.Uninstall(ctx); err != nil {
			return fmt.Errorf("%w; and uninstalling it did not finish: %s", cause, err.Error())
		}
		return fmt.Errorf("%w; it was uninstalled", cause)
	case good == nil || !r.Settings.RollBack:
		return cause
	}
	r.Report.Warn("%v; rolling back to revision %d", cause, good.Number)
	back := *good
	back.Labels, back.Hooks = maps.Clone(good.Labels), slices.Clone(good.Hooks)
	for i := range back.Hooks {
		back.Hooks[i].Phase = ""
	}
	if err := r.begin(&back, pendingRollback, fmt.Sprintf("Rollback to %d", good.Number)); err != nil {
		return fmt.Errorf("%w; and the rollback could not begin: %s", cause, err.Error())
	}
	return r.finishRollback(ctx, &back)
}

// finishRollback always returns an error: once it is done, that of the upgrade.
func (r *Release) finishRollback(ctx context.Context, back *Revision) error {
	if own := back.Started.Add(r.Settings.Timeout); own.After(r.Deadline) {
		r.Deadline = own
	}
	life := r.life()
	if len(life) < 2 {
		return r.markFailed(back, "The revision that it undoes is gone")
	}
	reason, cause, _ := strings.Cut(life[1].Description, ": ")
	err := r.advance(ctx, back, "rollback")
	if err == nil {
		err = r.removeAdditions(ctx, life)
	}
	if isFinal(ctx, err) {
		if err := r.markFailed(back, "Rollback failed: "+err.Error()); err != nil {
			r.Report.Warn("%s: the failure of the rollback could not be recorded: %v", r.Address, err)
		}
		return fault.Permanent(fault.Reason(reason), "%s; and so did the rollback: %v", cause, err)
	}
	if err == nil {
		err = r.finish(ctx, back, back.Description)
	}
	if err != nil {
		return fmt.Errorf("rolling %s back: %w", r.Address, err)
	}
	return fault.Permanent(fault.Reason(reason), "%s; it was rolled back, and is now at revision %d", cause, back.Number)
}

// removeAdditions deletes what the failed upgrade brought, but for what holds data.
func (r *Release) removeAdditions(ctx context.Context, life []*Revision) error {
	steps, err := r.dropped(ctx, life[1:2], life[0].Documents)
	if err != nil {
		return err
	}
	r.guardData(steps)
	return r.Remove(ctx, slices.DeleteFunc(steps, func(step *apply.Step) bool { return step.Refusal != nil }))
}
