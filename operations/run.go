package operations

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/companion"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/state"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const retryAfter = time.Second

// run is one operation in progress.
type run struct {
	*Call
	report reporter
	node   *node
	state  *state.State
	// sources is in use once files are read.
	sources sources
	// config, client and engine are there after connect.
	config *rest.Config
	client *kube.Client
	engine *apply.Engine
	// contextNamespace is that of the kubeconfig's context, if the connection has one.
	contextNamespace string
	// releases undo what logging in has left on the server.
	releases []func(context.Context)
	// until ends this call's waiting, and deadline that of all its retries; zero if there is none.
	until, deadline time.Time
	outcome         Outcome
	readOnly        bool
	// holdsNoData is known once a heal has been planned.
	holdsNoData bool
}

// operation describes how one kind of operation is run.
type operation struct {
	// name is the protocol's method.
	name string
	// readOnly leaves the runtime properties exactly as they came.
	readOnly bool
	// guarded marks an operation whose failure makes Cloudify reinstall the node.
	guarded bool
	// needs names the only properties that must be valid; nil means all.
	needs []string
	// excuse, if set, has the last word on properties that cannot be read.
	excuse func(*run, error) error
	body   func(*run, context.Context) error
}

func (o operation) perform(ctx context.Context, call *Call) (Outcome, error) {
	outcome, err := o.performHere(ctx, call)
	if errors.Is(err, companion.ErrNeeded) {
		return call.relay(ctx, o.name)
	}
	return outcome, err
}

func (o operation) performHere(ctx context.Context, call *Call) (Outcome, error) {
	if err := refuseChartTransfer(call.params); err != nil {
		return Outcome{}, err
	}
	if isHelmSource(call.params.Node) {
		return call.helmSource(ctx, o.name)
	}
	current, err := state.Open(call.params.Instance.RuntimeProperties)
	if err != nil {
		return Outcome{}, err
	}
	shared := isSharedCluster(call.params.Node)
	if shared {
		current.ReadLegacyResponses(sharedClusterKeys...)
	}
	if hasType(call.params.Node, helmReleaseType) {
		current.ReadLegacyRelease()
		o.body = releaseBody(o.name)
	}
	if !o.readOnly {
		call.publish(current)
	}
	if o.guarded && current.Unfinished() == "" {
		current.SetUnfinished(o.name)
	}
	r := &run{Call: call, report: reporter{call}, state: current, readOnly: o.readOnly}
	if r.node, err = readNode(call.params, o.needs); err != nil {
		if o.excuse != nil {
			err = o.excuse(r, err)
		}
		return r.outcome, err
	}
	r.startClock(o.name)
	defer r.close(ctx)
	outcome, err := r.conclude(o.body(r, ctx))
	if shared && !o.readOnly {
		r.publishToken()
	}
	if o.guarded {
		r.settle(o.name, outcome, err)
	}
	return outcome, err
}

func (r *run) startClock(name string) {
	now, wait := time.Now(), float64(protocol.DefaultWaitSeconds)
	if given := r.params.Host.WaitSeconds; given != nil {
		wait = *given
	}
	r.until = now.Add(seconds(wait))
	if r.node.timeout > 0 {
		r.deadline = r.state.StartClock(name, r.params.RetryNumber > 0, now).Add(r.node.timeout)
		if r.deadline.Before(r.until) {
			r.until = r.deadline
		}
	}
}

// seconds caps a number of seconds well short of overflowing a Duration.
func seconds(count float64) time.Duration {
	const tenYears = 10 * 365 * 24 * 3600
	return time.Duration(max(0, min(count, tenYears)) * float64(time.Second))
}

// conclude turns an unfinished wait into a retry or, past the node's timeout, a failure.
func (r *run) conclude(err error) (Outcome, error) {
	_, pending := errors.AsType[*apply.Pending](err)
	waiting := pending || fault.Is(err, fault.WebhookUnavailable) || fault.Is(err, fault.Terminating)
	switch {
	case waiting && !r.deadline.IsZero() && !time.Now().Before(r.deadline):
		err = fault.Permanent(fault.WaitTimeout, "gave up after the node's timeout of %s: %v", r.node.timeout, err)
	case pending:
		r.outcome.Retry, r.outcome.RetryAfter, r.outcome.Message = true, retryAfter, r.Redact(err.Error())
		return r.outcome, nil
	case err != nil && fault.Of(err).Retryable:
		return Outcome{}, err
	}
	r.state.StopClock()
	r.outcome.Message = r.Redact(r.outcome.Message)
	return r.outcome, err
}
