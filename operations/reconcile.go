package operations

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/state"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// reconciliation is the one comparison behind plan, update, check_drift and heal.
type reconciliation struct {
	objects []wanted
	// steps[i] is the plan for objects[i].
	steps []*apply.Step
	// pruning is the plan for recorded objects that the definition no longer holds.
	pruning []*apply.Step
}

func (r *run) compare(ctx context.Context, withPruning bool) (reconciliation, error) {
	var plan reconciliation
	var err error
	if plan.objects, err = r.load(ctx); err != nil {
		return plan, err
	}
	if plan.steps, err = r.engine.Plan(ctx, r.wantedItems(plan.objects), apply.Converge); err != nil || !withPruning {
		return plan, err
	}
	plan.pruning, err = r.planPruning(ctx, plan.steps)
	return plan, err
}

func (p reconciliation) firstRefusal() error {
	return apply.FirstRefusal(slices.Concat(p.steps, p.pruning))
}

func (r *run) planPruning(ctx context.Context, wanted []*apply.Step) ([]*apply.Step, error) {
	defined, uids := map[kube.ID]bool{}, map[types.UID]bool{}
	needed := map[kube.ID]bool{}
	for _, step := range wanted {
		defined[step.Ref.ID()] = true
		for _, container := range apply.Containers(step.Ref) {
			needed[container] = true
		}
		if step.Live != nil {
			uids[step.Live.GetUID()] = true
		}
	}
	left := slices.DeleteFunc(r.state.Records(), func(record state.Record) bool {
		// What another operation's inputs created is not this definition's to prune.
		stays := defined[record.Ref().ID()] || record.FromInputs && !r.node.fromInputs
		if stays {
			for _, container := range apply.Containers(record.Ref()) {
				needed[container] = true
			}
		}
		return stays
	})
	steps, err := r.engine.PlanRemoval(ctx, recordedItems(left))
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		switch {
		case step.Live != nil && uids[step.Live.GetUID()]:
			// An old server shows one object under two groups.
			step.Disregard()
		case !step.Writes():
		case r.node.properties.Get("prune") == false:
			step.Retain()
		case needed[step.Ref.ID()]:
			r.report.Warn("keeping %s until uninstall: the definition has dropped it, but still has objects in it", step.Ref)
			step.Retain()
		}
	}
	return steps, r.engine.Foresee(ctx, steps)
}

// reportPlan adds both halves of a plan to the result.
func (r *run) reportPlan(plan reconciliation) {
	r.reportChanges(plan.steps)
	r.reportPruning(plan.pruning)
}

func (r *run) reportPruning(steps []*apply.Step) {
	r.reportChanges(steps)
	changes := r.outcome.Result.Changes
	for i := len(changes) - len(steps); i < len(changes); i++ {
		changes[i].Pruned = true
	}
}

func (r *run) input(name string) bool { return r.node.inputs.Get(name) == true }

func (r *run) defersPruning() bool { return r.input(protocol.InputDeferPrune) }
