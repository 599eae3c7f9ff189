package operations

import (
	"context"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// A mistake in any other property must not strand the objects.
var propertiesForDeletion = []string{"client_config", "options", "use_external_resource", "allow_data_loss", "timeout", "concurrency"}

// Delete deletes what the instance holds, and waits until it is gone. It works
// from the inventory, and is safe to repeat and with no saved state.
func Delete(ctx context.Context, call *Call) (Outcome, error) {
	call.recastMaster()
	return operation{name: "delete", needs: propertiesForDeletion, excuse: (*run).excuseDefinition, body: (*run).delete}.perform(ctx, call)
}

func (r *run) delete(ctx context.Context) error {
	if err := r.refuseReinstall(); err != nil {
		return err
	}
	r.reportChanges(nil)
	steps, err := r.planDeletion(ctx)
	if err != nil && r.mayForget() && r.isOutOfReach(err) {
		r.forget(err)
		return nil
	}
	if err != nil || len(steps) == 0 {
		return err
	}
	err = r.remove(ctx, steps, func(*apply.Step) bool { return false })
	r.reportChanges(steps)
	return err
}

// isOutOfReach tells the errors of a cluster that is gone, or closed to us for good.
func (r *run) isOutOfReach(err error) bool {
	reasons := []fault.Reason{fault.Unreachable, fault.TLSFailed, fault.TokenFailed, fault.InvalidCredentials, fault.FileNotFound, kube.ReasonUnauthorized}
	return slices.Contains(reasons, fault.Of(err).Reason) || kube.IsForbidden(err) && len(r.state.Records()) == 0
}

// remove carries out a planned removal, and drops each record only once its
// object is settled, unless it is one that stays.
func (r *run) remove(ctx context.Context, steps []*apply.Step, stays func(*apply.Step) bool) error {
	for _, step := range steps {
		if step.Memory == nil && step.Writes() {
			r.state.Put(state.Record{UID: step.Live.GetUID(), Held: true}.At(step.Ref))
		}
	}
	if slices.ContainsFunc(steps, (*apply.Step).Writes) {
		if err := r.checkpoint(ctx, r.state); err != nil {
			return err
		}
	}
	return r.engine.Remove(ctx, steps, func(step *apply.Step) {
		if !stays(step) {
			r.state.Drop(step.Ref.ID())
		}
	})
}

func (r *run) planDeletion(ctx context.Context) ([]*apply.Step, error) {
	if r.forMaster {
		return r.planMasterRemoval(ctx)
	}
	recorded := len(r.state.Records()) > 0
	// Blueprints also map delete to another operation, to remove only what its inputs name.
	partial := r.node.fromInputs && r.params.WorkflowID != "uninstall"
	if r.sources.need = sourcesWanted; recorded && !partial {
		r.sources.need = sourcesSpared
	}
	var documents []document
	// A host without checkpoints may have lost the end of the inventory to a kill.
	if !recorded || partial || !r.params.Host.Checkpoint {
		var err error
		if documents, err = r.documentsForDeletion(ctx); err != nil && !recorded {
			return nil, r.excuseDefinition(err)
		}
	}
	if err := r.connect(ctx); err != nil {
		if !recorded && r.params.Host.Checkpoint && fault.Is(err, fault.InvalidCredentials) {
			// The intent is stored before any write, so an install with these settings wrote nothing.
			r.report.Warn("nothing is recorded, and the connection settings cannot be used, so there is nothing to delete: %v", err)
			return nil, nil
		}
		return nil, err
	}
	objects, err := r.resolve(ctx, documents, true)
	if err != nil && !recorded {
		return nil, r.excuseDefinition(err)
	}
	records := r.state.Records()
	if partial {
		records = r.namedByInputs(records, objects)
	}
	items := recordedItems(records)
	for _, object := range objects {
		if _, known := r.state.Find(object.ref.ID()); !known {
			items = append(items, apply.Item{Ref: object.ref})
		}
	}
	return r.engine.PlanRemoval(ctx, items)
}

// documentsForDeletion reads the properties that delete otherwise does without.
func (r *run) documentsForDeletion(ctx context.Context) ([]document, error) {
	whole, err := readNode(r.params, nil)
	if err != nil {
		return nil, err
	}
	r.node = whole
	return r.documents(ctx)
}

// excuseDefinition lets an uninstall follow an install that failed on the same mistake, before any write.
func (r *run) excuseDefinition(err error) error {
	mistakes := []fault.Reason{fault.InvalidProperty, fault.InvalidDefinition, fault.InvalidTemplate, fault.FileNotFound, fault.LimitExceeded}
	if len(r.state.Records())+len(r.state.Releases()) > 0 || !slices.Contains(mistakes, fault.Of(err).Reason) {
		return err
	}
	r.reportChanges(nil)
	r.report.Warn("nothing is recorded, and the definition cannot be read, so nothing was deleted: %v", err)
	return nil
}

func (r *run) namedByInputs(records []state.Record, objects []wanted) []state.Record {
	defined := map[kube.ID]bool{}
	for _, object := range objects {
		defined[object.ref.ID()] = true
	}
	return slices.DeleteFunc(records, func(record state.Record) bool {
		fromFile := r.node.usesFiles() && r.node.definesKey(record.Key)
		inline := !r.node.usesFiles() && record.FromInputs && record.Key == state.InlineKey && r.params.WorkflowID == ""
		return !fromFile && !inline && !defined[record.Ref().ID()]
	})
}
