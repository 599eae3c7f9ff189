package auth

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a plugin off our console.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// killTree ends only the plugin itself, since Windows has no group to signal.
func killTree(process *os.Process) error { return process.Kill() }
