package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

// errInterrupted ends an operation whose workflow was told to stop.
var errInterrupted = errors.New("interrupted")

// execution is one run of a workflow.
type execution struct {
	*deployment
	runner   *Runner
	workflow string
	deadline time.Time
	slots    *semaphore.Weighted
	// changes has an entry for each instance, so that tasks share none.
	changes [][]Change
	// recorder is set by keepJournal.
	recorder *recorder
	// takeOwnership is the flag of apply.
	takeOwnership bool
}

func (r *Runner) begin(d *deployment, workflow string) *execution {
	return &execution{
		deployment: d, runner: r, workflow: workflow,
		deadline: time.Now().Add(r.Timeout),
		slots:    semaphore.NewWeighted(int64(r.Parallel)),
		changes:  make([][]Change, len(d.instances)),
	}
}

// pluginEnv drops the variables that could lead the plugin to another cluster than the chosen one.
func pluginEnv(env []string, cluster store.Cluster) []string {
	env = slices.DeleteFunc(append([]string{}, env...), func(entry string) bool {
		switch name, _, _ := strings.Cut(entry, "="); name {
		case "KUBECONFIG", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS":
			return cluster.Kubeconfig != ""
		case "KUBE_CTX", "KUBE_CTX_CLUSTER", "KUBE_CTX_AUTH_INFO":
			return cluster.Context != ""
		default:
			return strings.HasPrefix(name, "KUBE_") && (cluster.Kubeconfig != "" || cluster.Context != "")
		}
	})
	if cluster.Kubeconfig != "" {
		env = append(env, "KUBECONFIG="+cluster.Kubeconfig)
	}
	if cluster.Context != "" {
		env = append(env, "KUBE_CTX="+cluster.Context)
	}
	return env
}

// walk runs task on the instances that are wanted, in the given order.
func (e *execution) walk(ctx context.Context, order graph, wanted func(*instance) bool, task func(*instance) error) (*Result, error) {
	defer e.watch(ctx, wanted)()
	inTime, cancel := context.WithDeadline(ctx, e.deadline)
	defer cancel()
	outcomes := schedule(inTime, order, e.slots, func(position int) error {
		subject := e.instances[position]
		if !wanted(subject) {
			return nil
		}
		err := task(subject)
		if err != nil {
			e.report(subject, EventFailed, err.Error())
		} else {
			e.report(subject, EventDone, string(subject.snapshot().State))
		}
		return err
	})

	var problems []error
	var skipped []string
	for position, outcome := range outcomes {
		subject := e.instances[position]
		if outcome.err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", subject.id, outcome.err))
		} else if !outcome.ran && wanted(subject) {
			skipped = append(skipped, subject.id)
			e.report(subject, EventSkipped, "not reached")
		}
	}
	if len(skipped) > 0 {
		problems = append(problems, fmt.Errorf("not reached: %s", abridge(skipped)))
	}
	if len(problems) == 0 {
		return &Result{DeploymentID: e.ID, Workflow: e.workflow, Changes: append([]Change{}, slices.Concat(e.changes...)...)}, nil
	}
	ending := "failed"
	if ctx.Err() != nil {
		ending = "was interrupted"
	} else if !time.Now().Before(e.deadline) {
		ending = fmt.Sprintf("timed out after %s", e.runner.Timeout)
	}
	return nil, fmt.Errorf("%s of %q %s; its state is saved, and the same command carries on:\n%w",
		e.workflow, e.ID, ending, errors.Join(problems...))
}

func abridge(names []string) string {
	const shown = 10
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// transition saves during, runs the steps, and saves after if all succeed.
func (e *execution) transition(ctx context.Context, subject *instance, during store.State, steps []step, after store.State) error {
	if len(steps) > 0 {
		if err := e.saveState(ctx, subject, during); err != nil {
			return err
		}
	}
	for _, operation := range steps {
		if err := e.perform(ctx, subject, operation); err != nil {
			return err
		}
	}
	return e.saveState(ctx, subject, after)
}

func (e *execution) report(subject *instance, kind EventKind, message string) {
	e.recorder.event(subject, kind, message)
	e.runner.Reporter.Report(Event{Kind: kind, NodeID: subject.node.ID, InstanceID: subject.id, Message: message})
}
