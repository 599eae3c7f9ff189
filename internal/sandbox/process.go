package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// process is one child program.
type process struct {
	name    string
	logPath string
	command *exec.Cmd
	exited  chan struct{}
}

func startProcess(name, path string, flags []string, logPath string) (*process, error) {
	log, err := createLog(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.Command(path, flags...)
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = childAttributes()
	// ETCD_*, proxy and in-cluster variables would override or misdirect the flags.
	command.Env = []string{"PATH=" + os.Getenv("PATH"), etcdProgress}

	p := &process{name: name, logPath: logPath, command: command, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends, so
		// that thread is held for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := command.Start()
		started <- err
		if err == nil {
			_ = command.Wait() // failure reports the exit status.
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	return p, nil
}

// failure is nil while the process runs.
func (p *process) failure() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s ended (%s); its log ends:\n%s", p.name, p.command.ProcessState, logTail(p.logPath))
	default:
		return nil
	}
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // It fails only when the process has ended.
	<-p.exited
}

func createLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
}

// logTail returns the last lines of a log, or nothing if it cannot be read.
func logTail(path string) string {
	const count = 20
	text, _ := os.ReadFile(path)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
