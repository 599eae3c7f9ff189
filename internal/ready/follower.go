package ready

import (
	"context"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	selectors "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const (
	// Up to this many objects of a collection get a watch each; more share one.
	maxNamedWatches = 8
	firstPause      = 25 * time.Millisecond
	maxPause        = time.Second
	// A watch is renewed this often, since a proxy may drop one without a word.
	watchLifetime = 30 * time.Second
	// A restarted server forbids everything until it has loaded its roles.
	restartGrace = 10 * time.Second
)

// follower keeps some entries of one collection up to date.
type follower struct {
	*waiter
	own []*entry
	// from is where the next watch starts; empty if the objects must be read first.
	from    string
	polling bool
}

func (w *waiter) followers() []*follower {
	collections := map[kube.Ref][]*entry{}
	for _, entry := range w.inState(Waiting, w.entries) {
		collection := w.knownOf(entry).ref
		collection.Name = ""
		collections[collection] = append(collections[collection], entry)
	}
	var followers []*follower
	for _, entries := range collections {
		size := len(entries)
		if size <= maxNamedWatches {
			size = 1
		}
		for own := range slices.Chunk(entries, size) {
			followers = append(followers, &follower{waiter: w, own: own, from: w.oldestVersion(own)})
		}
	}
	return followers
}

// oldestVersion gives the resourceVersion after which a watch misses nothing
// about these entries, or "" if there is none.
func (w *waiter) oldestVersion(entries []*entry) string {
	versions := make([]uint64, len(entries))
	for i, entry := range entries {
		known := w.knownOf(entry)
		if versions[i] = versionOf(known.object); versions[i] == 0 || known.outage != "" {
			return ""
		}
	}
	return strconv.FormatUint(slices.Min(versions), 10)
}

// versionOf is 0 where versions are not numbers, as an aggregated API may have it.
func versionOf(object *kube.Object) uint64 {
	if object == nil {
		return 0
	}
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return version
}

func (f *follower) pending() []*entry { return f.inState(Waiting, f.own) }

// run ends with an error only if reading by name is refused for good.
func (f *follower) run(ctx context.Context) error {
	var lastOutage time.Time
	for pause := time.Duration(0); len(f.pending()) > 0; pause = min(max(2*pause, firstPause), maxPause) {
		began := time.Now()
		err := f.round(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // The wait is over, and knows why.
		case err == nil && time.Since(began) > maxPause && !f.polling:
			pause = 0
		case err == nil:
		case mayPass(err):
			lastOutage = time.Now()
		case !kube.IsForbidden(err) || time.Since(lastOutage) > restartGrace:
			return err
		}
		f.noteOutage(f.own, err)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
	return nil
}

// round watches for as long as one watch lasts, or polls once.
func (f *follower) round(ctx context.Context) error {
	if f.polling {
		return f.each(ctx, f.pending(), f.read)
	}
	if f.from == "" {
		if err := f.catchUp(ctx); err != nil || f.from == "" {
			return err
		}
	}
	err := f.watch(ctx)
	f.from = ""
	switch {
	case err == nil, apierrors.IsResourceExpired(err), apierrors.IsGone(err), kube.IsNotFound(err):
		return nil
	case mayPass(err):
		return err
	}
	f.polling = true
	return nil
}

// catchUp reads the pending objects and finds a current resourceVersion: that
// of an object which has long been quiet is too old to watch from. A list of
// one name gives both.
func (f *follower) catchUp(ctx context.Context) error {
	pending := f.pending()
	if len(pending) == 0 {
		return nil
	}
	ref := f.knownOf(pending[0]).ref
	page, err := f.client.List(ctx, ref.Resource, kube.Query{Namespace: ref.Namespace, FieldSelector: byName(ref)})
	switch {
	case err == nil:
		// Absence is believed only from a read by name.
		if len(page.Items) == 1 && page.Items[0].GetName() == ref.Name {
			f.observe(ctx, pending[0], page.Items[0])
			pending = pending[1:]
		}
	case mayPass(err):
		return err
	case !kube.IsNotFound(err):
		f.polling = true
	}
	if err := f.each(ctx, pending, f.read); err != nil {
		return err
	}
	f.from = page.ResourceVersion
	return nil
}

func byName(ref kube.Ref) string {
	return selectors.OneTermEqualSelector("metadata.name", ref.Name).String()
}

func (f *follower) watch(ctx context.Context) error {
	pending := f.pending()
	if len(pending) == 0 {
		return nil
	}
	ref := f.knownOf(pending[0]).ref
	query := kube.Query{Namespace: ref.Namespace, ResourceVersion: f.from}
	named := map[string][]*entry{}
	for _, entry := range pending {
		named[entry.target.Ref.Name] = append(named[entry.target.Ref.Name], entry)
	}
	if len(named) == 1 {
		query.FieldSelector = byName(ref)
	}
	watchCtx, cancel := context.WithTimeout(ctx, watchLifetime)
	defer cancel()
	watcher, err := f.client.Watch(watchCtx, ref.Resource, query)
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for len(named) > 0 {
		var event watch.Event
		select {
		case event = <-watcher.ResultChan():
		case <-watchCtx.Done():
		}
		object, isObject := event.Object.(*kube.Object)
		if event.Type == watch.Error || !isObject {
			// However a watch ends, 410 included, the next round reads and learns more.
			return nil
		}
		for _, entry := range named[object.GetName()] {
			f.handle(ctx, entry, event.Type, object)
		}
		if len(f.inState(Waiting, named[object.GetName()])) == 0 {
			delete(named, object.GetName())
		}
	}
	return nil
}

func (f *follower) handle(ctx context.Context, entry *entry, change watch.EventType, object *kube.Object) {
	known := f.knownOf(entry)
	switch version := versionOf(object); {
	case version != 0 && version < versionOf(known.object):
		// A shared watch replays what happened before this object was last seen.
	case change == watch.Deleted && object.GetUID() == known.uid:
		f.observeGone(entry, object, false)
	default:
		f.observe(ctx, entry, object)
	}
}
