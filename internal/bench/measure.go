package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
)

const latency = 20 * time.Millisecond

// trial is one scenario on one route.
type trial struct {
	*site
	route, kubeconfig string
	round             int
	samples           map[string][]sample
}

// job is one timed run. Its samples are kept under key.
type job struct {
	key     string
	command command
	// verify checks, untimed, that the run did its work.
	verify func(reply) error
}

func (s scenario) measure(ctx context.Context, site *site, route string, rounds int) ([]result, error) {
	t := &trial{site: site, route: route, kubeconfig: site.kubeconfigs[route], samples: map[string][]sample{}}
	if err := t.warmUp(ctx); err != nil {
		return nil, err
	}
	for t.round = range rounds {
		if err := s.round(ctx, t); err != nil {
			return nil, err
		}
	}
	var results []result
	for _, row := range s.rows {
		results = append(results, result{row, route, rounds, summarize(t.samples[row.ours]), summarize(t.samples[row.baseline])})
	}
	return results, nil
}

// warmUp fills the page cache, and kubectl's caches of discovery and OpenAPI for the route.
func (t *trial) warmUp(ctx context.Context) error {
	t.proxy.SetHook(nil)
	ours, theirs := t.newBatch(oursSide, 1), t.newBatch(kubectlSide, 1)
	commands := []command{ours.rpc("plan"), theirs.kubectl("apply", "--server-side", "--dry-run=server")}
	if err := errors.Join(ours.write(), theirs.write()); err != nil {
		return err
	}
	for _, command := range commands {
		if _, _, err := command.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// inTurn runs jobs one after another, in reverse on every other round.
func (t *trial) inTurn(ctx context.Context, jobs ...job) error {
	if t.round%2 == 1 {
		slices.Reverse(jobs)
	}
	for _, job := range jobs {
		t.proxy.SetHook(func(faultproxy.Request) faultproxy.Action { return faultproxy.Action{Delay: latency} })
		sample, reply, err := job.command.run(ctx)
		if err == nil {
			err = job.verify(reply)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", job.key, err)
		}
		counts := t.proxy.Counts()
		sample.requests, sample.writes = counts.Total(), counts.Writes()
		t.samples[job.key] = append(t.samples[job.key], sample)
	}
	return nil
}
