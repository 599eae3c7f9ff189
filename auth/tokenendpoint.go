package auth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

func checkTokenURL(source property, address string) error {
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "https" && (endpoint.Scheme != "http" || !isLoopback(endpoint)) {
		return source.invalid("must be an https:// URL")
	}
	return nil
}

// exchange runs one OAuth 2 token request, and classes its failure.
func exchange(ctx context.Context, method property, source func(context.Context) oauth2.TokenSource) (*oauth2.Token, error) {
	transport := &exchangeTransport{ctx: ctx}
	token, err := source(context.WithValue(ctx, oauth2.HTTPClient, transport.client())).Token()
	if err == nil && isToken(token.AccessToken) {
		return token, nil
	}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		code, class := refusal.Response.StatusCode, fault.Permanent
		if statusMayPass(code) {
			class = fault.Transient
		}
		return nil, class(fault.TokenFailed, "%s: the token endpoint answered %d%s", method.name, code, oauthReason(refusal.Body))
	}
	if err := transport.failure(method.name + ": the token endpoint"); err != nil {
		return nil, err
	}
	return nil, fault.Permanent(fault.TokenFailed, "%s: the token endpoint's answer holds no access token", method.name)
}

func statusMayPass(code int) bool {
	return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
}

// oauthReason takes only the standard fields: an error page may echo the request.
func oauthReason(body []byte) string {
	var reply struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	if json.Unmarshal(body, &reply) != nil || reply.Error == "" {
		return ""
	}
	return fmt.Sprintf(" (%.200s)", strings.TrimSuffix(reply.Error+": "+reply.Description, ": "))
}

// exchangeTransport makes up for oauth2/jwt, which posts without the context
// and flattens errors to text. It reads the body here so that a connection that
// breaks midway counts as no answer.
type exchangeTransport struct {
	ctx context.Context
	err error
}

// client follows no redirect, which would take the credentials elsewhere.
func (t *exchangeTransport) client() *http.Client {
	return &http.Client{
		Transport:     t,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// failure classes the lack of an answer from endpoint. It is nil if there was one.
func (t *exchangeTransport) failure(endpoint string) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](t.err); ok {
		return fault.Permanent(fault.TokenFailed, "%s is not trusted: %w", endpoint, t.err)
	}
	if cause := cmp.Or(t.err, t.ctx.Err()); cause != nil {
		return fault.Transient(fault.TokenFailed, "%s did not answer: %w", endpoint, cause)
	}
	return nil
}

func (t *exchangeTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	const maxReplyBytes = 1 << 20
	var response *http.Response
	if response, t.err = http.DefaultTransport.RoundTrip(request.WithContext(t.ctx)); t.err != nil {
		return nil, t.err
	}
	var body []byte
	body, t.err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	_ = response.Body.Close()
	if t.err != nil {
		return nil, t.err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
