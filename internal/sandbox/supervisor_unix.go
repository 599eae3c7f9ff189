//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

func detachedAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// recordSupervisor takes a POSIX lock on path, which lasts until the file is closed.
func recordSupervisor(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}); err != nil {
		return nil, errors.Join(fmt.Errorf("another supervisor holds %s: %w", path, err), file.Close())
	}
	return file, nil
}

// supervisorPID asks the kernel who holds the lock on path, and gives 0 for
// nobody. Unlike a number in a file, the answer cannot be a stale, reused pid.
func supervisorPID(path string) (int, error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock); err != nil {
		return 0, fmt.Errorf("ask who holds %s: %w", path, err)
	}
	switch {
	case lock.Type == syscall.F_UNLCK:
		return 0, nil
	case lock.Pid <= 0:
		return 0, fmt.Errorf("%s is held from another machine or container; stop the sandbox there", path)
	}
	return int(lock.Pid), nil
}

// signalSupervisor asks the supervisor to stop, or kills the process group that it leads.
func signalSupervisor(pid int, force bool) error {
	signal := syscall.SIGTERM
	if force {
		pid, signal = -pid, syscall.SIGKILL
	}
	if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("signal the supervisor: %w", err)
	}
	return nil
}
