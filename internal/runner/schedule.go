package runner

import (
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// graph lists, for each task, the tasks that must succeed before it.
type graph [][]int

func (g graph) reversed() graph {
	reverse := make(graph, len(g))
	for task, before := range g {
		for _, other := range before {
			reverse[other] = append(reverse[other], task)
		}
	}
	return reverse
}

// require puts task after other, unless other already has to follow task.
func (g graph) require(task, other int) {
	if !slices.Contains(g[task], other) && !g.follows(other, task, map[int]bool{}) {
		g[task] = append(g[task], other)
	}
}

func (g graph) follows(task, other int, seen map[int]bool) bool {
	if seen[task] {
		return false
	}
	seen[task] = true
	return task == other || slices.ContainsFunc(g[task], func(before int) bool { return g.follows(before, other, seen) })
}

// outcome is how a task ended. One that never ran has no error.
type outcome struct {
	task int
	ran  bool
	err  error
}

// schedule runs each task once all before it have succeeded, holding one of
// slots meanwhile. When ctx ends it starts no more, and waits for those that run.
func schedule(ctx context.Context, order graph, slots *semaphore.Weighted, run func(task int) error) []outcome {
	after := order.reversed()
	awaited := make([]int, len(order))
	var ready []int
	for task, before := range order {
		if awaited[task] = len(before); len(before) == 0 {
			ready = append(ready, task)
		}
	}
	outcomes := make([]outcome, len(order))
	ended := make(chan outcome, len(order))
	for running := 0; ; running-- {
		for ; len(ready) > 0 && slots.Acquire(ctx, 1) == nil; ready = ready[1:] {
			running++
			go func(result outcome) {
				defer func() { slots.Release(1); ended <- result }()
				defer fault.Recover(&result.err)
				result.err = run(result.task)
			}(outcome{task: ready[0], ran: true})
		}
		if running == 0 {
			return outcomes
		}
		result := <-ended
		outcomes[result.task] = result
		if result.err != nil {
			continue
		}
		for _, task := range after[result.task] {
			if awaited[task]--; awaited[task] == 0 {
				ready = append(ready, task)
			}
		}
	}
}
