package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
)

var (
	errInputEnded = errors.New("the host has closed stdin, so it cannot answer")
	errGarbled    = errors.New("the host sent something unreadable while its answer was awaited")
)

// callbacks makes the plugin's own requests, on a jsonrpc2 connection that sees
// only their answers. That connection ends with the input or with the server's
// context, which fails the calls that wait, while replies go on being written.
type callbacks struct {
	conn   *jsonrpc2.Conn
	stream *answerStream

	mu      sync.Mutex
	lastID  uint64
	pending map[uint64]context.CancelCauseFunc
}

func newCallbacks(ctx context.Context, out *output) *callbacks {
	stream := &answerStream{output: out, answers: make(chan jsonrpc2.Response), stopped: ctx.Done()}
	return &callbacks{
		// No handler, since the stream carries no requests.
		conn:    jsonrpc2.NewConn(ctx, stream, nil, jsonrpc2.SetLogger(log.New(io.Discard, "", 0))),
		stream:  stream,
		pending: map[uint64]context.CancelCauseFunc{},
	}
}

// call returns the host's result. The host's own refusal is a *jsonrpc2.Error.
func (c *callbacks) call(ctx context.Context, method string, params any) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	id := c.register(cancel)
	defer c.forget(id)

	var result json.RawMessage
	err := c.conn.Call(ctx, method, params, &result, jsonrpc2.PickID(jsonrpc2.ID{Num: id}))
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, jsonrpc2.ErrClosed):
		return nil, errInputEnded
	}
	return nil, err
}

// register counts from 1, since a Python host could take 0 for no id.
func (c *callbacks) register(cancel context.CancelCauseFunc) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.pending[c.lastID] = cancel
	return c.lastID
}

func (c *callbacks) forget(id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pending, id)
}

// failPending is for input that may have been meant as an answer. To wait on
// would hang both sides.
func (c *callbacks) failPending(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cancel := range c.pending {
		cancel(cause)
	}
}

// deliver hands an answer to the call that waits for it.
func (c *callbacks) deliver(m *message) {
	var answer jsonrpc2.Response
	if json.Unmarshal(m.id, &answer.ID.Num) != nil || !c.issued(answer.ID.Num) {
		c.failPending(errGarbled)
		return
	}
	if m.failure == nil {
		answer.Result = &m.result
	} else if json.Unmarshal(m.failure, &answer.Error) != nil || answer.Error.Message == "" {
		answer.Error = &jsonrpc2.Error{Message: "it gave no message"}
	}
	select {
	case c.stream.answers <- answer:
	case <-c.conn.DisconnectNotify():
	}
}

func (c *callbacks) issued(id uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return id >= 1 && id <= c.lastID
}

// endInput must follow the last deliver.
func (c *callbacks) endInput() { close(c.stream.answers) }

// answerStream is the jsonrpc2.ObjectStream under callbacks.
type answerStream struct {
	output  *output
	answers chan jsonrpc2.Response
	stopped <-chan struct{}
}

func (s *answerStream) WriteObject(value any) error { return s.output.send(value) }

func (s *answerStream) ReadObject(value any) error {
	select {
	case answer, more := <-s.answers:
		if !more {
			return io.EOF
		}
		text, err := answer.MarshalJSON()
		if err != nil {
			return err
		}
		return json.Unmarshal(text, value)
	case <-s.stopped:
		return io.EOF
	}
}

// Close leaves the output open for the replies that are still owed.
func (s *answerStream) Close() error { return nil }
