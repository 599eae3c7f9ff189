package operations

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/companion"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// relay has cfy-kube-render run the call from the start, and plays its host.
func (c *Call) relay(ctx context.Context, method string) (Outcome, error) {
	c.publish(nil)
	path, err := companion.Path()
	if err != nil {
		return Outcome{}, err
	}
	client := protocol.Client{Command: []string{path, "rpc"}, Callbacks: c.relayedCallbacks(ctx)}
	reply, err := client.Call(ctx, method, c.params)
	if failure, answered := errors.AsType[*protocol.Error](err); answered {
		c.adopt(failure.Data.RuntimeProperties)
		return Outcome{}, &fault.Error{
			Reason: fault.Reason(failure.Data.Reason), Retryable: failure.Code == protocol.CodeRetryable,
			RetryAfter: seconds(failure.Data.RetryAfter), Err: errors.New(failure.Message),
		}
	}
	if errors.Is(err, protocol.ErrNoReply) && ctx.Err() == nil {
		// What a crash prints has not been masked.
		ending, _, _ := strings.Cut(err.Error(), "; its stderr")
		return Outcome{}, fault.Transient(fault.Interrupted, "cfy-kube-render ended early: %s", ending)
	}
	if err != nil && ctx.Err() == nil {
		return Outcome{}, fault.Permanent(fault.RenderMissing, "%s cannot be run; install it again: %w", path, err)
	}
	if err != nil {
		return Outcome{}, ctx.Err()
	}
	c.adopt(reply.RuntimeProperties)
	return Outcome{Retry: reply.Status == protocol.StatusRetry, RetryAfter: seconds(reply.RetryAfter), Message: reply.Message, Result: reply.Result}, nil
}

func (c *Call) relayedCallbacks(ctx context.Context) protocol.Callbacks {
	callbacks := protocol.Callbacks{
		Log:      func(line protocol.Log) { c.host.Log(line.Level, line.Message) },
		Progress: c.host.Progress,
	}
	if c.params.Host.Checkpoint {
		callbacks.Checkpoint = func(runtimeProperties json.RawMessage) error {
			// If the companion dies, the reply must not take the host back to before this.
			c.adopt(runtimeProperties)
			return c.host.Checkpoint(ctx, runtimeProperties)
		}
	}
	if c.params.Host.GetResource {
		callbacks.GetResource = func(path string) ([]byte, error) { return passOn(c.host.GetResource(ctx, path)) }
	}
	if c.params.Host.ListResources {
		callbacks.ListResources = func(folder string) ([]string, error) { return passOn(c.host.ListResources(ctx, folder)) }
	}
	return callbacks
}

// passOn keeps a host's passing fault from becoming a final one.
func passOn[T any](answer T, err error) (T, error) {
	if err != nil && fault.Of(err).Retryable {
		err = &protocol.Error{Code: protocol.CodeRetryable, Message: err.Error()}
	}
	return answer, err
}

// adopt takes the companion's state, if it sent one, for the call's own.
func (c *Call) adopt(runtimeProperties json.RawMessage) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(runtimeProperties) > 0 {
		c.adopted = runtimeProperties
	}
}
