package kube

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const (
	defaultRequestTimeout = 45 * time.Second
	firstBackoff          = 50 * time.Millisecond
	maxBackoff            = 2 * time.Second
	maxAttempts           = 8
	// A server that asks for a longer pause is left to the host's retry.
	maxRetryAfter = 10 * time.Second
)

// Options tune a Client. The zero value is fine.
type Options struct {
	// Warn receives each distinct warning of the API server once.
	Warn func(message string)
	// RequestTimeout bounds one request other than a watch.
	RequestTimeout time.Duration
}

// Client is safe for concurrent use. Every call retries what is transient, and
// every error carries a fault class and wraps the server's own.
type Client struct {
	rest           *rest.RESTClient
	http           *http.Client
	requestTimeout time.Duration
	discovery      discoveryCache
	credential     func() credential
	// lastRefused is when a connection was last refused, in Unix nanoseconds.
	lastRefused atomic.Int64
	firstDial   firstDial
}

// New builds a client. It sends no request.
func New(config *rest.Config, options Options) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.GroupVersion = nil
	config.UserAgent = "cfy-kube"
	// Callers bound their concurrency, and the server's 429 is obeyed.
	config.QPS = -1
	config.WarningHandler = &warnOnce{warn: options.Warn}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fault.Permanent(fault.InvalidCredentials, "the connection settings cannot be used: %w", err)
	}
	restClient, err := rest.UnversionedRESTClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, fault.Permanent(fault.InvalidCredentials, "the connection settings cannot be used: %w", err)
	}
	if options.RequestTimeout == 0 {
		options.RequestTimeout = defaultRequestTimeout
	}
	claimed := func() credential { return credentialOf(config) }
	return &Client{rest: restClient, http: httpClient, credential: claimed, requestTimeout: options.RequestTimeout}, nil
}

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// send runs a request until it succeeds, fails for good or runs out of attempts.
// All our writes carry a precondition or are idempotent, so a repeat is safe.
func (c *Client) send(ctx context.Context, what string, build func() *rest.Request) ([]byte, error) {
	pause := firstBackoff
	for attempt := 1; ; attempt++ {
		body, err := c.sendOnce(ctx, build())
		if err == nil {
			return body, nil
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%s: %w", what, ctx.Err())
		}
		class := c.classify(err)
		if !worthRepeating(class, attempt) {
			return nil, fmt.Errorf("%s: %w", what, class)
		}
		if err := Sleep(ctx, max(pause, class.RetryAfter)); err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
		pause = min(2*pause, maxBackoff)
	}
}

func (c *Client) sendOnce(ctx context.Context, request *rest.Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.requestTimeout)
	defer cancel()
	ctx, done := c.firstDial.join(ctx)
	defer done()
	result := request.MaxRetries(0).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, asConflict(err)
	}
	return result.Raw()
}

// Sleep pauses, and returns early with the context's error.
func Sleep(ctx context.Context, pause time.Duration) error {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}

// decode keeps integers exact, which encoding/json would not.
func decode(what string, body []byte, into any) error {
	if err := json.Unmarshal(body, into); err != nil {
		return notAnAPIServer(what)
	}
	return nil
}

func notAnAPIServer(what string) error {
	return fault.Transient(fault.Unreachable, "%s: the answer is not an API server's; check the host, and any proxy on the way", what)
}

type warnOnce struct {
	warn func(string)
	seen sync.Map
}

func (w *warnOnce) HandleWarningHeader(_ int, _, message string) {
	if _, repeated := w.seen.LoadOrStore(message, true); !repeated && w.warn != nil && message != "" {
		w.warn(message)
	}
}
