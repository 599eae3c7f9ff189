package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	// Untimed rounds fill kubectl's discovery cache and the page cache.
	warmUpRounds = 2
	runTimeout   = 5 * time.Minute
)

type command struct {
	path  string
	args  []string
	input object
	// checkReply is set for a program that answers on stdout and lives until stdin ends.
	checkReply func(line []byte) (isReply bool, err error)
}

type sample struct {
	elapsed   time.Duration
	peakBytes int64
}

func (s scenario) measure(ctx context.Context, site *site, rounds int) (result, error) {
	var samples [2][]sample
	for round := range warmUpRounds + rounds {
		for turn := range samples {
			// The programs take turns at going first.
			side := (round + turn) % len(samples)
			build, name := s.ours, "run-"+strings.ToLower(rand.Text())
			if side == 1 {
				build = s.kubectl
			}
			sample, err := build(site, name).run(ctx)
			if err == nil {
				err = s.verify(ctx, site, name)
			}
			if err != nil {
				return result{}, err
			}
			if round >= warmUpRounds {
				samples[side] = append(samples[side], sample)
			}
		}
	}
	return result{s, summarize(samples[0]), summarize(samples[1])}, nil
}

func (c command) run(ctx context.Context) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	process := exec.CommandContext(ctx, c.path, c.args...)
	var stderr bytes.Buffer
	process.Stderr = &stderr
	stdin, inErr := process.StdinPipe()
	stdout, outErr := process.StdoutPipe()
	input, jsonErr := json.Marshal(c.input)
	if err := errors.Join(inErr, outErr, jsonErr); err != nil {
		return sample{}, err
	}
	began := time.Now()
	if err := process.Start(); err != nil {
		return sample{}, err
	}
	_, err := stdin.Write(append(input, '\n'))
	var peak int64
	if err == nil && c.checkReply != nil {
		err = c.awaitReply(bufio.NewReader(stdout))
		peak = livePeak(process.Process.Pid)
	}
	err = errors.Join(err, stdin.Close())
	_, drainErr := io.Copy(io.Discard, stdout)
	if err := errors.Join(err, drainErr, process.Wait()); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s", c.path, err, stderr.Bytes())
	}
	elapsed := time.Since(began)
	if peak == 0 {
		peak = exitPeak(process.ProcessState)
	}
	return sample{elapsed, peak}, nil
}

func (c command) awaitReply(stdout *bufio.Reader) error {
	for {
		line, err := stdout.ReadBytes('\n')
		if err != nil {
			return fmt.Errorf("no reply: %w", err)
		}
		if isReply, err := c.checkReply(line); isReply {
			return err
		}
	}
}

// livePeak reads a running process's own peak on Linux, and is 0 elsewhere. The
// figure given at exit is never below the parent's at the fork, which would hide a small child's.
func livePeak(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return 0
	}
	return kibibytes << 10
}
