package operations

import (
	"context"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// recastMaster turns a Master into a resource node that has no definition and
// connects through that Master. Any other node stays as it is.
func (c *Call) recastMaster() {
	// The types are read again with the node, which reports their failure.
	types, err := dsltype.Plugin()
	if err != nil || !slices.Contains(hierarchyOf(types, c.params.Node), masterType) {
		return
	}
	c.params.Relationships = []protocol.Relationship{{Target: protocol.Target{Node: c.params.Node}}}
	c.params.Node, c.forMaster = protocol.Node{ID: c.params.Node.ID, Type: typePrefix + "ResourceBase"}, true
}

// performVerb runs one of the kube_* methods.
func performVerb(ctx context.Context, call *Call, method string, body func(*run, context.Context, *verbInputs) error) (Outcome, error) {
	if call.recastMaster(); !call.forMaster {
		return Outcome{}, fault.Permanent(fault.InvalidParams, "%s runs on a Master, and node %s is a %s", method, call.params.Node.ID, call.params.Node.Type)
	}
	inputs, err := readVerbInputs(method, call.params.Inputs)
	if err != nil {
		return Outcome{}, err
	}
	return operation{name: method, readOnly: inputs.dryRun, body: func(r *run, ctx context.Context) error {
		r.node.namespace = inputs.namespace
		return body(r, ctx, inputs)
	}}.perform(ctx, call)
}

// planMasterRemoval goes by the inventory alone, and connects only if that holds something.
func (r *run) planMasterRemoval(ctx context.Context) ([]*apply.Step, error) {
	for _, record := range r.state.Records() {
		if !record.Held {
			r.state.Drop(record.Ref().ID())
		}
	}
	if len(r.state.Records()) == 0 {
		return nil, nil
	}
	if err := r.connect(ctx); err != nil {
		return nil, err
	}
	return r.engine.PlanRemoval(ctx, recordedItems(r.state.Records()))
}

// reportDryRun says what steps would do. It logs them, since a manager shows no result.
func (r *run) reportDryRun(steps []*apply.Step) error {
	r.reportChanges(steps)
	if err := apply.FirstRefusal(steps); err != nil {
		return err
	}
	for _, step := range steps {
		if step.Writes() {
			r.report.Warn("dry run: would %s %s", step.Action, step.Ref)
		} else {
			r.report.Warn("dry run: would not change %s", step.Ref)
		}
	}
	return nil
}
