//go:build race && unix

package main

import (
	"os"
	"syscall"
)

// raceOptions is set by the linker, in scripts/test-race.
var raceOptions string

// The race detector reads its options from the environment alone, before any Go
// code runs, and tests start this program with a bare one. So it starts again
// with them: a race is then reported even if a test kills it or expects it to fail.
func init() {
	if raceOptions == "" || os.Getenv("GORACE") == raceOptions {
		return
	}
	self, err := os.Executable()
	if err == nil {
		err = os.Setenv("GORACE", raceOptions)
	}
	if err == nil {
		err = syscall.Exec(self, os.Args, os.Environ())
	}
	panic(err)
}
