package operations

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/apply"
)

// Update brings the cluster to the current properties: it adds and changes
// objects, waits if the node asks, and only then prunes.
func Update(ctx context.Context, call *Call) (Outcome, error) {
	return operation{name: "update", guarded: true, body: (*run).update}.perform(ctx, call)
}

func (r *run) update(ctx context.Context) error {
	plan, err := r.compare(ctx, !r.defersPruning())
	if err != nil {
		return err
	}
	if err := plan.firstRefusal(); err != nil {
		return err
	}
	for _, step := range plan.pruning {
		r.takeOffDisplay(step)
	}
	if err := r.carryOut(ctx, plan.objects, plan.steps); err != nil {
		return err
	}
	err = r.remove(ctx, plan.pruning, func(step *apply.Step) bool { return step.Held })
	r.reportPruning(plan.pruning)
	return err
}

// takeOffDisplay removes from the `kubernetes` property an object that the definition has dropped.
func (r *run) takeOffDisplay(step *apply.Step) {
	if record, known := r.state.Find(step.Ref.ID()); known && record.Key != "" {
		record.Key = ""
		r.state.Put(record)
	}
}
