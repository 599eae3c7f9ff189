package apply

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// PlanRemoval decides what letting go of each item takes. It writes nothing.
func (e *Engine) PlanRemoval(ctx context.Context, items []Item) ([]*Step, error) {
	steps, err := e.Look(ctx, items)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		e.decideRemoval(step)
	}
	return steps, nil
}

// Foresee completes a planned removal that is no uninstall: it asks for consent
// where data would go, and spares what others still occupy.
func (e *Engine) Foresee(ctx context.Context, steps []*Step) error {
	for _, step := range steps {
		step.foreseen = true
		if step.Action != Delete || step.Live.GetDeletionTimestamp() != nil {
			continue
		}
		// Consent is needed even for what is occupied now, since it may not be when its turn comes.
		step.Refusal = e.consent(step, "pruning")
		if err := e.spareIfOccupied(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// Retain turns a planned removal into holding on to the object.
func (s *Step) Retain() { s.Action, s.work, s.Held = Keep, noWork, true }

// Disregard turns a planned removal into forgetting the address, and nothing else.
func (s *Step) Disregard() { s.Action, s.work, s.Live = Unchanged, noWork, nil }

func (e *Engine) decideRemoval(step *Step) {
	step.Action, step.work = Keep, noWork
	switch live := step.Live; {
	case live == nil:
		step.Action = Unchanged
	case !e.Holder.Holds(live, step.Memory):
	case !e.Policy.External && len(e.Holder.others(live)) == 0:
		step.Action, step.work = Delete, deleteWork
	case e.Holder.hasMarked(live):
		step.work = leaveWork
	}
}

// Remove carries out a planned removal, in reverse stages, and waits for each
// stage to be gone. It calls released, from several goroutines, for each object
// that is no longer our concern.
func (e *Engine) Remove(ctx context.Context, steps []*Step, released func(*Step)) error {
	var count atomic.Int64
	release := func(step *Step) {
		if step.Action == Delete {
			e.Report.Info("deleted %s", step.Ref)
		}
		released(step)
		e.Report.Progress("delete", int(count.Add(1)), len(steps), step.Ref.String(), step.afterRemoval())
	}
	for _, stage := range slices.Backward(inStages(steps)) {
		err := inParallel(ctx, e.Concurrency, stage, func(step *Step) error {
			if err := e.removeOne(ctx, step); err != nil {
				return err
			}
			if !step.isGoing() {
				release(step)
			}
			return nil
		})
		if err != nil {
			return err
		}
		going := slices.DeleteFunc(stage, func(step *Step) bool { return !step.isGoing() })
		if err := e.awaitGone(ctx, going, release); err != nil {
			return err
		}
	}
	return nil
}

func (s *Step) isGoing() bool { return s.Action == Delete && s.Live != nil }

func (e *Engine) removeOne(ctx context.Context, step *Step) error {
	for range maxRaces {
		err := e.removeAsPlanned(ctx, step)
		if !kube.IsConflict(err) && !kube.IsNotFound(err) {
			return err
		}
		// Someone has changed it, and may have joined it or made a new one under the name.
		wasOursToDelete := step.Action == Delete
		if err := e.lookByName(ctx, step); err != nil {
			return err
		}
		if step.Live == nil && wasOursToDelete {
			return nil
		}
		e.decideRemoval(step)
		if step.foreseen && step.Action == Delete {
			// The other holder may have left since we planned merely to leave.
			if err := e.consent(step, "pruning"); err != nil {
				return err
			}
		}
	}
	return fault.Transient(kube.ReasonConflict, "delete %s: others keep changing the object", step.Ref)
}

func (e *Engine) removeAsPlanned(ctx context.Context, step *Step) error {
	if step.work == leaveWork {
		if err := e.leave(ctx, step); err != nil {
			return err
		}
	}
	if step.Action == Keep && !step.Held {
		e.Report.Info("keeping %s: %s", step.Ref, e.whyKept(step))
	}
	if step.work != deleteWork || step.Live.GetDeletionTimestamp() != nil {
		return nil
	}
	if err := e.spareIfOccupied(ctx, step); err != nil || step.Action == Keep {
		return err
	}
	gone, err := e.Client.Delete(ctx, step.Ref, step.Live, e.Policy.Deletion)
	if gone {
		step.Live = nil
	}
	return err
}

func (e *Engine) whyKept(step *Step) string {
	switch others := e.Holder.others(step.Live); {
	case e.Policy.External:
		return "use_external_resource is true"
	case len(others) > 0:
		return fmt.Sprintf("it is held by %s", namesOf(others))
	case step.Memory != nil && step.Memory.Held && step.Memory.UID != "":
		return "ours is gone, and someone else has made a new one under its name"
	}
	return "this instance did not create it"
}

// leave removes our mark by a patch, since an empty apply would erase the data.
// Our fields pass to a holder that stays, so that it can change and remove them.
func (e *Engine) leave(ctx context.Context, step *Step) error {
	metadata := map[string]any{"labels": map[string]any{e.Holder.mark(): nil}}
	others := e.Holder.others(step.Live)
	if _, recorded := recordsOf(step.Live)[e.Holder.id]; recorded && len(others) == 0 {
		metadata["annotations"] = map[string]any{recordPrefix + e.Holder.id: nil}
	}
	if len(others) > 0 && hasManager(step.Live, e.Holder.manager(), "") {
		metadata["managedFields"] = handedOver(step.Live, []string{e.Holder.manager()}, others[0].manager())
	}
	left, err := e.patchMetadata(ctx, step, metadata)
	if err == nil {
		step.Live = left
	}
	return err
}
