package runner

import (
	"context"
	"fmt"

	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// Watcher is told what a picture of the whole needs, beyond a Reporter's events.
type Watcher interface {
	// Begin starts a pass over instances, which lasts until end is called. An update makes two.
	Begin(ctx context.Context, title string, subjects []Subject) (end func())
	// Objects is called from many goroutines at once. Its texts need cleaning, as an Event's do.
	Objects(instanceID string, objects []protocol.ObjectProgress)
}

// Subject is an instance that a pass will work on.
type Subject struct{ NodeID, InstanceID string }

func (e *execution) watch(ctx context.Context, wanted func(*instance) bool) (end func()) {
	var subjects []Subject
	for _, subject := range e.instances {
		if wanted(subject) {
			subjects = append(subjects, Subject{NodeID: subject.node.ID, InstanceID: subject.id})
		}
	}
	if e.runner.Watcher == nil || len(subjects) == 0 {
		return func() {}
	}
	return e.runner.Watcher.Begin(ctx, e.workflow+" "+e.ID, subjects)
}

// reportProgress makes events of waits only: the log already names each object that is written.
func (e *execution) reportProgress(subject *instance, progress protocol.Progress) {
	if e.runner.Watcher != nil {
		e.runner.Watcher.Objects(subject.id, progress.Objects)
	}
	switch {
	case progress.Message == "":
	case progress.Phase == protocol.PhaseWait && progress.Total > 1:
		e.report(subject, EventProgress, fmt.Sprintf("waiting for %d of %d: %s", progress.Total-progress.Done, progress.Total, progress.Message))
	case progress.Phase == protocol.PhaseWait, progress.Done == 0:
		e.report(subject, EventProgress, "waiting: "+progress.Message)
	}
}
