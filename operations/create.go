package operations

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/apply"
)

// Create creates what is missing, and waits if the node asks. It is safe to
// repeat, and never deletes.
func Create(ctx context.Context, call *Call) (Outcome, error) {
	return operation{name: "create", body: (*run).create}.perform(ctx, call)
}

func (r *run) create(ctx context.Context) error {
	objects, err := r.load(ctx)
	if err != nil {
		return err
	}
	steps, err := r.engine.Plan(ctx, r.wantedItems(objects), apply.Install)
	if err != nil {
		return err
	}
	return r.carryOut(ctx, objects, steps)
}
