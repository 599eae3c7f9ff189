package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	runTimeout   = 5 * time.Minute
	peakInterval = 25 * time.Millisecond
)

type command struct {
	path string
	args []string
	// request is set for `cfy-kube rpc`, which answers on stdout and lives until stdin ends.
	request object
	// trigger, if set, runs beside the process, and returns the moment from which time counts.
	trigger func(context.Context) (time.Time, error)
}

type sample struct {
	elapsed, cpu     time.Duration
	peakBytes        int64
	requests, writes int
}

// reply is an operation's result, left undecoded until the clock has stopped.
type reply []byte

func (c command) run(ctx context.Context) (sample, reply, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	beside, ctx := errgroup.WithContext(ctx)
	process := exec.CommandContext(ctx, c.path, c.args...)
	var stderr bytes.Buffer
	process.Stderr = &stderr
	stdin, inErr := process.StdinPipe()
	stdout, outErr := process.StdoutPipe()
	request, jsonErr := json.Marshal(c.request)
	if err := errors.Join(inErr, outErr, jsonErr); err != nil {
		return sample{}, nil, err
	}
	began := time.Now()
	if err := process.Start(); err != nil {
		return sample{}, nil, err
	}
	if c.trigger != nil {
		beside.Go(func() (err error) {
			began, err = c.trigger(ctx)
			return err
		})
	}
	var polledPeak, lastPeak int64
	beside.Go(func() error {
		polledPeak = pollPeak(ctx, process.Process.Pid)
		return nil
	})
	var answer reply
	var err error
	if c.request != nil {
		answer, err = converse(request, stdin, stdout)
		lastPeak = livePeak(process.Process.Pid)
	}
	err = errors.Join(err, stdin.Close())
	_, drainErr := io.Copy(io.Discard, stdout)
	err = errors.Join(err, drainErr, process.Wait())
	ended := time.Now()
	cancel()
	if err := errors.Join(err, beside.Wait()); err != nil {
		return sample{}, nil, fmt.Errorf("%s: %w\n%s", c.path, err, stderr.Bytes())
	}
	state, peak := process.ProcessState, max(polledPeak, lastPeak)
	// The figure given at exit is never below the parent's at the fork, which would hide a small child's.
	if atExit := exitPeak(state); peak == 0 || atExit > livePeak(os.Getpid()) && lastPeak == 0 {
		peak = atExit
	}
	return sample{elapsed: ended.Sub(began), cpu: state.UserTime() + state.SystemTime(), peakBytes: peak}, answer, nil
}

// converse plays a host that takes checkpoints, as the real ones do. It reads no more of a message than its start.
func converse(request []byte, stdin io.Writer, stdout io.Reader) (reply, error) {
	if _, err := stdin.Write(append(request, '\n')); err != nil {
		return nil, err
	}
	for lines := bufio.NewReaderSize(stdout, 1<<16); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil, fmt.Errorf("no reply: %w", err)
		}
		switch id, method := headOf(line); {
		case method == "":
			return line, nil
		case id != nil:
			if _, err := fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":%s,"result":{}}`+"\n", id); err != nil {
				return nil, err
			}
		}
	}
}

func headOf(line []byte) (id json.RawMessage, method string) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	for _, err := decoder.Token(); err == nil && decoder.More() && (id == nil || method == ""); {
		var key json.Token
		switch key, _ = decoder.Token(); key {
		case "result", "error":
			return id, ""
		case "id":
			err = decoder.Decode(&id)
		case "method":
			err = decoder.Decode(&method)
		default:
			err = decoder.Decode(&json.RawMessage{})
		}
	}
	return id, method
}

// done returns the instance's state, if the operation is done and reports count changes, all of this action.
func (r reply) done(action string, count int) (json.RawMessage, error) {
	var message struct {
		Result struct {
			Status string
			State  json.RawMessage `json:"runtime_properties"`
			Result struct{ Changes []struct{ Action string } }
		}
	}
	if err := json.Unmarshal(r, &message); err != nil || message.Result.Status != "done" {
		return nil, fmt.Errorf("the operation is not done: %.500s", r)
	}
	changes := message.Result.Result.Changes
	for _, change := range changes {
		if change.Action != action {
			return nil, fmt.Errorf("a change is %q, not %q", change.Action, action)
		}
	}
	if len(changes) != count {
		return nil, fmt.Errorf("the reply lists %d changes, not %d", len(changes), count)
	}
	return message.Result.State, nil
}

func pollPeak(ctx context.Context, pid int) (peak int64) {
	for {
		select {
		case <-ctx.Done():
			return peak
		case <-time.After(peakInterval):
			peak = max(peak, livePeak(pid))
		}
	}
}

// livePeak reads a running process's own peak on Linux, and is 0 elsewhere.
func livePeak(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return 0
	}
	return kibibytes << 10
}
