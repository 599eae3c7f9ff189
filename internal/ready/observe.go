package ready

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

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
	ref, object, err := w.client.Locate(ctx, w.knownOf(entry).ref)
	if err != nil {
		return err
	}
	w.update(entry, func(known *knowledge) { known.ref = ref })
	w.observe(ctx, entry, object)
	return nil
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
