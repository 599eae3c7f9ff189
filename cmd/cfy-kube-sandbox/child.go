package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// childPatience is how long a signalled command has to clean up before it is killed.
const childPatience = 30 * time.Second

// runChild passes our signals on to the command, and returns its status as a shell would report it.
func runChild(ctx context.Context, child *exec.Cmd) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals...)
	defer signal.Stop(signals)
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- child.Wait() }()
	var overdue <-chan time.Time
	for {
		// Signalling fails only when the command has just ended.
		select {
		case received := <-signals:
			_ = child.Process.Signal(received)
			if overdue == nil {
				overdue = time.After(childPatience)
			}
		case <-overdue:
			_ = child.Process.Kill()
		case err := <-exited:
			return statusOf(err)
		}
	}
}

func statusOf(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitStatus(128 + int(status.Signal()))
	}
	return exitStatus(exit.ExitCode())
}
