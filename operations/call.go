// Package operations holds the lifecycle operations of a Kubernetes node, one
// to a file. It knows Cloudify's nodes and properties, and nothing of RPC.
package operations

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/redact"
	"github.com/cfy-kube/cfy-kube/internal/state"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// Host is the program that asked for an operation. Its methods are called from
// several goroutines, and only where the params' host flags allow.
type Host interface {
	Log(level, message string)
	Progress(protocol.Progress)
	Checkpoint(ctx context.Context, runtimeProperties json.RawMessage) error
	GetResource(ctx context.Context, path string) ([]byte, error)
	ListResources(ctx context.Context, folder string) ([]string, error)
	Getenv(name string) string
}

// Func is an operation.
type Func func(ctx context.Context, call *Call) (Outcome, error)

// Outcome is the end of an operation that did not fail.
type Outcome struct {
	// Retry says that the operation is still waiting, and wants to be called again.
	Retry      bool
	RetryAfter time.Duration
	Message    string
	Result     protocol.Result
}

// Call is one request for an operation, and the state that it has reached.
type Call struct {
	params   protocol.Params
	host     Host
	redactor redact.Redactor
	// forMaster says that recastMaster has changed the params.
	forMaster bool

	mutex sync.Mutex
	// state stays nil for an operation that must leave the runtime properties as they came.
	state *state.State
	// adopted is the state of a call that was relayed.
	adopted      json.RawMessage
	lastProgress protocol.Progress
	progressedAt time.Time
	// standings holds each object's latest, and untold those that the host has yet to hear.
	standings map[kube.ID]apply.Standing
	untold    []protocol.ObjectProgress
}

// NewCall prepares a call. The operation checks the params.
func NewCall(params protocol.Params, host Host) *Call {
	return &Call{params: params, host: host, standings: map[kube.ID]apply.Standing{}}
}

// RuntimeProperties returns the whole state so far. It is safe at any time, from any goroutine.
func (c *Call) RuntimeProperties() json.RawMessage {
	c.mutex.Lock()
	current, adopted := c.state, c.adopted
	c.mutex.Unlock()
	if adopted != nil {
		return adopted
	}
	if current != nil {
		// On an error this is the last state that could be encoded.
		encoded, _ := current.JSON()
		return encoded
	}
	if given := c.params.Instance.RuntimeProperties; len(given) > 0 && string(given) != "null" {
		return given
	}
	return json.RawMessage("{}")
}

func (c *Call) publish(current *state.State) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.state = current
}

// Redact masks the credentials and Secret values that the call has seen.
func (c *Call) Redact(text string) string { return c.redactor.Text(text) }

// reporter is the call's one way to the host's log.
type reporter struct{ call *Call }

func (r reporter) log(level, message string) { r.call.host.Log(level, r.call.Redact(message)) }

func (r reporter) debug(message string) { r.log(protocol.LevelDebug, message) }
func (r reporter) warn(message string)  { r.log(protocol.LevelWarning, message) }

func (r reporter) Info(format string, args ...any) {
	r.log(protocol.LevelInfo, fmt.Sprintf(format, args...))
}

func (r reporter) Warn(format string, args ...any) { r.warn(fmt.Sprintf(format, args...)) }

// Counting thousands of objects one by one would flood the host.
const progressInterval = 100 * time.Millisecond

func (r reporter) Progress(phase string, done, total int, message string, objects ...apply.Standing) {
	call := r.call
	call.mutex.Lock()
	for _, object := range objects {
		call.note(object)
	}
	var news []protocol.ObjectProgress
	last := call.lastProgress
	mereCount := phase == last.Phase && done != last.Done && done < total
	skip := mereCount && time.Since(call.progressedAt) < progressInterval && phase != phaseWait
	if !skip {
		call.lastProgress, call.progressedAt = protocol.Progress{Phase: phase, Done: done}, time.Now()
		news, call.untold = call.untold, nil
	}
	call.mutex.Unlock()
	if !skip {
		call.host.Progress(protocol.Progress{Phase: phase, Done: done, Total: total, Message: call.Redact(message), Objects: news})
	}
}

// note keeps an object's standing for the next notification, if it is new. The caller holds the mutex.
func (c *Call) note(object apply.Standing) {
	id := object.Ref.ID()
	if last := c.standings[id]; last.State == object.State && last.Message == object.Message {
		return
	}
	c.standings[id] = object
	named := objectOf(object.Ref)
	named.Namespace, named.Name = c.Redact(named.Namespace), c.Redact(named.Name)
	c.untold = append(c.untold, protocol.ObjectProgress{Object: named, State: object.State, Message: c.Redact(object.Message)})
}

// checkpoint has the host store the state now, if it can.
func (c *Call) checkpoint(ctx context.Context, current *state.State) error {
	encoded, err := current.JSON()
	if err != nil || !c.params.Host.Checkpoint {
		return err
	}
	if err := c.host.Checkpoint(ctx, encoded); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fault.Transient(fault.CheckpointFailed, "the host could not store the state, so nothing more was written: %w", err)
	}
	return nil
}
