package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const (
	// journalVersion numbers the stored journal. Every later release must open this one.
	journalVersion = 1
	// The log keeps its end, which is where a failure is.
	journalLines     = 1000
	journalLineBytes = 1000
	journalErrorSize = 4000
)

// Outcome says how a workflow, or a part of it, ended.
type Outcome string

// The outcomes. Unfinished is that of a run that is still at work, or was killed.
const (
	Succeeded   Outcome = "succeeded"
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted"
	Skipped     Outcome = "skipped"
	Unfinished  Outcome = "unfinished"
)

// Journal is the account of the last workflow that changed a deployment. It holds no secret.
type Journal struct {
	Version  int    `json:"version"`
	Workflow string `json:"workflow"`
	Span
	Instances []JournalInstance `json:"instances"`
	Log       []JournalLine     `json:"log"`
	// Dropped counts the lines that came before Log.
	Dropped int `json:"dropped_lines"`
}

// Span is when something ran, and how it ended.
type Span struct {
	Start   time.Time `json:"start"`
	End     time.Time `json:"end,omitzero"`
	Outcome Outcome   `json:"outcome"`
	Error   string    `json:"error,omitempty"`
}

// JournalInstance is what a workflow did with one instance.
type JournalInstance struct {
	ID         string             `json:"id"`
	NodeID     string             `json:"node_id"`
	Outcome    Outcome            `json:"outcome"`
	Operations []JournalOperation `json:"operations"`
}

// JournalOperation is one operation, with all its retries.
type JournalOperation struct {
	Name string `json:"name"`
	Span
}

// JournalLine is one Event.
type JournalLine struct {
	Time       time.Time `json:"time"`
	InstanceID string    `json:"node_instance_id"`
	Kind       EventKind `json:"kind"`
	Message    string    `json:"message"`
}

// recorder gathers a Journal. A nil one, as in a workflow that only looks, gathers nothing.
type recorder struct {
	mutex     sync.Mutex
	journal   Journal
	positions map[string]int
	// last holds each instance's latest message, since a wait repeats itself.
	last map[string]string
}

// keepJournal begins the journal, and returns the function that ends it with the
// workflow's error. Both must be called under the lock.
func (e *execution) keepJournal(ctx context.Context) func(*error) {
	e.recorder = &recorder{positions: map[string]int{}, last: map[string]string{}, journal: Journal{
		Version: journalVersion, Workflow: e.workflow, Span: Span{Start: time.Now().UTC(), Outcome: Unfinished},
		Instances: []JournalInstance{}, Log: []JournalLine{},
	}}
	hidden := &concealer{}
	// Saved now too, so that a killed run does not leave an earlier one's success standing.
	_ = e.saveJournal(ctx, hidden)
	return func(result *error) {
		e.recorder.journal.end(*result, ctx.Err() != nil)
		if err := e.saveJournal(ctx, hidden); err != nil && len(e.instances) > 0 {
			e.report(e.instances[0], EventWarning, "the report will lack this workflow: "+err.Error())
		}
	}
}

func (e *execution) saveJournal(ctx context.Context, hidden *concealer) (err error) {
	defer fault.Recover(&err)
	hidden.learn(e.deployment)
	hidden.learnDoubtfulNames(e.deployment)
	e.recorder.journal.clean(hidden)
	data, err := json.Marshal(e.recorder.journal)
	if err != nil {
		return err
	}
	return e.store.SaveJournal(context.WithoutCancel(ctx), e.ID, data)
}

func (s *Span) end(err error, interrupted bool) {
	s.End, s.Outcome = time.Now().UTC(), Succeeded
	if err != nil {
		s.Outcome, s.Error = Failed, err.Error()
		if interrupted {
			s.Outcome = Interrupted
		}
	}
}

func (r *recorder) entry(subject *instance) *JournalInstance {
	if _, known := r.positions[subject.id]; !known {
		r.positions[subject.id] = len(r.journal.Instances)
		r.journal.Instances = append(r.journal.Instances,
			JournalInstance{ID: subject.id, NodeID: subject.node.ID, Outcome: Unfinished, Operations: []JournalOperation{}})
	}
	return &r.journal.Instances[r.positions[subject.id]]
}

// operation notes an operation that began at start and has just ended.
func (r *recorder) operation(subject *instance, name string, start time.Time, err error) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	operation := JournalOperation{Name: name, Span: Span{Start: start.UTC()}}
	operation.end(err, errors.Is(err, errInterrupted))
	entry := r.entry(subject)
	entry.Operations = append(entry.Operations, operation)
}

func (r *recorder) event(subject *instance, kind EventKind, message string) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	entry := r.entry(subject)
	switch count := len(entry.Operations); {
	case kind == EventDone:
		entry.Outcome = Succeeded
	case kind == EventSkipped:
		entry.Outcome = Skipped
	case kind == EventFailed && count > 0 && entry.Operations[count-1].Outcome == Interrupted:
		entry.Outcome = Interrupted
	case kind == EventFailed:
		entry.Outcome = Failed
	}
	if r.last[subject.id] == message {
		return
	}
	r.last[subject.id] = message
	r.journal.Log = append(r.journal.Log, JournalLine{time.Now().UTC(), subject.id, kind, message})
	if len(r.journal.Log) > journalLines {
		r.journal.Log = r.journal.Log[1:]
		r.journal.Dropped++
	}
}

// clean masks before it cuts, since half a secret would no longer be found.
func (j *Journal) clean(hidden *concealer) {
	j.Error = cut(hidden.Text(j.Error), journalErrorSize)
	for _, entry := range j.Instances {
		for i, operation := range entry.Operations {
			entry.Operations[i].Error = cut(hidden.Text(operation.Error), journalLineBytes)
		}
	}
	for i := range j.Log {
		j.Log[i].Message = cut(hidden.Text(j.Log[i].Message), journalLineBytes)
	}
}

func cut(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// loadJournal returns nil if no workflow has left one.
func (d *deployment) loadJournal(ctx context.Context) (*Journal, error) {
	data, err := d.store.LoadJournal(ctx, d.ID)
	if err != nil || data == nil {
		return nil, err
	}
	var journal Journal
	err = json.Unmarshal(data, &journal)
	if journal.Version > journalVersion {
		return nil, fmt.Errorf("the journal has version %d, and this cfy-kube reads up to %d; use a newer cfy-kube", journal.Version, journalVersion)
	}
	if err != nil || journal.Version < 1 {
		return nil, errors.New("the journal is damaged; the next workflow replaces it")
	}
	return &journal, nil
}
