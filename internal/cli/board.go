package cli

import (
	"time"

	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// standing is how far a row has come.
type standing int

const (
	running standing = iota
	failed
	done
	queued
	stopped
)

// row is an instance or one of its objects.
type row struct {
	name, state, detail string
	standing            standing
	began, ended        time.Time
}

type instanceRow struct {
	row
	objects []*row
	byName  map[protocol.Object]*row
}

// board is the state of one pass of a workflow.
type board struct {
	title     string
	began     time.Time
	over      bool
	instances []*instanceRow
	byID      map[string]*instanceRow
}

func newBoard(title string, subjects []runner.Subject, now time.Time) *board {
	b := &board{title: title, began: now, byID: map[string]*instanceRow{}}
	instancesOf := map[string]int{}
	for _, subject := range subjects {
		instancesOf[subject.NodeID]++
	}
	for _, subject := range subjects {
		instance := &instanceRow{row: row{name: subject.NodeID, state: "queued", standing: queued}, byName: map[protocol.Object]*row{}}
		if instancesOf[subject.NodeID] > 1 {
			instance.name = subject.InstanceID
		}
		b.instances, b.byID[subject.InstanceID] = append(b.instances, instance), instance
	}
	return b
}

func (r *row) set(standing standing, state, detail string, now time.Time) {
	if r.began.IsZero() && standing != stopped {
		r.began = now
	}
	r.standing, r.state, r.detail, r.ended = standing, state, detail, now
}

func (b *board) hear(event runner.Event, now time.Time) {
	instance := b.byID[event.InstanceID]
	if instance == nil {
		return
	}
	switch event.Kind {
	case runner.EventBegan:
		instance.set(running, event.Message, "", now)
	case runner.EventProgress, runner.EventRetry:
		instance.detail = event.Message
	case runner.EventDone:
		instance.end(done, event.Message, now)
	case runner.EventFailed:
		instance.end(failed, "failed", now)
	case runner.EventSkipped:
		instance.end(stopped, event.Message, now)
	case runner.EventLog, runner.EventWarning:
	}
}

// end also settles the objects that were last seen waiting: a wait that is over at first sight says nothing.
func (i *instanceRow) end(standing standing, state string, now time.Time) {
	i.set(standing, state, "", now)
	for _, object := range i.objects {
		if object.standing == running && standing == done {
			object.set(done, "done", "", now)
		} else if object.standing == running {
			object.set(stopped, object.state, object.detail, now)
		}
	}
}

func (b *board) hearObjects(instanceID string, objects []protocol.ObjectProgress, now time.Time) {
	instance := b.byID[instanceID]
	if instance == nil {
		return
	}
	for _, object := range objects {
		known := instance.byName[object.Object]
		if known == nil {
			known = &row{name: object.String()}
			instance.objects, instance.byName[object.Object] = append(instance.objects, known), known
		}
		switch {
		case object.State == protocol.ObjectWaiting:
			known.set(running, object.State, object.Message, now)
		case object.State == protocol.ObjectFailed:
			known.set(failed, object.State, object.Message, now)
		case object.State == protocol.ObjectApplied && known.state != "":
			// Each retry applies everything again, which is no news.
		case object.State != known.state:
			known.set(done, object.State, object.Message, now)
		}
	}
}
