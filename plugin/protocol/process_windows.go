package protocol

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// processAttributes gives the plugin a process group of its own, so that a
// console's Ctrl-C reaches it only through the host.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// interrupt sends Ctrl-Break, which a Go program sees as os.Interrupt.
func interrupt(process *os.Process) {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(process.Pid))
}

func kill(process *os.Process) { _ = process.Kill() }
