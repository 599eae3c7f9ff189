package apply

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/redact"
)

// compare is the one comparison: what the server says an apply would store, set
// against what it stores now. It reports stale if Live has moved on meanwhile.
func (e *Engine) compare(ctx context.Context, step *Step) (stale bool, err error) {
	predicted, err := e.predict(ctx, step)
	if refusesDryRun(err) {
		predicted, err = e.guess(step)
	}
	if err != nil {
		return false, e.refuse(ctx, step, err)
	}
	step.Fields = differencesOf(step.Live, predicted)
	if len(step.Fields) > 0 {
		step.Action = Update
	}
	e.warnOfFallingReplicas(step)
	if len(step.Fields) > 0 || len(step.authors) > 0 || !e.Holder.hasMarked(step.Live) || step.isHandedOver() {
		step.work = applyWork
	}
	return len(step.Fields) > 0 && predicted.GetResourceVersion() != step.Live.GetResourceVersion(), nil
}

func (e *Engine) warnOfFallingReplicas(step *Step) {
	replicas := field.Keys("spec", "replicas")
	if _, declared := replicas.Get(step.Object); declared {
		return
	}
	for _, difference := range step.Fields {
		if difference.Path.HasPrefix(replicas) && difference.After != nil {
			e.Report.Warn("%s: the definition has dropped spec.replicas, so it goes from %v to its default of %v; "+
				"to leave it to an autoscaler, list it in ignore_fields", step.Ref, difference.Before, difference.After)
		}
	}
}

// refuse turns the server's "no" to a dry run into the step's refusal, and
// returns any error that says nothing of the definition.
func (e *Engine) refuse(ctx context.Context, step *Step, err error) error {
	class := fault.Of(err)
	awaitsCRD := step.awaitsCRD && !class.Retryable
	if isRace(err) && !awaitsCRD || class.Retryable || class.Reason == kube.ReasonUnauthorized {
		return err
	}
	if kube.IsForbidden(err) && !strings.Contains(err.Error(), "denied") {
		return err
	}
	step.Action, step.work = Update, applyWork
	step.Fields = declaredDifferences(step.Live, e.desired(step))
	if awaitsCRD {
		return nil
	}
	if step.Refusal = err; isImmutable(err) {
		return e.considerReplacing(ctx, step)
	}
	return nil
}

func (e *Engine) predict(ctx context.Context, step *Step) (*kube.Object, error) {
	predicted, err := e.applyOverHandEdits(ctx, step, kube.Write{DryRun: true})
	if step.byPatch {
		step.authors = nil
		if err == nil {
			err = e.checkRecords(step, predicted)
		}
		return predicted, err
	}
	leftovers, keepsDropped := pathsWithLeftovers(err), false
	if err == nil {
		keepsDropped, err = e.keepsDropped(ctx, step, predicted)
	}
	if err == nil && len(step.authors) == 0 && !keepsDropped || err != nil && len(leftovers) == 0 {
		return predicted, err
	}
	// A dry run cannot make others' fields ours first, so a merge patch stands in for that apply.
	target := e.rewritten(step, leftovers)
	if keepsDropped {
		target = e.withoutDropped(step)
	}
	patch := field.MergePatch(step.Live.Object, target)
	predicted, patchErr := e.Client.Merge(ctx, step.Ref, step.Live, patch, kube.Write{Manager: e.Holder.manager(), DryRun: true})
	if err != nil && fault.Is(patchErr, kube.ReasonInvalid) {
		return nil, err
	}
	if keepsDropped && isImmutable(patchErr) {
		// The server credits an object's first writer with what it generated itself, such as a Job's selector.
		e.Report.Warn("%s: fields that the definition lacks stay, since this server cannot remove them: %v", step.Ref, patchErr)
		return e.applyOverHandEdits(ctx, step, kube.Write{DryRun: true})
	}
	if err != nil || keepsDropped {
		step.repair = patch
	}
	return predicted, patchErr
}

