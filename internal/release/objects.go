package release

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

const concurrency = 8

// locate gives each document its address. A kind that is not served gets one without a plural.
func (r *Release) locate(ctx context.Context, documents []Document) ([]*apply.Step, error) {
	steps := make([]*apply.Step, len(documents))
	for i, document := range documents {
		object := &kube.Object{Object: field.Copy(document.Object)}
		kind := object.GroupVersionKind()
		served, err := r.Client.Resources(ctx, kind.Group, kind.Version)
		if err != nil {
			return nil, err
		}
		ref := kube.Ref{Name: object.GetName()}
		if at := slices.IndexFunc(served, func(resource kube.Resource) bool { return resource.Kind == kind.Kind }); at >= 0 {
			ref.Resource = served[at]
		} else if resource, found, err := r.Client.FindKind(ctx, kind.Group, kind.Kind); err != nil {
			return nil, err
		} else if ref.Resource = resource; !found {
			ref.Resource = kube.Resource{Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Namespaced: true}
		}
		if ref.Namespaced {
			ref.Namespace = cmp.Or(object.GetNamespace(), r.Namespace)
		}
		if ref.Plural != "" {
			object.SetNamespace(ref.Namespace)
		}
		steps[i] = &apply.Step{Item: apply.Item{Ref: ref, Object: object.Object, Where: document.Template}, Action: apply.Unchanged}
	}
	return steps, nil
}

// Look reads the objects of some documents.
func (r *Release) Look(ctx context.Context, documents []Document) ([]*apply.Step, error) {
	steps, err := r.locate(ctx, documents)
	if err != nil {
		return nil, err
	}
	return steps, r.fetch(ctx, steps)
}

func (r *Release) fetch(ctx context.Context, steps []*apply.Step) error {
	return each(steps, func(step *apply.Step) (err error) {
		if step.Ref.Plural == "" {
			return nil
		}
		if step.Ref, step.Live, err = r.Client.Locate(ctx, step.Ref); step.Live != nil {
			r.Hide(manifest.SecretValues(step.Live.Object)...)
		}
		return err
	})
}

func each(steps []*apply.Step, do func(*apply.Step) error) error {
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, step := range steps {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			return do(step)
		})
	}
	return group.Wait()
}

func expires(step *apply.Step) bool {
	_, hasTTL := field.Keys("spec", "ttlSecondsAfterFinished").Get(step.Object)
	return hasTTL && step.Ref.Is("batch", "Job")
}

// marked returns a step's object with Helm's marks.
func (r *Release) marked(step *apply.Step) map[string]any {
	object := field.Copy(step.Object)
	field.Keys("metadata", "labels", managedByLabel).Set(object, "Helm")
	field.Keys("metadata", "annotations", nameAnnotation).Set(object, r.Name)
	field.Keys("metadata", "annotations", namespaceAnnotation).Set(object, r.Namespace)
	return object
}

func (r *Release) write(steps []*apply.Step) error {
	objects := make([]map[string]any, len(steps))
	for i, step := range steps {
		objects[i] = r.marked(step)
	}
	if err := r.Driver.Apply(objects, r.Settings.Replace); err != nil {
		return err
	}
	r.Client.ForgetResources()
	r.Report.Progress("apply", len(steps), len(steps), "applied "+r.String())
	return nil
}

func ownerOf(live *kube.Object) Address {
	annotations := live.GetAnnotations()
	return Address{Namespace: annotations[namespaceAnnotation], Name: annotations[nameAnnotation]}
}

// dropped plans the removal of what the revisions have made, and keep does not name.
func (r *Release) dropped(ctx context.Context, revisions []*Revision, keep []Document) ([]*apply.Step, error) {
	all := slices.Clone(keep)
	for _, revision := range revisions {
		all = append(all, revision.Documents...)
	}
	located, err := r.locate(ctx, all)
	if err != nil {
		return nil, err
	}
	var steps []*apply.Step
	seen := map[kube.ID]bool{}
	for i, step := range located {
		if !seen[step.Ref.ID()] && i >= len(keep) {
			steps = append(steps, step)
		}
		seen[step.Ref.ID()] = true
	}
	if err := r.fetch(ctx, steps); err != nil {
		return nil, err
	}
	steps = slices.DeleteFunc(steps, func(step *apply.Step) bool { return step.Live == nil || ownerOf(step.Live) != r.Address })
	for _, step := range steps {
		rendered := kube.Object{Object: step.Object}
		step.Action = apply.Delete
		if step.Live.GetAnnotations()[policyAnnotation] == "keep" || rendered.GetAnnotations()[policyAnnotation] == "keep" || apply.IsMarked(step.Live) {
			step.Action = apply.Keep
		}
	}
	// Manifests are in the order of installation.
	slices.Reverse(steps)
	return steps, r.SpareOccupied(ctx, steps)
}

// guardData refuses the deletions that would take data with them.
func (r *Release) guardData(steps []*apply.Step) {
	for _, step := range steps {
		if step.Action == apply.Delete && step.HoldsData() && !r.AllowDataLoss && step.Live.GetDeletionTimestamp() == nil {
			step.Refusal = fault.Permanent(fault.DataLoss,
				"dropping %s from %s would delete the data in it; keep it in the chart, or set allow_data_loss if that is meant", step.Ref, r.Address)
		}
	}
}

// Remove carries out the steps that delete, and waits until their objects are gone.
func (r *Release) Remove(ctx context.Context, steps []*apply.Step) error {
	return r.removeWith(ctx, steps, metav1.DeletePropagationBackground)
}

func (r *Release) removeWith(ctx context.Context, steps []*apply.Step, cascade metav1.DeletionPropagation) error {
	steps = slices.DeleteFunc(slices.Clone(steps), func(step *apply.Step) bool { return step.Action != apply.Delete })
	for _, step := range steps {
		if err := r.delete(ctx, step, cascade); err != nil {
			return err
		}
	}
	return r.awaitGone(ctx, steps)
}

func (r *Release) delete(ctx context.Context, step *apply.Step, cascade metav1.DeletionPropagation) error {
	const attempts = 10
	live := step.Live
	for attempt := 1; live != nil && live.GetUID() == step.Live.GetUID() && live.GetDeletionTimestamp() == nil; attempt++ {
		_, err := r.Client.Delete(ctx, step.Ref, live, kube.Deletion{Propagation: cascade})
		if !kube.IsConflict(err) || attempt == attempts {
			return err
		}
		if live, err = r.Client.Get(ctx, step.Ref); err != nil {
			return err
		}
	}
	return nil
}
