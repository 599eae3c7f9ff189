package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/operations"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// defaultRetryAfter is for an operation that asks for a retry and names no pause.
const defaultRetryAfter = time.Second

// answer serves one request. It fails only if the reply cannot be written.
func (s *server) answer(ctx context.Context, request *message) error {
	prepare, known := methods[request.method]
	switch {
	case request.refusal != nil:
		return s.refuse(request, request.refusal)
	case request.id == nil:
		if known {
			s.output.notify(protocol.MethodLog, protocol.Log{Level: protocol.LevelError,
				Message: request.method + " was not run: a request needs an id, or the state in its reply would be lost"})
		}
		return nil
	case request.method == protocol.MethodDescribe:
		return s.output.respond(request.id,
			protocol.Description{Protocol: protocol.Version, Version: s.options.Version, Methods: methodNames()}, nil)
	case !known:
		return s.refuse(request, fault.Permanent(reasonMethodNotFound,
			"there is no method %.64q; the methods are %s", request.method, strings.Join(methodNames(), ", ")))
	}
	params, err := parseParams(request.params)
	if err != nil {
		return s.refuse(request, err)
	}
	reply, failure := s.perform(ctx, prepare, params)
	err = s.output.respond(request.id, reply, failure)
	if errors.Is(err, errUnencodable) && reply != nil {
		return s.output.respond(request.id, nil, toWire(err, reply.RuntimeProperties))
	}
	return err
}

func (s *server) refuse(request *message, err error) error {
	return s.output.respond(request.id, nil, toWire(err, sentState(request.params)))
}

// perform runs an operation. Whatever happens, the answer carries a state: the
// operation's own, or failing that the one that was sent.
func (s *server) perform(ctx context.Context, prepare method, params protocol.Params) (reply *protocol.Reply, failure *protocol.Error) {
	state := params.Instance.RuntimeProperties
	if state == nil {
		state = json.RawMessage("{}")
	}
	if ctx.Err() != nil {
		return nil, toWire(fault.Transient(fault.Interrupted, "interrupted before the operation began"), state)
	}
	var crash error
	defer func() {
		if crash != nil {
			reply, failure = nil, toWire(crash, state)
		}
	}()
	defer fault.Recover(&crash)

	host := s.newHost(ctx)
	defer host.close()
	job := prepare(params, host)
	outcome, err := await(host.call, job)
	latest := job.state()
	if !isObject(latest) || !json.Valid(latest) {
		return nil, toWire(fault.Permanent(fault.Internal, "internal error, please report it: the new state is not a JSON object"), state)
	}
	state = latest
	if err != nil {
		failure = toWire(err, state)
		failure.Message = job.redact(failure.Message)
		return nil, failure
	}
	reply = &protocol.Reply{Status: protocol.StatusDone, Message: job.redact(outcome.Message), RuntimeProperties: state, Result: outcome.Result}
	if outcome.Retry {
		reply.Status, reply.RetryAfter = protocol.StatusRetry, defaultRetryAfter.Seconds()
		if outcome.RetryAfter > 0 {
			reply.RetryAfter = outcome.RetryAfter.Seconds()
		}
	}
	return reply, nil
}

// await runs a job to its end, or until operationGrace after ctx has ended.
func await(ctx context.Context, job job) (operations.Outcome, error) {
	var outcome operations.Outcome
	var err error
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		defer fault.Recover(&err)
		outcome, err = job.run(ctx)
	}()
	select {
	case <-returned:
	case <-ctx.Done():
		select {
		case <-returned:
		case <-time.After(operationGrace):
			return operations.Outcome{}, fault.Transient(fault.Interrupted, "interrupted, and the operation did not stop in time")
		}
	}
	// Neither success nor a final verdict can be trusted from work that was cut short.
	switch {
	case ctx.Err() == nil, fault.Is(err, fault.Interrupted) && fault.Of(err).Retryable:
		return outcome, err
	case err != nil:
		return outcome, fault.Transient(fault.Interrupted, "interrupted: %w", err)
	}
	return outcome, fault.Transient(fault.Interrupted, "interrupted; call again to carry on")
}
