// Package plugin serves the operations over JSON-RPC 2.0, as `cfy-kube rpc`.
// docs/protocol.md describes the conversation.
package plugin

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"k8s.io/klog/v2"
)

// A host may kill the plugin 3 seconds after it has signalled it.
const (
	// operationGrace is how long an interrupted operation has to return.
	operationGrace = 2 * time.Second
	// lastCall is how long an interrupted server waits for a request that is on its way.
	lastCall = 100 * time.Millisecond
	// shutdownLimit ends an interrupted server even if nobody reads its replies.
	shutdownLimit = 2700 * time.Millisecond
)

// Options configure Serve.
type Options struct {
	// Version is what describe reports.
	Version string
	// Getenv reads the environment. Nil means os.Getenv.
	Getenv func(string) string
}

// silenceKlog stops client-go from printing URLs and bodies past our redaction.
var silenceKlog = sync.OnceFunc(func() { klog.SetLogger(klog.Logger{}) })

// Serve answers the requests on in, one at a time and in order, until in ends.
//
// When ctx ends, every request that has been read is answered as interrupted,
// and Serve returns without waiting for in. It fails only if a stream does.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	silenceKlog()
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	// With nobody to take the state, an operation must not go on writing.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{options: options, output: &output{writer: out, onFailure: stop}, requests: newQueue()}
	s.callbacks = newCallbacks(ctx, s.output)

	go s.listen(in)
	finished := make(chan error, 1)
	go func() { finished <- s.answerAll(ctx) }()
	select {
	case err := <-finished:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-finished:
		return err
	case <-time.After(shutdownLimit):
		return errors.New("interrupted before the host had read every reply")
	}
}

type server struct {
	options   Options
	output    *output
	requests  *queue
	callbacks *callbacks
}

// listen never waits for an operation, since the answer that the operation
// needs may lie behind any number of requests.
func (s *server) listen(in io.Reader) {
	err := readFrames(in, maxMessageSize, func(f frame) {
		switch m := parseMessage(f); {
		case m.isResponse():
			s.callbacks.deliver(m)
		case m.refusal != nil && m.method == "":
			s.callbacks.failPending(errGarbled)
			s.requests.push(m)
		default:
			s.requests.push(m)
		}
	})
	s.callbacks.endInput()
	s.requests.end(err)
}

func (s *server) answerAll(ctx context.Context) error {
	for {
		request, err := s.requests.next(ctx)
		if request == nil {
			return err
		}
		if err := s.answer(ctx, request); err != nil {
			return err
		}
	}
}
