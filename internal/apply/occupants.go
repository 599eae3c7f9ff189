package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const occupantPageSize = 500

// spareIfOccupied keeps a Namespace or CRD whose deletion would take another
// deployment's objects with it. Our mark stays, so that a later delete can finish.
func (e *Engine) spareIfOccupied(ctx context.Context, step *Step) error {
	occupant, err := e.occupantOf(ctx, step)
	if occupant != "" {
		step.Retain()
		e.Report.Warn("keeping %s: deleting it would delete %s", step.Ref, occupant)
	}
	return err
}

// SpareOccupied does so for deletions that were planned elsewhere.
func (e *Engine) SpareOccupied(ctx context.Context, steps []*Step) error {
	for _, step := range steps {
		if step.Action == Delete && step.Live.GetDeletionTimestamp() == nil {
			if err := e.spareIfOccupied(ctx, step); err != nil {
				return err
			}
		}
	}
	return nil
}

// occupantOf describes one of others' objects that would go with the step's; empty if there is none.
func (e *Engine) occupantOf(ctx context.Context, step *Step) (string, error) {
	if isNamespace(step.Ref) {
		e.searching.Lock()
		defer e.searching.Unlock()
	}
	resources, namespace, err := e.contentsOf(ctx, step)
	if err != nil {
		return "", fmt.Errorf("see what %s holds: %w", step.Ref, err)
	}
	var mutex sync.Mutex
	var occupants, unreadable []string
	err = inParallel(ctx, e.Concurrency, resources, func(resource kube.Resource) error {
		occupant, err := e.firstOccupant(ctx, resource, namespace)
		mutex.Lock()
		defer mutex.Unlock()
		switch {
		case occupant != "":
			occupants = append(occupants, occupant)
		case kube.IsForbidden(err):
			unreadable = append(unreadable, resource.Plural)
		case !kube.IsNotFound(err) && !fault.Is(err, fault.Reason(metav1.StatusReasonMethodNotAllowed)):
			return err
		}
		return nil
	})
	switch {
	case err != nil:
		return "", fmt.Errorf("see what %s holds: %w", step.Ref, err)
	case len(occupants) > 0:
		return slices.Min(occupants), nil
	case len(unreadable) > 0:
		e.Report.Warn("%s: the account may not list %d kinds in it (%s among them), so other deployments' objects of those kinds do not protect it",
			step.Ref, len(unreadable), slices.Min(unreadable))
	}
	return "", nil
}

// contentsOf lists the collections that go with an object; none for most.
func (e *Engine) contentsOf(ctx context.Context, step *Step) (resources []kube.Resource, namespace string, err error) {
	switch {
	case isCRD(step.Ref):
		resource, found, err := e.kindOf(ctx, step.Live)
		if !found {
			return nil, "", err
		}
		return []kube.Resource{resource}, "", nil
	case isNamespace(step.Ref):
		resources, err = e.namespacedResources(ctx)
		return resources, step.Ref.Name, err
	}
	return nil, "", nil
}

func (e *Engine) namespacedResources(ctx context.Context) ([]kube.Resource, error) {
	groups, err := e.Client.Groups(ctx)
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	var all []kube.Resource
	err = inParallel(ctx, e.Concurrency, slices.Collect(maps.Keys(groups)), func(group string) error {
		seen := map[string]bool{"Event": true}
		for _, version := range groups[group] {
			resources, err := e.Client.DeletableResources(ctx, group, version)
			if fault.Is(err, fault.Reason(metav1.StatusReasonServiceUnavailable)) && IsCustom(kube.Resource{Group: group}) {
				// A broken aggregated API must not stop every uninstall on the cluster.
				e.Report.Warn("the API %s/%s is unavailable, so its objects were not looked for", group, version)
				continue
			}
			if err != nil {
				return err
			}
			mutex.Lock()
			for _, resource := range resources {
				if resource.Namespaced && !seen[resource.Kind] {
					seen[resource.Kind] = true
					all = append(all, resource)
				}
			}
			mutex.Unlock()
		}
		return nil
	})
	return all, err
}

func (e *Engine) firstOccupant(ctx context.Context, resource kube.Resource, namespace string) (string, error) {
	query := kube.Query{Namespace: namespace, MetadataOnly: true, Limit: occupantPageSize}
	for {
		page, err := e.Client.List(ctx, resource, query)
		if err != nil {
			return "", err
		}
		for _, object := range page.Items {
			if holders := e.protectors(resource, object); len(holders) > 0 {
				ref := kube.Ref{Resource: resource, Namespace: object.GetNamespace(), Name: object.GetName()}
				return fmt.Sprintf("%s, held by %s", ref, namesOf(holders)), nil
			}
		}
		if query.Continue = page.Continue; query.Continue == "" {
			return "", nil
		}
	}
}

// protectors lists the holders of an object who are not leaving with us.
func (e *Engine) protectors(resource kube.Resource, object *kube.Object) []Holder {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	// Controllers copy labels, marks included, to children that outlive their parent by a moment.
	mayBeCopy := resource.Is("", "Endpoints") || len(object.GetOwnerReferences()) > 0
	return slices.DeleteFunc(e.Holder.others(object), func(holder Holder) bool {
		return holder.sameDeployment(e.Holder) && !e.Policy.SiblingsStay || mayBeCopy && !hasManager(object, holder.manager(), "")
	})
}
