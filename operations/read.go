package operations

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// Read refreshes the runtime properties. It writes nothing to the cluster.
func Read(ctx context.Context, call *Call) (Outcome, error) {
	return operation{name: "read", body: (*run).read}.perform(ctx, call)
}

func (r *run) read(ctx context.Context) error {
	objects, steps, err := r.lookAtInstalled(ctx)
	if err != nil {
		return err
	}
	for i, step := range steps {
		switch {
		case step.Live == nil && step.Ran:
		case step.Live == nil:
			r.report.Warn("%s does not exist", step.Ref)
			r.state.Show(step.Ref.ID(), nil)
		case step.Memory == nil:
			held := r.engine.Holder.Holds(step.Live, nil)
			r.state.Put(state.Record{UID: step.Live.GetUID(), Held: held, Key: objects[i].key, FromInputs: r.node.fromInputs}.At(step.Ref))
			fallthrough
		default:
			r.show(step.Ref, step.Live)
		}
	}
	return nil
}

// lookAtInstalled reads the objects of the inventory or, if there is none or the
// inputs name others, those of the definition, which it then returns too.
func (r *run) lookAtInstalled(ctx context.Context) ([]wanted, []*apply.Step, error) {
	var objects []wanted
	var items []apply.Item
	var err error
	if len(r.state.Records()) > 0 && !r.node.fromInputs {
		err = r.connect(ctx)
		items = recordedItems(r.state.Records())
	} else {
		objects, err = r.load(ctx)
		items = r.wantedItems(objects)
	}
	if err != nil {
		return nil, nil, err
	}
	steps, err := r.engine.Look(ctx, items)
	return objects, steps, err
}
