package apply

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const (
	// How often a write is planned again after someone else got in between.
	maxRaces = 20
	// How long to wait, whatever Engine.Until says, for what is a moment away: a
	// CRD's kind, or a Namespace that a parallel node is making.
	moment       = 3 * time.Second
	firstPause   = 20 * time.Millisecond
	longestPause = time.Second
)

// Execute carries out a plan, stage by stage. It calls done, from several
// goroutines, for each step that it has written.
func (e *Engine) Execute(ctx context.Context, steps []*Step, done func(*Step)) error {
	if err := FirstRefusal(steps); err != nil {
		return err
	}
	if err := e.awaitNamespaces(ctx, steps); err != nil {
		return err
	}
	var count atomic.Int64
	for _, stage := range inStages(steps) {
		err := inParallel(ctx, e.Concurrency, stage, func(step *Step) error {
			if step.Writes() {
				if err := e.carryOut(ctx, step); err != nil {
					return step.located(err)
				}
				done(step)
			}
			e.Report.Progress("apply", int(count.Add(1)), len(steps), step.Ref.String(), Standing{Ref: step.Ref, State: "applied"})
			return nil
		})
		if err != nil {
			return err
		}
		if err := e.awaitKinds(ctx, stage); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) carryOut(ctx context.Context, step *Step) error {
	start, pause, races := time.Now(), firstPause, 0
	planAgain := step.awaitsCRD
	step.awaitsCRD = false
	for {
		var err error
		if planAgain {
			err = e.planAgain(ctx, step)
		}
		if err == nil {
			err = e.write(ctx, step)
		}
		if err == nil {
			return nil
		}
		until := e.patienceWith(err, step, start)
		if planAgain = until.IsZero() && isRace(err); planAgain {
			if races++; races == maxRaces {
				return fault.Transient(kube.ReasonConflict, "others keep changing the object: %w", err)
			}
			continue
		}
		if time.Now().After(until) {
			return err
		}
		e.Report.Progress("apply", 0, 1, err.Error())
		if err := kube.Sleep(ctx, pause); err != nil {
			return err
		}
		pause = min(2*pause, longestPause)
	}
}

// patienceWith says until when a write that failed with err is worth repeating.
func (e *Engine) patienceWith(err error, step *Step, start time.Time) time.Time {
	message := err.Error()
	switch {
	case fault.Is(err, fault.WebhookUnavailable), fault.Is(err, fault.Terminating):
		return e.Until
	case kube.IsNotFound(err) && step.work == createWork, kube.IsNotServed(err):
		return start.Add(moment)
	case kube.IsForbidden(err) && (strings.Contains(message, "error looking up service account") || strings.Contains(message, "status unknown for quota")):
		// Controllers furnish a new Namespace just after it appears.
		return start.Add(3 * moment)
	}
	return time.Time{}
}

func (e *Engine) planAgain(ctx context.Context, step *Step) error {
	planned, fields := step.Action, step.Fields
	// The caller has stored the intent by now.
	if step.Memory == nil || step.work == createWork {
		step.Memory = &Memory{Held: step.Held}
	}
	if err := e.lookByName(ctx, step); err != nil {
		return err
	}
	if err := e.decide(ctx, step); err != nil {
		return err
	}
	answerWasLost := step.Action == Unchanged && planned != Keep && step.Live != nil && len(e.Holder.others(step.Live)) == 0
	if answerWasLost || step.Action == Create && planned == Replace {
		step.Action, step.Fields = planned, fields
	}
	return step.Refusal
}

func (e *Engine) write(ctx context.Context, step *Step) error {
	var stored *kube.Object
	var err error
	if step.work == replaceWork {
		if err := e.deletePredecessor(ctx, step); err != nil {
			return err
		}
	}
	switch step.work {
	case createWork:
		// The server would accept an apply to an object that is being deleted, and then lose it.
		if step.Live != nil {
			err = e.awaitGone(ctx, []*Step{step}, func(*Step) {})
		}
		if err == nil {
			stored, err = e.createFrom(ctx, step, false)
		}
	case joinWork:
		stored, err = e.patchMetadata(ctx, step, map[string]any{"labels": map[string]any{e.Holder.mark(): e.Holder.name}})
	case applyWork:
		stored, err = e.update(ctx, step)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	step.Live = stored
	e.Report.Info("%s", e.describeWrite(step))
	return nil
}

func (e *Engine) describeWrite(step *Step) string {
	switch {
	case step.work == createWork:
		return fmt.Sprintf("created %s", step.Ref)
	case step.work == joinWork:
		return fmt.Sprintf("sharing %s with %s", step.Ref, namesOf(e.Holder.others(step.Live)))
	case len(step.Fields) == 0:
		return fmt.Sprintf("took over %s", step.Ref)
	}
	return fmt.Sprintf("updated %s: %s", step.Ref, listPaths(step.Fields))
}

func (e *Engine) patchMetadata(ctx context.Context, step *Step, metadata map[string]any) (*kube.Object, error) {
	return e.Client.Merge(ctx, step.Ref, step.Live, map[string]any{"metadata": metadata}, kube.Write{Manager: e.Holder.manager()})
}

func (e *Engine) update(ctx context.Context, step *Step) (*kube.Object, error) {
	if len(step.authors) > 0 {
		if err := e.inherit(ctx, step, step.authors); err != nil {
			return nil, err
		}
	}
	if step.repair != nil {
		repaired, err := e.Client.Merge(ctx, step.Ref, step.Live, step.repair, kube.Write{Manager: e.Holder.manager()})
		if err != nil {
			return nil, err
		}
		step.Live = repaired
		if err := e.inherit(ctx, step, []string{e.Holder.manager()}); err != nil {
			return nil, err
		}
	}
	return e.applyOverHandEdits(ctx, step, kube.Write{})
}

// inherit makes the givers' fields ours, so that our apply removes those that the definition lacks.
func (e *Engine) inherit(ctx context.Context, step *Step, givers []string) error {
	// The mark comes with the same write, so that the object is never without a holder.
	labels := map[string]any{e.Holder.mark(): e.Holder.name}
	if step.Giver != nil {
		labels[step.Giver.mark()] = nil
	}
	stored, err := e.patchMetadata(ctx, step, map[string]any{"labels": labels, "managedFields": handedOver(step.Live, givers, e.Holder.manager())})
	if err == nil {
		step.Live = stored
	}
	return err
}
