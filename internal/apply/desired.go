package apply

import (
	"context"
	"maps"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// desired returns the object that we send for a step.
func (e *Engine) desired(step *Step) map[string]any {
	object := field.Copy(step.Object)
	leaveBlanksToControllers(step.Ref, object)
	e.leaveIgnoredFields(step, object)
	maps.DeleteFunc(mapAt(object, field.Keys("metadata", "annotations")), isRecord)
	labelsPath := field.Keys("metadata", "labels")
	// An exported object carries the marks of whoever held it.
	labels := withoutMarks(mapAt(object, labelsPath))
	if len(labels) == 0 {
		labels = inheritedLabels(step.Ref, object)
	}
	if step.Held {
		labels[e.Holder.mark()] = e.Holder.name
	}
	if len(labels) > 0 {
		labelsPath.Set(object, labels)
	} else {
		labelsPath.Set(object, nil)
	}
	return object
}

func mapAt(object map[string]any, path field.Path) map[string]any {
	value, _ := path.Get(object)
	found, _ := value.(map[string]any)
	return found
}

// inheritedLabels are those that the server gives an object with none, and that our mark would displace.
func inheritedLabels(ref kube.Ref, object map[string]any) map[string]any {
	labels := map[string]any{}
	if ref.Is("batch", "Job") || ref.Is("", "ReplicationController") {
		maps.Copy(labels, mapAt(object, field.Keys("spec", "template", "metadata", "labels")))
	}
	return labels
}

// leaveBlanksToControllers drops placeholders that a controller fills in, since applying them would blank its work.
func leaveBlanksToControllers(ref kube.Ref, object map[string]any) {
	dropBlankBundle := func(holder any) {
		if config, ok := holder.(map[string]any); ok && config["caBundle"] == "" {
			delete(config, "caBundle")
		}
	}
	switch {
	case ref.Is("rbac.authorization.k8s.io", "ClusterRole") && object["aggregationRule"] != nil && field.IsEmpty(object["rules"]):
		delete(object, "rules")
	case ref.Is("apiregistration.k8s.io", "APIService"):
		dropBlankBundle(object["spec"])
	case isCRD(ref):
		dropBlankBundle(mapAt(object, field.Keys("spec", "conversion", "webhook", "clientConfig")))
	case ref.Group == "admissionregistration.k8s.io":
		webhooks, _ := object["webhooks"].([]any)
		for _, webhook := range webhooks {
			config, _ := field.Keys("clientConfig").Get(webhook)
			dropBlankBundle(config)
		}
	}
}

// applyTo applies the step's definition to its Live object.
func (e *Engine) applyTo(ctx context.Context, step *Step, write kube.Write) (*kube.Object, error) {
	write.Manager = e.Holder.manager()
	// Managed fields know nothing of what was patched, even once the server is upgraded.
	if len(recordsOf(step.Live)) > 0 {
		return e.applyByPatch(ctx, step, write)
	}
	stored, err := sendDesired(step.Ref, e.desired(step), func(object map[string]any) (*kube.Object, error) {
		if step.Ref.Is("", "Service") {
			// Old servers pass over the UID of a Service that is gone, and would revive it.
			field.Keys("metadata", "resourceVersion").Set(object, step.Live.GetResourceVersion())
		}
		return e.Client.Apply(ctx, step.Ref, step.Live.GetUID(), object, write)
	})
	if kube.LacksApply(err) {
		return e.applyByPatch(ctx, step, write)
	}
	return stored, err
}

// createFrom creates the step's object, unless the name is taken.
func (e *Engine) createFrom(ctx context.Context, step *Step, dryRun bool) (*kube.Object, error) {
	write := kube.Write{Manager: e.Holder.manager(), DryRun: dryRun}
	stored, err := sendDesired(step.Ref, e.desired(step), func(object map[string]any) (*kube.Object, error) {
		return e.Client.Create(ctx, step.Ref, object, write)
	})
	if kube.NeedsPost(err) {
		return e.createByPost(ctx, step, write)
	}
	return stored, err
}

// sendDesired sends an object again without the empty spec that a node type may
// have injected, if the kind turns out to have none, or spelt as an old server wants.
func sendDesired(ref kube.Ref, object map[string]any, send func(map[string]any) (*kube.Object, error)) (*kube.Object, error) {
	stored, err := send(object)
	if spellOut(ref, object, err) {
		stored, err = send(object)
	}
	if spec, given := object["spec"]; given && field.IsEmpty(spec) &&
		fault.Is(err, kube.ReasonInvalid) && strings.Contains(err.Error(), ".spec: field not declared") {
		delete(object, "spec")
		return send(object)
	}
	return stored, err
}
