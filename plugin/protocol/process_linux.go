package protocol

import "syscall"

// dieWithHost keeps a plugin from writing on after its host, and the host's
// lock on the state, are gone.
func dieWithHost(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
