package ready

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const discoveryLag = 500 * time.Millisecond

// mayPass reports an error that a wait outlasts. A 401 is one, since the
// transport renews its token.
func mayPass(err error) bool {
	return fault.Of(err).Retryable || apierrors.IsUnauthorized(err) || errors.Is(err, context.DeadlineExceeded)
}

// read gets the entry's object by name, under whichever version is served.
func (w *waiter) read(ctx context.Context, entry *entry) error {
	select {
	case w.reads <- struct{}{}:
		defer func() { <-w.reads }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ref := w.knownOf(entry).ref
	object, err := w.client.Get(ctx, ref)
	if kube.IsNotServed(err) {
		object, err = w.readElsewhere(ctx, entry, ref)
	}
	if err != nil {
		return err
	}
	w.observe(ctx, entry, object)
	return nil
}

func (w *waiter) readElsewhere(ctx context.Context, entry *entry, ref kube.Ref) (*kube.Object, error) {
	served, found, err := w.findServed(ctx, ref.Resource)
	if err != nil || !found {
		return nil, err
	}
	ref.Resource = served
	w.update(entry, func(known *knowledge) { known.ref = ref })
	object, err := w.client.Get(ctx, ref)
	if kube.IsNotServed(err) {
		// Discovery lags behind a change to a CRD.
		return nil, fault.Transient(fault.UnknownKind, "%s is listed but not served: %w", served.APIVersion(), err)
	}
	return object, err
}

// findServed does not take discovery's first no: while a CRD moves to another
// version, there is a moment when discovery lists the kind under neither.
func (w *waiter) findServed(ctx context.Context, resource kube.Resource) (served kube.Resource, found bool, err error) {
	w.client.ForgetResources()
	if served, found, err = w.client.FindKind(ctx, resource.Group, resource.Kind); err != nil || found {
		return served, found, err
	}
	definition, err := w.client.Get(ctx, kube.Ref{
		Resource: kube.Resource{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition", Plural: "customresourcedefinitions"},
		Name:     resource.Plural + "." + resource.Group,
	})
	if err != nil {
		if err := kube.Sleep(ctx, discoveryLag); err != nil {
			return served, false, err
		}
		w.client.ForgetResources()
		return w.client.FindKind(ctx, resource.Group, resource.Kind)
	}
	if definition != nil {
		for _, version := range fieldsOf(definition).items("spec.versions") {
			if version.flag("served") {
				resource.Version = version.text("name")
				return resource, true, nil
			}
		}
	}
	return served, false, nil
}

// observe records what now stands under the entry's name: nothing, if object is nil.
func (w *waiter) observe(ctx context.Context, entry *entry, object *kube.Object) {
	known := w.knownOf(entry)
	if object == nil || known.uid != "" && object.GetUID() != known.uid {
		w.observeGone(entry, known.object, object != nil)
		return
	}
	w.record(entry, object, w.goal.present(ctx, w.reader, entry, fieldsOf(object)))
}

func (w *waiter) observeGone(entry *entry, last *kube.Object, replaced bool) {
	var content fields
	if last != nil {
		content = fieldsOf(last)
	}
	w.record(entry, last, w.goal.absent(entry, content, replaced))
}

func (w *waiter) record(entry *entry, object *kube.Object, result verdict) {
	w.update(entry, func(known *knowledge) {
		if known.verdict.state != Waiting {
			return
		}
		if object != nil && known.uid == "" {
			known.uid = object.GetUID()
		}
		if object != nil && known.object != nil && object.GetGeneration() != known.object.GetGeneration() {
			known.pod = ""
		}
		known.object, known.verdict, known.outage = object, result, ""
	})
}
