package operations

import "context"

// Heal recreates what is missing and restores what was changed. It never prunes.
func Heal(ctx context.Context, call *Call) (Outcome, error) {
	return operation{name: "heal", body: (*run).heal}.perform(ctx, call)
}

func (r *run) heal(ctx context.Context) error {
	plan, err := r.compare(ctx, false)
	if err != nil {
		return err
	}
	return r.carryOut(ctx, plan.objects, plan.steps)
}
