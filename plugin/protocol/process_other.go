//go:build unix && !linux

package protocol

import "syscall"

// dieWithHost has no means here. The plugin ends at its next write to the host.
func dieWithHost(*syscall.SysProcAttr) {}
