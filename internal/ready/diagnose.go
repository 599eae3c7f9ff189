package ready

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const (
	firstInspection = 200 * time.Millisecond
	inspectionPause = 2 * time.Second
	// One inspection, and the last diagnosis, take at most this many targets and this long.
	maxInspected      = 10
	inspectionTimeout = 2 * time.Second
	maxEvents         = 3
	maxEventAge       = 15 * time.Minute
)

// keepInspecting looks at what a watch on the targets does not show, such as
// their Pods. It takes the waiting targets in turns.
func (w *waiter) keepInspecting(ctx context.Context) error {
	next := 0
	for pause := firstInspection; kube.Sleep(ctx, pause) == nil; pause = min(2*pause, inspectionPause) {
		pending := slices.DeleteFunc(w.inState(Waiting, w.entries), func(entry *entry) bool {
			return !entry.kind.hasPods && entry.kind.consult == nil
		})
		if next >= len(pending) {
			next = 0
		}
		err := w.inspect(ctx, pending[next:], func(ctx context.Context, entry *entry) {
			w.judgeAgain(ctx, entry)
			w.inspectPods(ctx, entry)
		})
		if err != nil {
			return err
		}
		next += maxInspected
	}
	return nil
}

// diagnose explains the targets that failed or, if none did, those still waiting.
func (w *waiter) diagnose(ctx context.Context) error {
	entries := w.inState(Failed, w.entries)
	if len(entries) == 0 {
		entries = w.inState(Waiting, w.entries)
	}
	return w.inspect(ctx, entries, func(ctx context.Context, entry *entry) {
		pod := w.inspectPods(ctx, entry)
		events := w.warnings(ctx, w.knownOf(entry).object, pod)
		w.update(entry, func(known *knowledge) { known.events = events })
	})
}

// inspect is best effort: only a panic makes it fail.
func (w *waiter) inspect(ctx context.Context, entries []*entry, look func(context.Context, *entry)) error {
	ctx, cancel := context.WithTimeout(ctx, inspectionTimeout)
	defer cancel()
	return w.each(ctx, entries[:min(len(entries), maxInspected)], func(ctx context.Context, entry *entry) error {
		if known := w.knownOf(entry); known.object != nil && known.outage == "" {
			look(ctx, entry)
		}
		return nil
	})
}

// judgeAgain notices a change in the objects that a kind consults.
func (w *waiter) judgeAgain(ctx context.Context, entry *entry) {
	object := w.knownOf(entry).object
	result := w.goal.present(ctx, w.reader, entry, fieldsOf(object))
	w.update(entry, func(known *knowledge) {
		if known.object == object && known.verdict.state == Waiting && ctx.Err() == nil {
			known.verdict = result
		}
	})
}

// inspectPods records the reason of a workload's most telling Pod, which it
// returns, and fails the workload if that Pod is hopeless.
func (w *waiter) inspectPods(ctx context.Context, entry *entry) *kube.Object {
	if !entry.kind.hasPods {
		return nil
	}
	workload := w.knownOf(entry).object
	pods, err := w.reader.pods(ctx, fieldsOf(workload))
	if err != nil {
		return nil
	}
	pod, result := mostTelling(pods, fieldsOf(workload))
	w.update(entry, func(known *knowledge) {
		if known.object.GetGeneration() != workload.GetGeneration() {
			return
		}
		if pod != nil {
			known.pod = "Pod " + pod.GetName() + ": " + result.message
		} else if known.verdict.state == Waiting {
			known.pod = ""
		}
		if result.state == Failed && known.verdict.state == Waiting && !entry.target.RulesOnly && workload.GetDeletionTimestamp() == nil {
			known.verdict.state = Failed
		}
	})
	return pod
}

// mostTelling picks, of the Pods that are not ready, a hopeless one, else one
// with a reason, and prefers the current revision. Only a hopeless Pod of that
// revision is Failed: its controller replaces any other.
func mostTelling(pods []*kube.Object, workload fields) (chosen *kube.Object, result verdict) {
	best := 0
	for _, pod := range pods {
		own, trouble := judgePod(fieldsOf(pod)), troubleOf(fieldsOf(pod))
		if own.state == Ready || pod.GetDeletionTimestamp() != nil {
			continue
		}
		current := runsImagesOf(fieldsOf(pod), workload)
		rank, state := 1, Waiting
		switch {
		case current && trouble.hopeless && own.state == Failed:
			rank, state = 4, Failed
		case current && trouble.text != "":
			rank = 3
		case trouble.text != "":
			rank = 2
		}
		if rank > best {
			best, chosen, result = rank, pod, verdict{state: state, message: own.message}
		}
	}
	return chosen, result
}

// warnings words the newest Warning events about these objects, one for each reason.
func (w *waiter) warnings(ctx context.Context, objects ...*kube.Object) string {
	var events []*kube.Object
	for _, object := range objects {
		if object != nil {
			found, _ := w.reader.events(ctx, fieldsOf(object), "type=Warning")
			events = append(events, found...)
		}
	}
	slices.SortStableFunc(events, func(a, b *kube.Object) int { return lastSeen(b).Compare(lastSeen(a)) })
	var reasons, lines []string
	for _, event := range events {
		reason := fieldsOf(event).text("reason")
		if len(lines) < maxEvents && time.Since(lastSeen(event)) < maxEventAge && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
			lines = append(lines, join(": ", "Warning "+reason, brief(fieldsOf(event).text("message"))))
		}
	}
	return strings.Join(lines, "; ")
}

func lastSeen(event *kube.Object) time.Time {
	content := fieldsOf(event)
	seen, _ := time.Parse(time.RFC3339, cmp.Or(content.text("series.lastObservedTime"), content.text("lastTimestamp"),
		content.text("eventTime"), content.text("metadata.creationTimestamp")))
	return seen
}
