package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const (
	maxLoginRequests = 10
	maxMetadataBytes = 1 << 20
	useTokenInstead  = "give a token as configuration.api_options.api_key instead"
)

// oauthTransport trusts the system's roots beside the cluster's: the OAuth server is a route, often with a public certificate.
func oauthTransport(config *rest.Config) http.RoundTripper {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM(config.CAData)
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{RootCAs: roots, InsecureSkipVerify: config.Insecure, MinVersion: tls.VersionTLS12},
	}
	if config.Proxy != nil {
		transport.Proxy = config.Proxy
	}
	return transport
}

// discover asks the API server where logins go.
func (s *openShiftSession) discover(ctx context.Context) (*url.URL, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.server+"/.well-known/oauth-authorization-server", nil)
	if err != nil {
		return nil, err
	}
	// A failure to connect is the API server's own, and is classed as for any other request.
	response, err := s.api.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMetadataBytes))
	if err != nil {
		return nil, err
	}
	var metadata struct {
		Endpoint string `json:"authorization_endpoint"`
	}
	if response.StatusCode != http.StatusOK || json.Unmarshal(body, &metadata) != nil || metadata.Endpoint == "" {
		return nil, loginFailure(response.StatusCode)(fault.TokenFailed,
			"%s: the API server names no OAuth server (it answered %d); if it is not OpenShift with the built-in login, %s",
			s.source.name, response.StatusCode, useTokenInstead)
	}
	endpoint, err := url.Parse(metadata.Endpoint)
	if err != nil || endpoint.Scheme != "https" || endpoint.Host == "" {
		return nil, s.failed("the API server names an OAuth server that is not https, where the password is not sent")
	}
	query := endpoint.Query()
	query.Set("client_id", "openshift-challenging-client")
	query.Set("response_type", "token")
	endpoint.RawQuery = query.Encode()
	return endpoint, nil
}

// authorize sends the password once it is asked for, and never leaves the endpoint's host.
func (s *openShiftSession) authorize(ctx context.Context, endpoint *url.URL) (*oauth2.Token, error) {
	address, challenged := endpoint, false
	for range maxLoginRequests {
		status, header, err := s.ask(ctx, address, challenged)
		switch {
		case err != nil:
			return nil, err
		case status == http.StatusUnauthorized && challenged:
			s.refusal = s.failed("the OAuth server refused the user name or the password")
			return nil, s.refusal
		case status == http.StatusUnauthorized && slices.ContainsFunc(header.Values("WWW-Authenticate"), offersBasic):
			challenged = true
			continue
		case status == http.StatusUnauthorized:
			return nil, s.failed("no identity provider of the cluster takes a password; %s", useTokenInstead)
		case status/100 != 3:
			return nil, loginFailure(status)(fault.TokenFailed, "%s: the OAuth server answered %d", s.source.name, status)
		}
		if address, err = address.Parse(header.Get("Location")); err != nil {
			return nil, s.failed("the OAuth server redirects to something that is not a URL")
		}
		if token, err := s.outcome(address); token != nil || err != nil {
			return token, err
		}
		if address.Scheme != "https" || !strings.EqualFold(strings.TrimSuffix(address.Host, ":443"), strings.TrimSuffix(endpoint.Host, ":443")) {
			return nil, s.failed("the OAuth server redirects to %s://%s, where the password is not sent; %s", address.Scheme, address.Host, useTokenInstead)
		}
	}
	return nil, s.failed("the OAuth server redirects in a loop")
}

func offersBasic(challenges string) bool {
	return slices.ContainsFunc(strings.Split(challenges, ","), func(challenge string) bool {
		scheme, _, _ := strings.Cut(strings.TrimSpace(challenge), " ")
		return strings.EqualFold(scheme, "Basic")
	})
}

func (s *openShiftSession) ask(ctx context.Context, address *url.URL, withPassword bool) (int, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return 0, nil, s.failed("the OAuth server's address is not a URL")
	}
	// Without this header, the server takes us for a browser and offers no challenge.
	request.Header.Set("X-CSRF-Token", "1")
	if withPassword {
		request.SetBasicAuth(s.username, s.password)
	}
	response, err := s.oauth.RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return 0, nil, s.failed("the OAuth server %s is not trusted; add the CA of the cluster's ingress to the cluster's CA certificate: %v", address.Host, err)
	} else if err != nil {
		return 0, nil, fault.Transient(fault.TokenFailed, "%s: the OAuth server %s did not answer: %w", s.source.name, address.Host, err)
	}
	_ = response.Body.Close()
	return response.StatusCode, response.Header, nil
}

// outcome reads the end of a login from a redirect. It returns nothing for a step on the way.
func (s *openShiftSession) outcome(location *url.URL) (*oauth2.Token, error) {
	fragment, _ := url.ParseQuery(location.EscapedFragment())
	for _, values := range []url.Values{location.Query(), fragment} {
		if values.Has("error") {
			return nil, s.failed("the OAuth server refused the login (%.100s: %.200s)", values.Get("error"), values.Get("error_description"))
		}
	}
	if !fragment.Has("access_token") {
		return nil, nil
	}
	token := &oauth2.Token{AccessToken: fragment.Get("access_token")}
	if !isToken(token.AccessToken) {
		return nil, s.failed("the OAuth server's answer holds no access token")
	}
	if seconds, err := strconv.ParseInt(fragment.Get("expires_in"), 10, 32); err == nil && seconds > 0 {
		token.Expiry = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	return token, nil
}

func (s *openShiftSession) failed(format string, args ...any) error {
	return fault.Permanent(fault.TokenFailed, "%s: "+format, append([]any{s.source.name}, args...)...)
}
