package plugin

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// queue holds the requests that have been read and not yet served.
type queue struct {
	changed chan struct{}

	mu       sync.Mutex
	requests []*message
	ended    bool
	err      error
}

func newQueue() *queue { return &queue{changed: make(chan struct{}, 1)} }

func (q *queue) push(request *message) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.requests = append(q.requests, request)
	q.signal()
}

// end says that no request will follow, and why if the input failed.
func (q *queue) end(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ended = true
	if err != nil {
		q.err = fmt.Errorf("read from the host: %w", err)
	}
	q.signal()
}

func (q *queue) signal() {
	select {
	case q.changed <- struct{}{}:
	default:
	}
}

// next returns the oldest request. It returns nil once the queue is empty and
// the input or ctx has ended.
func (q *queue) next(ctx context.Context) (*message, error) {
	interrupted := ctx.Done()
	var closing <-chan time.Time
	for {
		if request, ended, err := q.pop(); request != nil || ended {
			return request, err
		}
		select {
		case <-q.changed:
		case <-interrupted:
			interrupted, closing = nil, time.After(lastCall)
		case <-closing:
			return nil, nil
		}
	}
}

func (q *queue) pop() (request *message, ended bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.requests) == 0 {
		return nil, q.ended, q.err
	}
	request, q.requests[0] = q.requests[0], nil
	q.requests = q.requests[1:]
	return request, false, nil
}
