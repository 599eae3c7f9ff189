package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/programs"
)

const (
	supervisorLockFile = "supervisor.lock"
	// stopPatience is how long a supervisor has to stop before it is killed.
	stopPatience = 20 * time.Second
)

// Supervise runs a sandbox in options.Dir until the context ends or one of its programs dies.
func Supervise(ctx context.Context, options Options) (err error) {
	if err := markFolder(options.Dir); err != nil {
		return err
	}
	record, err := recordSupervisor(filepath.Join(options.Dir, supervisorLockFile))
	if err != nil {
		return err
	}
	defer record.Close()
	s, err := Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	for kube.Sleep(ctx, time.Second) == nil {
		if err := s.plane.failure(); err != nil {
			return err
		}
	}
	return nil
}

// Up starts supervisor, a command that calls Supervise with these options, in
// the background, and returns when its sandbox is ready. A sandbox that already
// runs in options.Dir is returned as it is.
func Up(ctx context.Context, options Options, supervisor *exec.Cmd) (*Sandbox, error) {
	if running, err := Open(options.Dir); err == nil {
		if !programs.Matches(running.Version, options.Version) || len(options.APIServerFlags) > 0 {
			return nil, fmt.Errorf("a sandbox of Kubernetes %s is already running in %s; take it down first", running.Version, running.Dir)
		}
		return running, nil
	}
	if err := markFolder(options.Dir); err != nil {
		return nil, err
	}
	// Install here, where the user sees the progress.
	if _, err := programs.NewFinder(os.Getenv, options.Progress).Find(ctx, options.Version); err != nil {
		return nil, err
	}
	logPath := filepath.Join(options.Dir, logFolder, "supervisor.log")
	exited, err := detach(supervisor, logPath)
	if err != nil {
		return nil, fmt.Errorf("start the supervisor: %w", err)
	}
	for {
		select {
		case <-exited:
			log, _ := os.ReadFile(logPath)
			return nil, fmt.Errorf("the sandbox did not start (%s):\n%s", supervisor.ProcessState, log)
		case <-ctx.Done():
			err := signalSupervisor(supervisor.Process.Pid, false)
			<-exited
			return nil, errors.Join(ctx.Err(), err)
		case <-time.After(pollPause):
			if ready, err := Open(options.Dir); err == nil {
				return ready, nil
			}
		}
	}
}

func detach(command *exec.Cmd, logPath string) (exited <-chan struct{}, err error) {
	if err := os.MkdirAll(filepath.Dir(logPath), 0o700); err != nil {
		return nil, err
	}
	log, err := createLog(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = detachedAttributes()
	if err := command.Start(); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = command.Wait() // The caller reads ProcessState.
	}()
	return done, nil
}

// Down stops the background sandbox in dir, if there is one, and removes its credentials and data.
func Down(ctx context.Context, dir string) error {
	if !isMarked(dir) {
		return nil
	}
	if err := stopSupervisor(ctx, filepath.Join(dir, supervisorLockFile)); err != nil {
		return err
	}
	// A supervisor that was killed has left its files.
	home, err := claimFolder(dir)
	if err != nil {
		return fmt.Errorf("%w; it was not started by `up`, so end the command that started it", err)
	}
	return home.release()
}

func stopSupervisor(ctx context.Context, lockPath string) error {
	deadline := time.Now().Add(stopPatience)
	for {
		pid, err := supervisorPID(lockPath)
		if err != nil || pid == 0 {
			return err
		}
		if err := signalSupervisor(pid, time.Now().After(deadline)); err != nil {
			return err
		}
		if err := kube.Sleep(ctx, pollPause); err != nil {
			return err
		}
	}
}
