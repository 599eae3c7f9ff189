package kube

import (
	"context"
	"net/http/httptrace"
	"sync"
	"time"
)

// dialPatience keeps one stalled dial from using up the other requests' time.
const dialPatience = 2 * time.Second

// firstDial lets a client's first request connect for all. Requests that start together
// would each pay for a TLS handshake, and HTTP/2 would then keep only one connection.
type firstDial struct {
	once sync.Once
	over chan struct{}
}

// join returns when the caller may send. The caller must call done after its request.
func (d *firstDial) join(ctx context.Context) (_ context.Context, done func()) {
	d.once.Do(func() {
		d.over = make(chan struct{})
		done = sync.OnceFunc(func() { close(d.over) })
	})
	if done != nil {
		return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { done() }}), done
	}
	select {
	case <-d.over:
	case <-ctx.Done():
	case <-time.After(dialPatience):
	}
	return ctx, func() {}
}
