package protocol

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

const (
	// killAfter leaves room above the 3 seconds in which the plugin answers a signal.
	killAfter = 5 * time.Second
	// drainFor bounds the wait on a pipe that the plugin's own children keep open.
	drainFor = time.Second
	// tailSize is how much of stderr an error quotes.
	tailSize = 4096
)

// process is a running plugin. Writes go to its stdin; reads come from its stdout.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	stderr *tail
	exited chan struct{}
}

func startProcess(command, env []string, stderr io.Writer) (*process, error) {
	if len(command) == 0 {
		return nil, errors.New("the client has no Command")
	}
	// Not StdoutPipe, which Wait would close over a reply that is still unread.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = childStdout.Close() }()

	cmd := exec.Command(command[0], command[1:]...) //nolint:noctx // A context would kill it before it could answer.
	p := &process{cmd: cmd, stdout: stdout, stderr: &tail{copyTo: stderr}, exited: make(chan struct{})}
	cmd.Env, cmd.Stdout, cmd.Stderr = env, childStdout, p.stderr
	cmd.SysProcAttr = processAttributes()
	cmd.WaitDelay = drainFor
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		started := make(chan error)
		go p.run(started)
		err = <-started
	}
	if err != nil {
		_ = stdout.Close()
		return nil, err
	}
	return p, nil
}

func (p *process) run(started chan<- error) {
	// Linux sends the parent-death signal when the starting thread ends, so
	// that thread must be ours for as long as the child lives.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	_ = p.cmd.Wait() // exitStatus reports it.
	_ = p.stdout.SetReadDeadline(time.Now().Add(drainFor))
	close(p.exited)
}

func (p *process) Write(data []byte) (int, error) { return p.stdin.Write(data) }

func (p *process) Read(data []byte) (int, error) {
	select {
	case <-p.exited:
		// Renewed for each read, so that a slow callback cannot cost the reply.
		_ = p.stdout.SetReadDeadline(time.Now().Add(drainFor))
	default:
	}
	return p.stdout.Read(data)
}

// stop asks the plugin to answer and end, and waits until it has ended.
func (p *process) stop() {
	interrupt(p.cmd.Process)
	p.await()
}

// close ends the plugin's input and waits until it has ended. It may be repeated.
func (p *process) close() {
	_ = p.stdin.Close()
	p.await()
	_ = p.stdout.Close()
}

func (p *process) await() {
	select {
	case <-p.exited:
	case <-time.After(killAfter):
		kill(p.cmd.Process)
		<-p.exited
	}
}

// exitStatus is valid after close.
func (p *process) exitStatus() string { return p.cmd.ProcessState.String() }

// tail keeps the end of a stream.
type tail struct {
	copyTo io.Writer
	last   []byte
}

func (t *tail) Write(data []byte) (int, error) {
	if t.copyTo != nil {
		_, _ = t.copyTo.Write(data) // A broken log must not break the operation.
	}
	t.last = append(t.last, data...)
	t.last = t.last[max(0, len(t.last)-tailSize):]
	return len(data), nil
}

// quote gives the ending for an error message.
func (t *tail) quote() string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.last), ""))
	if text == "" {
		return ""
	}
	return "; its stderr ends:\n" + text
}