// applyOverHandEdits takes fields from anyone but another current holder.
func (e *Engine) applyOverHandEdits(ctx context.Context, step *Step, write kube.Write) (*kube.Object, error) {
	others := e.rivals(step)
	write.Force = write.DryRun && len(others) == 0
	stored, err := e.applyTo(ctx, step, write)
	conflicts := fieldConflicts(err)
	if len(conflicts) == 0 {
		return stored, err
	}
	for _, other := range others {
		if fields := conflicts[other.manager()]; len(fields) > 0 {
			return nil, e.contest(step, strings.Join(fields, ", "), other)
		}
	}
	if !write.DryRun {
		for _, manager := range slices.Sorted(maps.Keys(conflicts)) {
			e.Report.Warn("%s: overriding %s, last set by %s", step.Ref, strings.Join(conflicts[manager], ", "), manager)
		}
	}
	write.Force = true
	return e.applyTo(ctx, step, write)
}

func (e *Engine) contest(step *Step, fields string, other Holder) error {
	return fault.Permanent(fault.OwnershipConflict,
		"%s: %s wants to change %s, which %s sets differently; make the two definitions agree, or give each its own object",
		step.Ref, e.Holder, fields, other)
}

// fieldConflicts lists, by manager, the fields over which an apply was refused.
func fieldConflicts(err error) map[string][]string {
	conflicts := map[string][]string{}
	for _, cause := range kube.Causes(err) {
		if cause.Type == metav1.CauseTypeFieldManagerConflict {
			_, quoted, _ := strings.Cut(cause.Message, `"`)
			manager, _, _ := strings.Cut(quoted, `"`)
			conflicts[manager] = append(conflicts[manager], strings.TrimPrefix(cause.Field, "."))
		}
	}
	return conflicts
}

// isRace reports that the object changed, came or went since we read it.
func isRace(err error) bool {
	if kube.IsConflict(err) {
		return len(fieldConflicts(err)) == 0
	}
	return kube.IsGone(err) ||
		slices.ContainsFunc(kube.Causes(err), func(cause metav1.StatusCause) bool { return cause.Field == "metadata.uid" })
}

func differencesOf(live, predicted *kube.Object) []field.Difference {
	return masked(live, field.Diff(comparablePart(live.Object), comparablePart(predicted.Object)))
}

// declaredDifferences is the rough comparison for when the server would not predict.
func declaredDifferences(live *kube.Object, desired map[string]any) []field.Difference {
	merged := live.DeepCopy()
	field.Merge(merged.Object, desired)
	return differencesOf(live, merged)
}

// comparablePart leaves out what changes without anyone asking, and the marks.
func comparablePart(object map[string]any) map[string]any {
	part := maps.Clone(object)
	delete(part, "status")
	delete(part, "apiVersion")
	given, _ := object["metadata"].(map[string]any)
	metadata := maps.Clone(given)
	for _, key := range []string{"managedFields", "resourceVersion", "generation", "selfLink", "labels", "annotations"} {
		delete(metadata, key)
	}
	labels, _ := given["labels"].(map[string]any)
	if labels = withoutMarks(labels); len(labels) > 0 {
		metadata["labels"] = labels
	}
	annotations, _ := given["annotations"].(map[string]any)
	annotations = maps.Clone(annotations)
	maps.DeleteFunc(annotations, isRecord)
	// The server counts a DaemonSet's template changes here.
	delete(annotations, templateGeneration)
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	part["metadata"] = metadata
	return part
}

const templateGeneration = "deprecated.daemonset.template.generation"

func withoutMarks(labels map[string]any) map[string]any {
	labels = maps.Clone(labels)
	maps.DeleteFunc(labels, func(label string, _ any) bool {
		_, isMark := holderID(label)
		return isMark
	})
	return labels
}

// masked hides a Secret's values, and the JSON copies of it that kubectl and others keep in annotations.
func masked(object *kube.Object, differences []field.Difference) []field.Difference {
	if object.GetKind() != "Secret" || object.GetAPIVersion() != "v1" {
		return differences
	}
	for i := range differences {
		difference := &differences[i]
		isCopy := difference.Path.HasPrefix(field.Keys("metadata", "annotations")) && (holdsJSON(difference.Before) || holdsJSON(difference.After))
		// Values may also stand under a misspelt key.
		if !isCopy && slices.Contains([]string{"metadata", "type", "immutable"}, difference.Path[0].Key) {
			continue
		}
		if difference.Before != nil {
			difference.Before = redact.Mask
		}
		if difference.After != nil {
			difference.After = redact.Mask
		}
	}
	return differences
}

func holdsJSON(value any) bool {
	text, _ := value.(string)
	return strings.HasPrefix(strings.TrimSpace(text), "{")
}
