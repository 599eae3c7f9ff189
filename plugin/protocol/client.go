package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Callbacks are what a host offers to the plugin. Any may be nil. They run one
// at a time, in the order sent, on the goroutine that made the call.
type Callbacks struct {
	Log      func(Log)
	Progress func(Progress)
	// Checkpoint must have stored the state when it returns. An error forbids
	// the write that the plugin was about to make.
	Checkpoint func(runtimeProperties json.RawMessage) error
	// GetResource returns a file of the blueprint. Its failure is final, unless it is an *Error with CodeRetryable.
	GetResource func(path string) ([]byte, error)
	// ListResources returns what a ResourceList holds. It counts only beside GetResource.
	ListResources func(folder string) ([]string, error)
}

// Client runs operations, each in a fresh process. Calls may run concurrently.
type Client struct {
	// Command starts the plugin, as in {"cfy-kube", "rpc"}.
	Command []string
	// Env is the plugin's environment. Nil inherits the host's.
	Env       []string
	Callbacks Callbacks
	// Stderr, if set, receives what the plugin writes to its own.
	Stderr io.Writer
}

// ErrNoReply is wrapped by the error of a call whose plugin ended, or broke the
// protocol, before it answered. The last checkpoint is then the newest state.
var ErrNoReply = errors.New("the plugin gave no reply")

// Call runs one operation. If the operation fails, the error is an *Error,
// whose state the host must store just as it would a Reply's.
//
// When ctx ends, the plugin is asked to stop and Call still returns its answer.
// It is killed only if it has not answered within a few seconds.
func (c *Client) Call(ctx context.Context, method string, params Params) (*Reply, error) {
	params.Host.Checkpoint = c.Callbacks.Checkpoint != nil
	params.Host.GetResource = c.Callbacks.GetResource != nil
	params.Host.ListResources = c.Callbacks.ListResources != nil
	var reply Reply
	if err := c.call(ctx, method, params, &reply); err != nil {
		return nil, err
	}
	if reply.Status != StatusDone && reply.Status != StatusRetry {
		return nil, fmt.Errorf("%s: %w: its result has the status %q", method, ErrNoReply, reply.Status)
	}
	return &reply, nil
}

// Describe asks the plugin for its version and methods.
func (c *Client) Describe(ctx context.Context) (*Description, error) {
	var description Description
	if err := c.call(ctx, MethodDescribe, nil, &description); err != nil {
		return nil, err
	}
	return &description, nil
}

func (c *Client) call(ctx context.Context, method string, params, result any) error {
	request, err := encodeRequest(method, params)
	if err != nil {
		return fmt.Errorf("%s: encode the params: %w", method, err)
	}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	plugin, err := startProcess(c.Command, c.Env, c.Stderr)
	if err != nil {
		return fmt.Errorf("%s: start the plugin: %w", method, err)
	}
	defer plugin.close()
	defer context.AfterFunc(ctx, plugin.stop)()

	err = c.Callbacks.converse(plugin, request, result)
	if _, failed := errors.AsType[*Error](err); failed || err == nil {
		return err
	}
	if !errors.Is(err, errOutputEnded) {
		plugin.stop()
	}
	plugin.close()
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return fmt.Errorf("%s: %w: %w (%s)%s", method, ErrNoReply, err, plugin.exitStatus(), plugin.stderr.quote())
}
