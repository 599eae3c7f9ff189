//go:build !unix

package sandbox

import (
	"errors"
	"os"
	"syscall"
)

var errNoSupervisor = errors.New("a background sandbox needs Linux or macOS; on Windows use WSL")

func detachedAttributes() *syscall.SysProcAttr { return nil }

func recordSupervisor(string) (*os.File, error) { return nil, errNoSupervisor }

func supervisorPID(string) (int, error) { return 0, errNoSupervisor }

func signalSupervisor(int, bool) error { return errNoSupervisor }
