package apply

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Mode says how far a plan goes with an object that we share.
type Mode int

const (
	// Install leaves an object that we have merely joined as it is.
	Install Mode = iota
	// Converge brings every object that we hold to its definition.
	Converge
)

// Plan decides what each item needs. It writes nothing. What the server or the
// ownership rules would refuse is in the steps' Refusal; see FirstRefusal.
func (e *Engine) Plan(ctx context.Context, items []Item, mode Mode) ([]*Step, error) {
	steps, err := e.Look(ctx, items)
	if err != nil {
		return nil, err
	}
	changingCRDs := map[string]bool{}
	for _, wave := range crdsFirst(steps) {
		err := inParallel(ctx, e.Concurrency, wave, func(step *Step) error {
			step.mode, step.awaitsCRD = mode, changingCRDs[crdName(step.Ref.Resource)]
			return e.decide(ctx, step)
		})
		if err != nil {
			return nil, err
		}
		for _, step := range wave {
			if isCRD(step.Ref) && step.Action != Unchanged && step.Action != Keep {
				changingCRDs[step.Ref.Name] = true
			}
		}
	}
	return steps, e.preflight(ctx, steps)
}

// crdsFirst parts steps for planning. Nothing is written yet, so the only order that counts is a CRD's before its objects.
func crdsFirst(steps []*Step) [2][]*Step {
	var crds, rest []*Step
	for _, step := range steps {
		if isCRD(step.Ref) {
			crds = append(crds, step)
		} else {
			rest = append(rest, step)
		}
	}
	return [2][]*Step{crds, rest}
}

// FirstRefusal returns the first reason for which steps cannot be carried out.
func FirstRefusal(steps []*Step) error {
	for _, step := range steps {
		if step.Refusal != nil {
			return step.located(step.Refusal)
		}
	}
	return nil
}

func (s *Step) located(err error) error {
	if s.Where == "" || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", s.Where, err)
}

// A controller may write between our read and our dry run; its change would pass for ours.
const maxLooks = 6

// decide fills in a step from its Live object, by the ownership table.
func (e *Engine) decide(ctx context.Context, step *Step) error {
	for look := 1; ; look++ {
		*step = Step{Item: step.Item, Live: step.Live, mode: step.mode, awaitsCRD: step.awaitsCRD, Action: Unchanged}
		stale, err := e.decideOnce(ctx, step)
		if isRace(err) && look < maxLooks {
			stale, err = true, nil
		}
		if isRace(err) {
			err = fault.Transient(kube.ReasonConflict, "others keep changing the object: %w", err)
		}
		if err != nil || !stale || look == maxLooks {
			return step.located(err)
		}
		if err := e.lookByName(ctx, step); err != nil {
			return err
		}
	}
}

func (e *Engine) decideOnce(ctx context.Context, step *Step) (stale bool, err error) {
	live := step.Live
	switch {
	case live == nil && step.Ran:
		step.Held = true
		return false, nil
	case live != nil && e.Policy.External:
		// A mark from before the node became external still has to be removed at the end.
		step.Action, step.Held = Keep, e.Holder.Holds(live, step.Memory)
		if step.isHandedOver() {
			step.Refusal = fault.Permanent(fault.OwnershipConflict,
				"%s would be deleted with its old node, since a node with use_external_resource does not hold it; set that on the old node first", step.Ref)
		}
		return false, nil
	case live == nil || live.GetDeletionTimestamp() != nil:
		e.decideAbsent(step)
		return false, nil
	case step.isHandedOver():
		step.Held, step.authors = true, append(e.formerSelves(live), step.Giver.manager())
		return e.compare(ctx, step)
	case e.Holder.Holds(live, step.Memory):
		return e.decideOurs(ctx, step)
	}
	return e.decideOthers(ctx, step)
}

func (e *Engine) decideAbsent(step *Step) {
	step.Action, step.work, step.Held = Create, createWork, !e.Policy.External
	if e.Policy.External && !e.Policy.CreateIfMissing {
		step.Refusal = fault.Permanent(fault.NotFound,
			"%s does not exist, and use_external_resource is true; create it first, or set create_if_missing", step.Ref)
	}
}

