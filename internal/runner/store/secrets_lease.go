package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const (
	defaultLeaseDuration = 15 * time.Second
	longestLeaseSeconds  = 300
	renewalsPerDuration  = 10
	observePause         = 200 * time.Millisecond
	releaseTimeout       = 10 * time.Second
)

var leaseResource = kube.Resource{Group: "coordination.k8s.io", Version: "v1", Kind: "Lease", Plural: "leases", Namespaced: true}

func (s *Secrets) leaseRef(id string) kube.Ref {
	return kube.Ref{Resource: leaseResource, Namespace: s.namespace, Name: objectName(id)}
}

// lease is one run's hold on a deployment.
type lease struct {
	client       *kube.Client
	ref          kube.Ref
	id, identity string
	duration     time.Duration

	mutex sync.Mutex
	live  *kube.Object
	// lost, once set, stays: the state may have changed since, even if the lock is free again.
	lost error
}

// Lock takes the deployment's Lease, and renews it until unlock deletes it.
func (s *Secrets) Lock(ctx context.Context, id string, holder Holder) (func(), error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	if err := s.checkPermissions(ctx); err != nil {
		return nil, err
	}
	held := &lease{
		client: s.client, ref: s.leaseRef(id), id: id, identity: holder.Host + "_" + newToken(),
		duration: cmp.Or(s.LeaseDuration, defaultLeaseDuration),
	}
	expired, err := held.acquire(ctx, holder, s.Notify)
	if _, locked := errors.AsType[*LockedError](err); locked {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("lock deployment %q: %w", id, err)
	}
	stop := held.keepAlive(ctx)
	if expired {
		if err := s.fence(ctx, id); err != nil {
			stop() // The Lease is left to expire, so that the next run fences too.
			return nil, fmt.Errorf("take over the lock of %q: %w", id, err)
		}
	}
	unlock := sync.OnceFunc(func() {
		s.leases.CompareAndDelete(id, held)
		stop()
		held.release(ctx)
	})
	if err := s.sweep(ctx, held); err != nil {
		unlock()
		return nil, err
	}
	s.leases.Store(id, held)
	return unlock, nil
}

// Confirm fails unless the lock is still this run's.
func (s *Secrets) Confirm(ctx context.Context, id string) error {
	return s.underLock(ctx, id, func(ctx context.Context, held *lease) error { return held.renew(ctx) })
}

func (s *Secrets) underLock(ctx context.Context, id string, write func(context.Context, *lease) error) error {
	held, locked := s.leases.Load(id)
	if !locked {
		return fmt.Errorf("save the state: this run does not hold the lock of %q", id)
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := write(ctx, held.(*lease)); err != nil {
		return fmt.Errorf("save the state: %w", err)
	}
	return nil
}

// acquire compares no clocks. A Lease that changes has a live holder; one that
// stays the same for its whole duration, as measured here, has expired.
func (l *lease) acquire(ctx context.Context, holder Holder, notify func(string)) (expired bool, err error) {
	var seen *kube.Object
	var since time.Time
	for {
		asked := time.Now()
		live, err := l.client.Get(ctx, l.ref)
		switch {
		case err != nil:
			return false, err
		case live == nil:
			l.live, err = l.client.Post(ctx, l.ref, l.claim(holder), asWriter)
			if kube.IsGone(err) || fault.Is(err, fault.Terminating) {
				return false, fmt.Errorf("the state's namespace %s does not exist, or is being deleted; create it, or choose another with --state-namespace", l.ref.Namespace)
			}
			if !kube.IsConflict(err) {
				return expired, err
			}
		case live.GetLabels()[labelDeployment] != labelValue(l.id):
			return false, foreign(l.ref)
		case l.holds(live): // The answer to our claim was lost.
			l.live = live
			return expired, nil
		case seen == nil:
			seen, since = live, time.Now()
		case live.GetResourceVersion() != seen.GetResourceVersion():
			return false, &LockedError{ID: l.id, Holder: holderOf(live)}
		case asked.Sub(since) >= durationOf(live):
			expired = true
			if l.live, err = l.client.Merge(ctx, l.ref, live, l.claim(holder), asWriter); !kube.IsConflict(err) && !kube.IsGone(err) {
				return expired, err
			}
		case notify != nil && asked.Sub(since) >= durationOf(live)/5:
			notify(fmt.Sprintf("the lock of %q, held by %s, is not being renewed; waiting up to %s for it to expire", l.id, holderOf(live), durationOf(live)))
			notify = nil
		}
		if err := kube.Sleep(ctx, observePause); err != nil {
			return false, err
		}
	}
}

func (l *lease) claim(holder Holder) map[string]any {
	described, _ := json.Marshal(holder) // Only a year past 9999 fails, and costs just the description.
	return map[string]any{
		"apiVersion": leaseResource.APIVersion(), "kind": leaseResource.Kind,
		"metadata": map[string]any{
			"name":        l.ref.Name,
			"labels":      map[string]any{labelDeployment: labelValue(l.id)},
			"annotations": map[string]any{annotationHolder: string(described)},
		},
		"spec": map[string]any{
			"holderIdentity": l.identity, "leaseDurationSeconds": int(l.duration.Seconds()),
			"acquireTime": metav1.NowMicro(), "renewTime": metav1.NowMicro(),
		},
	}
}

func (l *lease) holds(live *kube.Object) bool {
	identity, _, _ := unstructured.NestedString(live.Object, "spec", "holderIdentity")
	return identity == l.identity
}

func holderOf(live *kube.Object) (holder Holder) {
	_ = json.Unmarshal([]byte(live.GetAnnotations()[annotationHolder]), &holder)
	return holder
}

func durationOf(live *kube.Object) time.Duration {
	seconds, _, _ := unstructured.NestedInt64(live.Object, "spec", "leaseDurationSeconds")
	if seconds < 1 {
		return defaultLeaseDuration
	}
	return time.Duration(min(seconds, longestLeaseSeconds)) * time.Second
}

// renew proves that the lock is ours, and keeps it so for one more duration.
func (l *lease) renew(ctx context.Context) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for l.lost == nil {
		renewed, err := l.client.Merge(ctx, l.ref, l.live, map[string]any{"spec": map[string]any{"renewTime": metav1.NowMicro()}}, asWriter)
		if err == nil {
			l.live = renewed
			return nil
		}
		if !kube.IsConflict(err) && !kube.IsGone(err) {
			return err
		}
		switch live, err := l.client.Get(ctx, l.ref); {
		case err != nil:
			return err
		case live == nil:
			l.lost = fmt.Errorf("this run has lost the lock of %q: %s is gone", l.id, l.ref)
		case !l.holds(live):
			l.lost = fmt.Errorf("this run has lost the lock of %q to %s", l.id, holderOf(live))
		default:
			l.live = live
		}
	}
	return l.lost
}

// keepAlive outlasts ctx, since an interrupted run still saves.
func (l *lease) keepAlive(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for kube.Sleep(ctx, l.duration/renewalsPerDuration) == nil {
			attempt, done := context.WithTimeout(ctx, l.duration/3)
			_ = l.renew(attempt) // Every write renews too, and reports.
			done()
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}
}

// release leaves the Lease to expire if it cannot be deleted.
func (l *lease) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	for {
		live, _ := l.client.Get(ctx, l.ref)
		if live == nil || !l.holds(live) {
			return
		}
		// A renewal that was cut short may land in between.
		if _, err := l.client.Delete(ctx, l.ref, live, kube.Deletion{}); !kube.IsConflict(err) {
			return
		}
	}
}
