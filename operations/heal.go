package operations

import (
	"context"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/apply"
)

// Heal recreates what is missing and restores what was changed. It never prunes.
func Heal(ctx context.Context, call *Call) (Outcome, error) {
	return operation{name: "heal", guarded: true, body: (*run).heal}.perform(ctx, call)
}

func (r *run) heal(ctx context.Context) error {
	plan, err := r.compare(ctx, false)
	if err != nil {
		return err
	}
	r.holdsNoData = plan.firstRefusal() == nil && len(plan.steps) >= len(r.state.Records()) && !slices.ContainsFunc(plan.steps, (*apply.Step).HoldsData)
	return r.carryOut(ctx, plan.objects, plan.steps)
}