func (e *Engine) decideOurs(ctx context.Context, step *Step) (stale bool, err error) {
	step.Held = true
	if step.Memory == nil {
		e.Report.Warn("%s carries this instance's mark, but is not in its stored state; carrying on with it. "+
			"Unless the state was lost, another deployment uses the same id", step.Ref)
	}
	_, hasPatched := recordsOf(step.Live)[e.Holder.id]
	merelyJoined := len(e.Holder.others(step.Live)) > 0 && !hasPatched && !hasManager(step.Live, e.Holder.manager(), metav1.ManagedFieldsOperationApply)
	if merelyJoined && step.mode == Install {
		return false, e.warnIfDifferent(ctx, step)
	}
	step.authors = append(e.formerSelves(step.Live), e.legacyAuthors(step)...)
	return e.compare(ctx, step)
}

func (e *Engine) decideOthers(ctx context.Context, step *Step) (stale bool, err error) {
	others := e.Holder.others(step.Live)
	step.Action = Keep
	switch {
	case e.Policy.RefuseExisting != "":
		step.Refusal = fault.Permanent(fault.OwnershipConflict,
			"%s already exists, %s, and %s", step.Ref, describeHolders(step.Live, others), e.Policy.RefuseExisting)
	case e.Policy.TakeOwnership && len(others) > 0:
		step.Refusal = fault.Permanent(fault.OwnershipConflict,
			"%s is %s, and take_ownership does not take from another instance; remove it there, or share it by leaving take_ownership off",
			step.Ref, describeHolders(step.Live, others))
	case e.Policy.TakeOwnership:
		step.Held, step.Action = true, Unchanged
		step.authors = authorsOf(step.Live, step.Object)
		stale, err = e.compare(ctx, step)
		// Becoming ours is a change even when no field differs.
		if step.Action == Unchanged {
			step.Action = Update
		}
		return stale, err
	case len(others) > 0 && step.mode == Converge:
		step.Held, step.Action = true, Unchanged
		if stale, err = e.compare(ctx, step); step.Action == Unchanged {
			step.work = joinWork
		}
		return stale, err
	case len(others) > 0:
		step.Held, step.Action, step.work = true, Unchanged, joinWork
		return false, e.warnIfDifferent(ctx, step)
	default:
		return false, e.warnIfDifferent(ctx, step)
	}
	return false, nil
}

func describeHolders(live *kube.Object, others []Holder) string {
	if len(others) > 0 {
		return "held by " + namesOf(others)
	}
	if entries := live.GetManagedFields(); len(entries) > 0 {
		return "written by " + entries[0].Manager
	}
	return "made by another client"
}

// warnIfDifferent is for an object that we use as it is.
func (e *Engine) warnIfDifferent(ctx context.Context, step *Step) error {
	predicted, err := e.applyTo(ctx, step, kube.Write{DryRun: true, Force: true})
	var where string
	switch {
	case fault.Is(err, kube.ReasonInvalid):
		where = " in fields that cannot be changed"
	case isRace(err), err != nil && ctx.Err() != nil:
		return err
	case err != nil:
		return nil //nolint:nilerr // using an object needs no right to write it, which a dry run does
	default:
		differences := differencesOf(step.Live, predicted)
		if len(differences) == 0 || predicted.GetResourceVersion() != step.Live.GetResourceVersion() {
			return nil
		}
		where = " in " + listPaths(differences)
	}
	e.Report.Warn("%s already exists, %s, and differs from the definition%s; it is used unchanged",
		step.Ref, describeHolders(step.Live, e.Holder.others(step.Live)), where)
	return nil
}

func listPaths(differences []field.Difference) string {
	const most = 5
	var paths []string
	for _, difference := range differences[:min(len(differences), most)] {
		paths = append(paths, difference.Path.String())
	}
	if more := len(differences) - most; more > 0 {
		paths = append(paths, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(paths, ", ")
}
