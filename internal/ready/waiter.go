package ready

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const defaultConcurrency = 16

// entry is one target during a wait.
type entry struct {
	target Target
	kind   kind
	// known is guarded by the waiter's mutex.
	known knowledge
}

type knowledge struct {
	ref     kube.Ref
	uid     types.UID
	object  *kube.Object
	verdict verdict
	// pod and events explain the verdict; outage says why it may be old.
	pod, events, outage string
}

type waiter struct {
	client  *kube.Client
	reader  *reader
	options Options
	goal    goal
	// diagnoses is false where Pods and events say nothing about the goal.
	diagnoses bool
	entries   []*entry
	// reads holds a token for each read in flight.
	reads   chan struct{}
	changed chan struct{}
	mutex   sync.Mutex
}

func newWaiter(client *kube.Client, targets []Target, options Options, goal goal) *waiter {
	if options.Concurrency <= 0 {
		options.Concurrency = defaultConcurrency
	}
	w := &waiter{
		client: client, reader: &reader{client: client}, options: options, goal: goal, diagnoses: goal == readiness{},
		reads: make(chan struct{}, options.Concurrency), changed: make(chan struct{}, 1),
	}
	for _, target := range targets {
		known := knowledge{ref: target.Ref, uid: target.UID, object: target.Object, verdict: waiting("has not been read yet")}
		if target.Object != nil {
			known.uid = cmp.Or(known.uid, target.Object.GetUID())
		}
		if goal == (absence{}) {
			// An object in hand predates its deletion.
			target.Object = nil
		}
		w.entries = append(w.entries, &entry{target, kindOf(target.Ref.GroupKind(), options), known})
	}
	return w
}

func (w *waiter) run(ctx context.Context) ([]Status, error) {
	err := w.lookAndFollow(ctx)
	if err == nil && w.diagnoses {
		err = w.diagnose(ctx)
	}
	statuses := w.statuses()
	if _, over := tally(statuses); !over && ctx.Err() != nil {
		err = fmt.Errorf("waiting for %s: %w", Summary(statuses), ctx.Err())
	}
	return statuses, err
}

func (w *waiter) lookAndFollow(ctx context.Context) (err error) {
	defer fault.Recover(&err)
	mayWait := time.Now().Before(w.options.Until)
	err = w.each(ctx, w.entries, func(ctx context.Context, entry *entry) error {
		if entry.target.Object != nil {
			w.observe(ctx, entry, entry.target.Object)
			return nil
		}
		return w.read(ctx, entry)
	})
	if err != nil && (!mayWait || !mayPass(err)) {
		return err
	}
	w.noteOutage(w.entries, err)
	if _, over := tally(w.statuses()); over || !mayWait {
		return nil
	}
	return w.follow(ctx)
}

// follow is the wait. Followers and the inspector record what they see, and
// reportUntilOver decides when it is over.
func (w *waiter) follow(ctx context.Context) (err error) {
	ctx, cancel := context.WithDeadline(ctx, w.options.Until)
	group, ctx := errgroup.WithContext(ctx)
	defer func() {
		cancel()
		err = group.Wait()
	}()
	start := func(work func(context.Context) error) {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			return work(ctx)
		})
	}
	for _, follower := range w.followers() {
		start(follower.run)
	}
	if w.diagnoses {
		start(w.keepInspecting)
	}
	w.reportUntilOver(ctx)
	return nil
}

// A pass over all the entries for each change would take quadratic time, so a
// long list is given time to gather changes between two passes.
const (
	restPerHundred = time.Millisecond
	longestRest    = 50 * time.Millisecond
)

func (w *waiter) reportUntilOver(ctx context.Context) {
	rest := min(time.Duration(len(w.entries)/100)*restPerHundred, longestRest)
	reportedDone, reported := -1, ""
	for {
		statuses := w.statuses()
		done, over := tally(statuses)
		if summary := Summary(statuses); w.options.Progress != nil && (done != reportedDone || summary != reported) {
			reportedDone, reported = done, summary
			w.options.Progress(done, statuses, summary)
		}
		if over || rest > 0 && kube.Sleep(ctx, rest) != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-w.changed:
		}
	}
}

func tally(statuses []Status) (done int, over bool) {
	for _, status := range statuses {
		if status.State == Ready {
			done++
		}
		over = over || status.State == Failed || status.State == Missing
	}
	return done, over || done == len(statuses)
}

// each works on entries concurrently, and stops at the first error.
func (w *waiter) each(ctx context.Context, entries []*entry, work func(context.Context, *entry) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(w.options.Concurrency)
	for _, entry := range entries {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			return work(ctx, entry)
		})
	}
	return group.Wait()
}

func (w *waiter) statuses() []Status {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	statuses := make([]Status, len(w.entries))
	for i, entry := range w.entries {
		known := entry.known
		message := known.verdict.message
		if known.verdict.state == Waiting || known.verdict.state == Failed {
			message = join("; ", message, known.pod, known.events, known.outage)
		}
		statuses[i] = Status{known.ref, known.object, known.verdict.state, message, known.verdict.caveat}
	}
	return statuses
}

func (w *waiter) knownOf(entry *entry) knowledge {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return entry.known
}

func (w *waiter) update(entry *entry, change func(*knowledge)) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change(&entry.known)
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *waiter) inState(state State, entries []*entry) []*entry {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(entries), func(entry *entry) bool { return entry.known.verdict.state != state })
}

func (w *waiter) noteOutage(entries []*entry, err error) {
	if err == nil {
		return
	}
	for _, entry := range w.inState(Waiting, entries) {
		w.update(entry, func(known *knowledge) { known.outage = "cannot be read now: " + brief(err.Error()) })
	}
}
