package operations

import (
	"context"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/apply"
)

// CheckDrift tells whether Update has anything to do. A change that Update would
// refuse is drift, not an error. It changes nothing.
func CheckDrift(ctx context.Context, call *Call) (Outcome, error) {
	return operation{name: "check_drift", readOnly: true, body: (*run).checkDrift}.perform(ctx, call)
}

func (r *run) checkDrift(ctx context.Context) error {
	plan, err := r.compare(ctx, true)
	if err != nil {
		return err
	}
	r.reportPlan(plan)
	drift := slices.ContainsFunc(slices.Concat(plan.steps, plan.pruning), (*apply.Step).IsDrift)
	r.outcome.Result.Drift = &drift
	return nil
}
