package operations

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/release"
)

// releaseRemoval is the plan for letting go of one release.
type releaseRemoval struct {
	found *release.Release
	// steps begin with that of the release itself.
	steps []*apply.Step
}

func (r *releaseRun) delete(ctx context.Context) error {
	if err := r.refuseReinstall(); err != nil {
		return err
	}
	r.reportChanges(nil)
	removals, err := r.planDeletion(ctx, false)
	if err != nil && r.mayForget() && r.isOutOfReach(err) && (!kube.IsForbidden(err) || len(r.state.Releases()) == 0) {
		r.forget(err)
		return nil
	}
	if err != nil {
		return err
	}
	for _, removal := range removals {
		r.reportChanges(removal.steps)
	}
	return r.carryOutRemovals(ctx, removals)
}

// planDeletion covers the recorded releases, and the node's own in case its record was lost.
func (r *releaseRun) planDeletion(ctx context.Context, guarded bool) ([]releaseRemoval, error) {
	if err := r.connect(ctx); err != nil {
		if len(r.state.Releases()) == 0 && r.params.Host.Checkpoint && fault.Is(err, fault.InvalidCredentials) {
			// The intent is stored before any write, so an install with these settings wrote nothing.
			r.report.Warn("nothing is recorded, and the connection settings cannot be used, so there is nothing to delete: %v", err)
			return nil, nil
		}
		return nil, err
	}
	addresses := r.formerAddresses()
	// Flags that only the install was given may have put the release elsewhere.
	recorded := len(addresses) < len(r.state.Releases())
	if recorded || r.address.Name != "" && (len(addresses) == 0 || !r.params.Host.Checkpoint) {
		addresses = append(addresses, r.address)
	}
	return r.planRemovals(ctx, addresses, guarded)
}

func (r *releaseRun) planRemovals(ctx context.Context, addresses []release.Address, guarded bool) ([]releaseRemoval, error) {
	var removals []releaseRemoval
	for _, address := range addresses {
		found, err := r.open(ctx, address)
		if err != nil {
			return nil, err
		}
		whole := releaseStep(found, &apply.Step{Action: apply.Keep})
		var objects []*apply.Step
		switch r.standing(found) {
		case releaseAbsent:
			whole.Action = apply.Unchanged
		case releaseOurs:
			whole.Action = apply.Delete
			if objects, err = found.PlanRemoval(ctx, guarded); err != nil {
				return nil, err
			}
		}
		removals = append(removals, releaseRemoval{found, append([]*apply.Step{whole}, objects...)})
	}
	return removals, nil
}

func (r *releaseRun) carryOutRemovals(ctx context.Context, removals []releaseRemoval) error {
	for _, removal := range removals {
		found := removal.found
		if removal.steps[0].Action == apply.Delete {
			if !r.recordOf(found.Address).Held {
				r.remember(found, true)
			}
			if err := r.checkpoint(ctx, r.state); err != nil {
				return err
			}
			if err := found.Uninstall(ctx); err != nil {
				return err
			}
		}
		r.state.DropRelease(r.recordOf(found.Address))
	}
	return nil
}
