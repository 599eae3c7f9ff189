package operations

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/state"
	"github.com/cfy-kube/cfy-kube/internal/workload"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// KubeDelete deletes a named object that no node holds, or some of what the
// Master's instance holds, and waits until it is gone.
func KubeDelete(ctx context.Context, call *Call) (Outcome, error) {
	return performVerb(ctx, call, protocol.MethodKubeDelete, (*run).kubeDelete)
}

func (r *run) kubeDelete(ctx context.Context, in *verbInputs) error {
	steps, err := r.planDismissal(ctx, in)
	if err != nil {
		return err
	}
	if r.readOnly {
		return r.reportDryRun(steps)
	}
	if err := r.recordDismissal(steps); err != nil {
		return err
	}
	return r.dismiss(ctx, steps)
}

// planDismissal finds the objects that the inputs mean, and refuses those that must stay. It writes nothing.
func (r *run) planDismissal(ctx context.Context, in *verbInputs) ([]*apply.Step, error) {
	in.require("resource")
	selector := in.selection()
	r.node.policy.Deletion, r.node.policy.AllowDataLoss = in.deletion(), in.flag(protocol.InputAllowDataLoss)
	r.node.policy.SiblingsStay = true
	if in.err != nil {
		return nil, in.err
	}
	ref, err := r.connectTo(ctx, in)
	if err != nil {
		return nil, err
	}
	var items []apply.Item
	if selector == nil {
		items, err = r.namedItem(ctx, ref)
	} else {
		items, err = r.selectedItems(ctx, ref, selector)
	}
	if err != nil {
		return nil, err
	}
	steps, err := r.engine.PlanRemoval(ctx, items)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if step.Refusal, err = r.refuseDismissal(ctx, step); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// selection is nil if the inputs name one object.
func (in *verbInputs) selection() labels.Selector {
	text, isText := in.data("selector").(string)
	if !isText {
		text = labels.Set(in.pairs("selector")).String()
	}
	selector, err := labels.Parse(text)
	if err != nil {
		in.refuse("selector", "is no label selector: %v", err)
	}
	many := in.flag("all") || text != ""
	if many == (in.name != "") {
		in.refuse("name", "or else all or selector is required, but not both")
	}
	if !many {
		return nil
	}
	return selector
}

// deletion reads grace_period, and overrides as the API's DeleteOptions.
func (in *verbInputs) deletion() kube.Deletion {
	options := map[string]any{"kind": "DeleteOptions", "gracePeriodSeconds": in.number("grace_period", unset)}
	if err := workload.Override(options, "overrides", in.data("overrides")); in.err == nil {
		in.err = err
	}
	var deletion kube.Deletion
	for key, value := range options {
		switch grace, isNumber := value.(int64); {
		case key == "kind", key == "apiVersion", key == "gracePeriodSeconds" && grace == unset:
		case key == "gracePeriodSeconds" && isNumber && grace >= 0:
			deletion.GracePeriodSeconds = &grace
		case key == "gracePeriodSeconds":
			in.refuse("grace_period", "must be a whole number of seconds, 0 or more")
		case key == "propagationPolicy" && (value == "Foreground" || value == "Background" || value == "Orphan"):
			deletion.Propagation = metav1.DeletionPropagation(value.(string))
		default:
			in.refuse("overrides", "of a deletion takes only gracePeriodSeconds, and a propagationPolicy of Foreground, Background or Orphan")
		}
	}
	return deletion
}

// pinned lets the engine delete this very object, whoever made it, and no successor.
func pinned(step *apply.Step) apply.Item {
	return apply.Item{Ref: step.Ref, Memory: &apply.Memory{UID: step.Live.GetUID(), Held: true}}
}

func (r *run) namedItem(ctx context.Context, ref kube.Ref) ([]apply.Item, error) {
	found, err := r.engine.Look(ctx, []apply.Item{{Ref: ref}})
	if err != nil {
		return nil, err
	}
	live := found[0].Live
	record, _ := r.state.Find(ref.ID())
	// A controller may have made a namesake since the attempt that deleted the object.
	retrying := r.params.RetryNumber > 0 && record.UID != ""
	if live != nil && (!retrying || record.UID == live.GetUID()) {
		return []apply.Item{pinned(found[0])}, nil
	}
	if retrying {
		r.report.Info("deleted %s", ref)
	} else {
		r.report.Warn("%s does not exist, so there is nothing to delete%s", ref, hintForAbsent(ref))
	}
	r.state.Drop(ref.ID())
	return nil, nil
}

// selectedItems chooses only among what the instance holds: it never lists the cluster.
func (r *run) selectedItems(ctx context.Context, of kube.Ref, selector labels.Selector) ([]apply.Item, error) {
	found, err := r.engine.Look(ctx, recordedItems(slices.DeleteFunc(r.state.Records(), func(record state.Record) bool {
		return !record.Held || record.Ref().GroupKind() != of.GroupKind() || record.Namespace != of.Namespace
	})))
	if err != nil {
		return nil, err
	}
	var items []apply.Item
	for _, step := range found {
		if step.Live == nil || !r.engine.Holder.Holds(step.Live, step.Memory) {
			r.state.Drop(step.Ref.ID())
		} else if selector.Matches(labels.Set(step.Live.GetLabels())) {
			items = append(items, pinned(step))
		}
	}
	if len(items) == 0 && r.params.RetryNumber == 0 {
		r.report.Warn("no %s matches; all and selector reach only what kube_run and kube_expose made through this Master, in one namespace", of.Kind)
	}
	return items, nil
}

// recordDismissal notes each UID for the retries. Another's object is not held, so uninstall leaves it.
func (r *run) recordDismissal(steps []*apply.Step) error {
	if err := apply.FirstRefusal(steps); err != nil {
		return err
	}
	for _, step := range steps {
		if step.Action != apply.Delete {
			continue
		}
		record, _ := r.state.Find(step.Ref.ID())
		if !record.Held || !r.engine.Holder.Holds(step.Live, memoryOf(record)) {
			record = state.Record{}.At(step.Ref)
		}
		record.UID = step.Live.GetUID()
		r.state.Put(record)
	}
	return nil
}

func (r *run) dismiss(ctx context.Context, steps []*apply.Step) error {
	err := r.remove(ctx, steps, func(*apply.Step) bool { return false })
	r.reportChanges(steps)
	for _, step := range steps {
		if err == nil && step.Action == apply.Keep && step.Live.GetUID() == step.Memory.UID {
			err = fault.Permanent(fault.OwnershipConflict, "%s was not deleted, since a node has begun to use it", step.Ref)
		}
	}
	return err
}
