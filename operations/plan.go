package operations

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// Plan says what Update would do, and fails where it would. It changes nothing.
func Plan(ctx context.Context, call *Call) (Outcome, error) {
	planning := operation{name: "plan", readOnly: true, body: (*run).plan}
	// Faulty inputs are reported when the node is read.
	if inputs, _ := ordered.DecodeMap(call.params.Inputs); inputs.Get(protocol.InputRemoved) == true {
		planning.needs = propertiesForDeletion
		call.recastMaster()
	}
	return planning.perform(ctx, call)
}

func (r *run) plan(ctx context.Context) error {
	var plan reconciliation
	var err error
	if r.input(protocol.InputRemoved) {
		plan.pruning, err = r.planDeletion(ctx)
		if err == nil && len(plan.pruning) > 0 {
			err = r.engine.Foresee(ctx, plan.pruning)
		}
	} else {
		plan, err = r.compare(ctx, !r.defersPruning())
	}
	if err != nil {
		return err
	}
	r.reportPlan(plan)
	if r.input(protocol.InputReportRefusals) {
		return nil
	}
	return plan.firstRefusal()
}
