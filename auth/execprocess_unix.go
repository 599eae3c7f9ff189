//go:build unix

package auth

import (
	"os"
	"syscall"
)

// detached gives a plugin its own session, where a prompt finds no terminal and fails at once.
func detached() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	dieWithParent(attributes)
	return attributes
}

func killTree(process *os.Process) error { return syscall.Kill(-process.Pid, syscall.SIGKILL) }
