package git

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/source"
)

// Some servers insist on multi_ack. go-git hides it for lack of negotiation, which a first fetch does not need.
var allowMultiAck = sync.OnceFunc(func() {
	transport.UnsupportedCapabilities = []capability.Capability{capability.ThinPack}
})

// openHTTP leaves redirects to go-git, which keeps credentials from any other host or port.
func openHTTP(ctx context.Context, location *url.URL, request source.GitRequest, traffic *meter) (session, error) {
	allowMultiAck()
	connections := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	context.AfterFunc(ctx, connections.CloseIdleConnections)
	if request.CACert != "" {
		authorities, found := download.Authorities([]byte(request.CACert))
		if !found {
			return nil, fault.Permanent(fault.InvalidProperty, "ca_cert is no certificate in PEM form")
		}
		connections.TLSClientConfig = &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12}
	}
	bare := url.URL{Scheme: location.Scheme, Host: location.Host, Path: strings.TrimRight(location.Path, "/")}
	endpoint, err := transport.NewEndpoint(bare.String())
	if err != nil {
		return nil, err
	}
	var credentials transport.AuthMethod
	password, _ := location.User.Password()
	if token := strings.TrimSpace(request.Token); token != "" || location.User != nil {
		credentials = &githttp.BasicAuth{Username: cmp.Or(request.Username, location.User.Username(), "git"), Password: cmp.Or(token, password)}
	}
	return githttp.NewClient(&http.Client{Transport: meteredTransport{connections, traffic}}).NewUploadPackSession(endpoint, credentials)
}

// meteredTransport classifies failures before go-git puts the server's words into them.
type meteredTransport struct {
	next    http.RoundTripper
	traffic *meter
}

func (t meteredTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fault.Permanent(fault.TLSFailed, "%w; put the certificate of the server's authority in ca_cert", err)
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return nil, fault.Permanent(fault.TLSFailed, "the server does not speak TLS; check the URL's scheme and port")
	}
	if err != nil {
		return nil, errNetwork(err)
	}
	if response.StatusCode >= http.StatusBadRequest {
		_ = response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	response.Body = meteredReader{response.Body, t.traffic}
	return response, nil
}

func statusError(status int) error {
	err := download.StatusError(status, "token and username")
	if fault.Is(err, fault.FileNotFound) {
		return errNoRepository()
	}
	return err
}
