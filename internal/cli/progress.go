package cli

import (
	"fmt"
	"io"
	"sync"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

// lineReporter prints one plain line for each event.
type lineReporter struct {
	out   io.Writer
	clean func(string) string

	mutex sync.Mutex
	// last holds each instance's latest message, since a wait repeats itself.
	last map[string]string
}

func newLineReporter(out io.Writer, clean func(string) string) *lineReporter {
	return &lineReporter{out: out, clean: clean, last: map[string]string{}}
}

// Report prints the event, unless it says what the instance said last.
func (r *lineReporter) Report(event runner.Event) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.last[event.InstanceID] == event.Message {
		return
	}
	r.last[event.InstanceID] = event.Message
	label := ""
	switch event.Kind {
	case runner.EventWarning, runner.EventRetry, runner.EventFailed:
		label = string(event.Kind) + ": "
	case runner.EventBegan, runner.EventLog, runner.EventProgress, runner.EventDone, runner.EventSkipped:
	}
	_, _ = fmt.Fprintln(r.out, indent(r.clean("["+event.InstanceID+"] "+label+event.Message)))
}
