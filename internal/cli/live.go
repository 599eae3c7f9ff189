package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	frameInterval = 100 * time.Millisecond

	eraseLine, eraseBelow = "\x1b[K", "\x1b[J"
	wrapOff, wrapOn       = "\x1b[?7l", "\x1b[?7h"
)

// progress picks the live view for a person, and plain lines for a log.
func (a *app) progress() (runner.Reporter, runner.Watcher) {
	file, isFile := a.Stderr.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || a.getenv("CI") != "" || a.getenv("TERM") == "dumb" {
		return newLineReporter(a.Stderr, a.clean), nil
	}
	view := &liveView{out: file, clean: a.clean, colour: allowsColour(a.Env), size: func() (int, int) {
		if columns, rows, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 && rows > 0 {
			return columns, rows
		}
		return 80, 24
	}}
	view.lines = newLineReporter(&view.above, a.clean)
	return view, view
}

// liveView redraws a board below the terminal's other text. Between frames the
// terminal is in its usual modes, so that no signal leaves anything to restore,
// and the cursor is above the board, where a resize cannot make it lose count.
type liveView struct {
	out    io.Writer
	clean  func(string) string
	colour bool
	size   func() (columns, rows int)

	mutex sync.Mutex
	// board is nil outside a pass.
	board       *board
	interrupted func() bool
	// lines writes to above what is to stay on the screen.
	lines *lineReporter
	above bytes.Buffer
}

// Begin draws the board until the pass ends, and then leaves its summary.
func (v *liveView) Begin(ctx context.Context, title string, subjects []runner.Subject) (end func()) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.board, v.interrupted = newBoard(title, subjects, time.Now()), func() bool { return ctx.Err() != nil }
	ended, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			v.redraw()
			select {
			case <-ended:
				return
			case <-ctx.Done():
				v.leave("\nStopping, and saving the state. Ctrl-C again quits at once.\n")
				return
			case <-time.After(frameInterval):
			}
		}
	}()
	return func() {
		close(ended)
		<-stopped
		v.leave(strings.Join(v.finish(), "\n") + "\n")
	}
}

// Report updates the board. Warnings and failures are also printed whole, above it.
func (v *liveView) Report(event runner.Event) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.board == nil {
		v.lines.Report(event)
		_, _ = v.above.WriteTo(v.out)
		return
	}
	if event.Kind == runner.EventFailed && v.interrupted() {
		// The command's error lists these.
		event.Kind, event.Message = runner.EventSkipped, "interrupted"
	}
	if event.Kind == runner.EventWarning || event.Kind == runner.EventFailed {
		v.lines.Report(event)
	}
	v.board.hear(event, time.Now())
}

// Objects updates the rows under an instance.
func (v *liveView) Objects(instanceID string, objects []protocol.ObjectProgress) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.board != nil {
		v.board.hearObjects(instanceID, objects, time.Now())
	}
}

func (v *liveView) canvas() canvas {
	columns, rows := v.size()
	// One row is the cursor's, and one keeps the command in sight.
	return canvas{columns: columns - 1, rows: max(rows-2, 1), colour: v.colour, clean: v.clean, now: time.Now()}
}

func (v *liveView) redraw() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	frame := "\r"
	if v.above.Len() > 0 {
		frame += eraseBelow + v.above.String()
		v.above.Reset()
	}
	lines := v.canvas().draw(v.board)
	_, _ = fmt.Fprintf(v.out, "%s%s%s\n%s%s%s\r\x1b[%dA",
		frame, wrapOff, eraseLine, strings.Join(lines, eraseLine+"\n"), eraseBelow, wrapOn, len(lines))
}

func (v *liveView) finish() []string {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	last := v.board
	v.board, last.over = nil, true
	return v.canvas().draw(last)
}

// leave replaces the board with text that stays.
func (v *liveView) leave(text string) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	_, _ = io.WriteString(v.out, "\r"+eraseBelow+v.above.String()+text)
	v.above.Reset()
}
