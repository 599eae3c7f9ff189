package auth

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
)

const (
	mintTimeout = 15 * time.Second
	// renewEarly covers the time that a request spends on its way.
	renewEarly = 30 * time.Second
)

// mintToken gets a new short-lived bearer token. Each authentication method is one.
type mintToken func(ctx context.Context) (*oauth2.Token, error)

// tokenCache shares one token between requests until it expires or is refused.
type tokenCache struct {
	mint    mintToken
	timeout time.Duration
	secret  func(...string)
	// minting is a lock that a request can stop waiting for.
	minting chan struct{}
	current atomic.Pointer[oauth2.Token]
}

func newTokenCache(mint mintToken, timeout time.Duration, host Host) *tokenCache {
	return &tokenCache{mint: mint, timeout: timeout, secret: host.Secret, minting: make(chan struct{}, 1)}
}

func (c *tokenCache) token(ctx context.Context) (*oauth2.Token, error) {
	select {
	case c.minting <- struct{}{}:
		defer func() { <-c.minting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if token := c.current.Load(); token != nil && (token.Expiry.IsZero() || time.Until(token.Expiry) > renewEarly) {
		return token, nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	token, err := c.mint(ctx)
	if err != nil {
		return nil, err
	}
	c.secret(token.AccessToken)
	c.current.Store(token)
	return token, nil
}

func (c *tokenCache) wrap(next http.RoundTripper) http.RoundTripper {
	return &tokenTransport{cache: c, next: next}
}

type tokenTransport struct {
	cache *tokenCache
	next  http.RoundTripper
}

// RoundTrip forgets a token that gets a 401. Repeating the request is up to the caller.
func (t *tokenTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := t.cache.token(request.Context())
	if err != nil {
		closeBody(request)
		return nil, err
	}
	if token.AccessToken != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token.AccessToken)
	}
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		t.cache.current.CompareAndSwap(token, nil)
	}
	return response, err
}

func (t *tokenTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
