// Package faultproxy is a loopback TLS proxy in front of an API server. It
// counts requests, and delays or fails those that a hook picks.
package faultproxy

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// Proxy is a running proxy. It is safe for concurrent use.
type Proxy struct {
	config  *rest.Config
	server  *http.Server
	forward *httputil.ReverseProxy

	mutex  sync.Mutex
	hook   Hook
	counts Counts
	// writing counts the writes that are on their way to the server.
	writing int
	written *sync.Cond
}

type connectionKey struct{}

// Start serves on a free loopback port, and passes everything until SetHook.
// The proxy adds no credentials: the server sees each client's own bearer token.
func Start(upstream *rest.Config) (*Proxy, error) {
	target, err := url.Parse(upstream.Host)
	if err != nil {
		return nil, fmt.Errorf("the server's address: %w", err)
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(upstream))
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", upstream.Host, err)
	}
	certificate, authority, err := newCertificate()
	if err != nil {
		return nil, fmt.Errorf("make the proxy's certificate: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	// Broken connections are the purpose here, and not worth a log line.
	silent := log.New(io.Discard, "", 0)
	p := &Proxy{counts: Counts{}, config: &rest.Config{
		Host:            "https://" + listener.Addr().String(),
		BearerToken:     upstream.BearerToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: authority},
	}}
	p.written = sync.NewCond(&p.mutex)
	p.forward = &httputil.ReverseProxy{
		Rewrite:      func(request *httputil.ProxyRequest) { request.SetURL(target) },
		Transport:    transport,
		ErrorLog:     silent,
		ErrorHandler: func(_ http.ResponseWriter, request *http.Request, _ error) { drop(request) },
	}
	p.server = &http.Server{
		Handler:           http.HandlerFunc(p.serve),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          silent,
		ConnContext: func(ctx context.Context, connection net.Conn) context.Context {
			return context.WithValue(ctx, connectionKey{}, connection)
		},
	}
	go func() { _ = p.server.ServeTLS(listener, "", "") }()
	return p, nil
}

// Config returns a new copy of the connection through the proxy, with the upstream's bearer token.
func (p *Proxy) Config() *rest.Config { return rest.CopyConfig(p.config) }

// Close drops every connection and stops serving.
func (p *Proxy) Close() error {
	defer utilnet.CloseIdleConnectionsFor(p.forward.Transport)
	return p.server.Close()
}

// SetHook replaces the hook, and starts counting and numbering afresh. Nil passes everything.
func (p *Proxy) SetHook(hook Hook) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.hook, p.counts = hook, Counts{}
}

// Counts returns the requests received since SetHook, failed ones included.
func (p *Proxy) Counts() Counts {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return maps.Clone(p.counts)
}

// Drain waits until the server has answered every write that was passed on.
// Such a write outlives its client, as it may on a real network.
func (p *Proxy) Drain() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for p.writing > 0 {
		p.written.Wait()
	}
}

func (p *Proxy) decide(request *Request) Action {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.counts[request.Class]++
	request.Number = p.counts.Total()
	if p.hook == nil {
		return Action{}
	}
	return p.hook(*request)
}

func (p *Proxy) addWriting(change int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.writing += change
	p.written.Broadcast()
}
