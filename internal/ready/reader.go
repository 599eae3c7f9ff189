package ready

import (
	"cmp"
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const maxListed = 100

// reader reads the objects around a target. It does not ask again for a list
// that was forbidden.
type reader struct {
	client *kube.Client
	// classes holds StorageClasses by name, refusals errors by collection.
	classes, refusals sync.Map
}

func (r *reader) storageClass(ctx context.Context, name string) (*kube.Object, error) {
	if class, known := r.classes.Load(name); known {
		return class.(*kube.Object), nil
	}
	classes := kube.Resource{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass", Plural: "storageclasses"}
	class, err := r.client.Get(ctx, kube.Ref{Resource: classes, Name: name})
	if class != nil {
		r.classes.Store(name, class)
	}
	return class, err
}

func (r *reader) list(ctx context.Context, kind, plural string, query kube.Query) ([]*kube.Object, error) {
	collection := query.Namespace + "/" + plural
	if refusal, refused := r.refusals.Load(collection); refused {
		return nil, refusal.(error)
	}
	query.Limit = maxListed
	page, err := r.client.List(ctx, kube.Resource{Version: "v1", Kind: kind, Plural: plural, Namespaced: true}, query)
	if kube.IsForbidden(err) {
		r.refusals.Store(collection, err)
	}
	return page.Items, err
}

func (r *reader) events(ctx context.Context, about fields, selector string) ([]*kube.Object, error) {
	return r.list(ctx, "Event", "events", kube.Query{
		Namespace:     cmp.Or(about.text("metadata.namespace"), metav1.NamespaceDefault),
		FieldSelector: "involvedObject.uid=" + about.text("metadata.uid") + "," + selector,
	})
}

func (r *reader) pods(ctx context.Context, workload fields) ([]*kube.Object, error) {
	given := workload.child("spec.selector")
	if kind := workload.text("kind"); kind == "ReplicationController" || kind == "DeploymentConfig" {
		given = fields{"matchLabels": map[string]any(given)}
	}
	var parsed metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(given, &parsed); err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(&parsed)
	if err != nil || selector.String() == labels.Everything().String() {
		return nil, err
	}
	return r.list(ctx, "Pod", "pods", kube.Query{
		Namespace:     workload.text("metadata.namespace"),
		LabelSelector: selector.String(),
		FieldSelector: "status.phase!=Succeeded",
	})
}
