//go:build unix

package protocol

import (
	"os"
	"syscall"
)

// processAttributes gives the plugin a process group of its own, so that a
// terminal's Ctrl-C reaches it only through the host.
func processAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: true}
	dieWithHost(attributes)
	return attributes
}

func interrupt(process *os.Process) { _ = process.Signal(syscall.SIGTERM) }

// kill ends the plugin and whatever it started.
func kill(process *os.Process) {
	_ = syscall.Kill(-process.Pid, syscall.SIGKILL)
	_ = process.Kill()
}
