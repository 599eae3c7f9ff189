package kube

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

var errNoAnswer = errors.New("the server accepted the request and did not answer in time")

// classifyConnection names the cause and the fix of a request that got no answer.
func classifyConnection(err error) *fault.Error {
	refused := func(advice string) *fault.Error {
		return &fault.Error{Reason: fault.TLSFailed, Err: fmt.Errorf("%w; %s", err, advice)}
	}
	unreachable := func(advice string) *fault.Error {
		return &fault.Error{Reason: fault.Unreachable, Retryable: true, Err: fmt.Errorf("%w; %s", err, advice)}
	}
	operation, _ := errors.AsType[*net.OpError](err)
	atProxy := operation != nil && operation.Op == "proxyconnect"
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if atProxy && untrusted {
		return refused("the proxy's certificate is checked as the server's is: add the proxy's CA to the cluster's, and set no tls-server-name")
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return refused("the host name is not one of the certificate's: use one that is, or set tls-server-name in the kubeconfig")
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return refused("renew the server's certificate or its authority's, or correct this machine's clock")
	}
	if untrusted {
		return refused("give the cluster's CA certificate")
	}
	switch text := err.Error(); {
	case strings.Contains(text, "remote error: tls:"):
		return refused("the server refused the connection's TLS: check that the client certificate is this cluster's, and has not expired")
	case strings.Contains(text, "server gave HTTP response to HTTPS client"):
		return refused("this port does not speak TLS: check the server's URL")
	case strings.HasSuffix(text, http.StatusText(http.StatusProxyAuthRequired)):
		// Each repeat would count towards a lockout.
		return &fault.Error{Reason: fault.InvalidCredentials, Err: fmt.Errorf("%w; check the user and password in proxy-url or HTTPS_PROXY", err)}
	}
	_, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case atProxy:
		return unreachable("the proxy cannot be reached: check proxy-url and HTTPS_PROXY")
	case unresolved:
		return unreachable("the host name does not resolve: check its spelling, and whether the cluster is on a private network")
	case operation != nil && operation.Op == "dial":
		return unreachable("the host cannot be reached: check the address and port, that the server runs, and any firewall or VPN")
	case errors.Is(err, context.DeadlineExceeded):
		err = errNoAnswer
	}
	return &fault.Error{Reason: fault.Unreachable, Retryable: true, Err: err}
}

// credential is what a static token or client certificate says of itself. Nothing here is verified.
type credential struct {
	what, subject string
	expires       time.Time
}

// credentialOf puts a certificate before a token, as the server does. AKS's kubeconfigs hold both.
func credentialOf(config *rest.Config) credential {
	found := credential{what: "account", subject: config.Username}
	if config.BearerToken != "" {
		found = claimsOf(config.BearerToken)
	}
	if chain, err := cert.ParseCertsPEM(config.CertData); err == nil {
		first := slices.MinFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
		if !found.expired() {
			found.what, found.expires = "client certificate", first.NotAfter
		}
		found.subject = chain[0].Subject.CommonName
	}
	found.subject = cmp.Or(config.Impersonate.UserName, found.subject)
	return found
}

func claimsOf(bearer string) credential {
	var claims struct {
		Sub string
		Exp int64
	}
	if parts := strings.Split(bearer, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims) // A token need not be a JWT.
	}
	token := credential{what: "token", subject: claims.Sub}
	if claims.Exp > 0 {
		token.expires = time.Unix(claims.Exp, 0)
	}
	return token
}

func (c credential) expired() bool { return !c.expires.IsZero() && c.expires.Before(time.Now()) }

// explainRefusal adds to a 401, for which the server gives no cause.
func (c credential) explainRefusal(err error) error {
	if c.expired() {
		return fmt.Errorf("%w; the %s expired at %s: get a new one", err, c.what, c.expires.UTC().Format(time.RFC3339))
	}
	return fmt.Errorf("%w; the cluster does not accept the %s: check that it is this cluster's, and has not expired or been revoked", err, c.what)
}
