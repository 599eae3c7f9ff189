package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/apply"
)

// PlanRemoval lists what Uninstall deletes or keeps. guarded refuses what holds data.
func (r *Release) PlanRemoval(ctx context.Context, guarded bool) ([]*apply.Step, error) {
	steps, err := r.dropped(ctx, r.life(), nil)
	if guarded {
		r.guardData(steps)
	}
	return steps, err
}

// Uninstall works from the history alone, and carries on from where an earlier call stopped.
func (r *Release) Uninstall(ctx context.Context) error {
	if err := r.awaitTurn(ctx); err != nil {
		return err
	}
	last := r.Last()
	if last == nil {
		return nil
	}
	if last.Status != uninstalling {
		if err := r.beforeDelete(ctx, last); err != nil {
			return err
		}
	}
	if last.stage() != stageAfterDelete {
		steps, err := r.PlanRemoval(ctx, false)
		if err == nil {
			err = r.removeWith(ctx, steps, r.Settings.Cascade)
		}
		if err == nil {
			err = r.Read()
		}
		// The history goes with the namespace, if the chart held that.
		if last = r.Last(); err != nil || last == nil {
			return err
		}
		if err := r.enter(last, stageAfterDelete, "post-delete"); err != nil {
			return err
		}
	}
	err := r.runHooks(ctx, last, "post-delete")
	if err != nil && !isFinal(ctx, err) {
		return err
	}
	return cmp.Or(r.retire(last), err)
}

func (r *Release) beforeDelete(ctx context.Context, last *Revision) error {
	if last.isPending() {
		last.Status = failed
	}
	if last.stage() != stageBeforeDelete {
		if err := r.enter(last, stageBeforeDelete, "pre-delete"); err != nil {
			return err
		}
	}
	err := r.runHooks(ctx, last, "pre-delete")
	if isFinal(ctx, err) {
		return cmp.Or(r.enter(last, "", ""), fmt.Errorf("%s is still installed: %w; mend that, or set the flag no-hooks", r.Address, err))
	}
	if err != nil {
		return err
	}
	last.Status, last.Description = uninstalling, "Deletion in progress"
	return r.enter(last, stageDelete, "")
}

// retire deals with the newest revision last, so that a kill leaves the release uninstalling.
func (r *Release) retire(last *Revision) error {
	for _, revision := range slices.Clone(r.history) {
		var err error
		switch {
		case !r.Settings.KeepHistory:
			err = r.Driver.Forget(revision)
		case revision == last:
			last.Status, last.Description = uninstalled, "Uninstallation complete"
			last.setStage("")
			err = r.Driver.Save(last)
		case revision.Status == Deployed:
			revision.Status = superseded
			err = r.Driver.Save(revision)
		}
		if err != nil {
			return err
		}
	}
	r.Report.Info("uninstalled %s", r.Address)
	return r.Read()
}
