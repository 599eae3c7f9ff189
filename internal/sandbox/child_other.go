//go:build !linux

package sandbox

import "syscall"

// childAttributes leave a child in our process group: with no parent-death
// signal, a signal to the group is what ends it when we cannot.
func childAttributes() *syscall.SysProcAttr { return nil }
