package auth

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// checkServer settles the address, where client-go would guess localhost or
// http, and refuses credentials that would be dropped or exposed.
func (c *connection) checkServer(config *rest.Config) (*url.URL, error) {
	source := property{name: c.serverName}
	address := strings.TrimSpace(config.Host)
	if address == "" {
		return nil, source.invalid("is missing; give the API server's URL")
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	server, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || server.Hostname() == "" || server.Scheme != "https" && server.Scheme != "http" ||
		server.User != nil || server.RawQuery != "" || server.Fragment != "" {
		return nil, source.invalid("must be a URL such as https://cluster.example.com:6443, with no user, password or query")
	}
	config.Host = server.String()
	hasCredentials := config.BearerToken != "" || config.Username != "" || c.method != nil || c.login != nil
	if server.Scheme == "https" {
		if !hasCredentials && config.CertData == nil {
			c.host.Warn("no credentials are given for " + server.Host + ", so requests are anonymous")
		}
		return server, nil
	}
	config.Insecure = false
	if config.CertData != nil {
		return nil, source.invalid("a client certificate cannot be used with http://; use https://")
	}
	if hasCredentials && (!isLoopback(server) || config.Proxy != nil) {
		return nil, source.invalid("http:// would send the credentials in clear; use https://")
	}
	return server, nil
}

func isLoopback(address *url.URL) bool {
	return address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}

// serverOnly stops redirects that leave the server: client-go would send the credentials along.
type serverOnly struct {
	server *url.URL
	next   http.RoundTripper
}

func (s *serverOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != s.server.Scheme || !strings.EqualFold(request.URL.Host, s.server.Host) {
		closeBody(request)
		return nil, fault.Permanent(fault.Unreachable, "%s redirects to %s://%s, where credentials are not sent; give the API server's own URL",
			s.server.Host, request.URL.Scheme, request.URL.Host)
	}
	return s.next.RoundTrip(request)
}

func (s *serverOnly) WrappedRoundTripper() http.RoundTripper { return s.next }

// debugLog reports each request, with no header, query or body.
type debugLog struct {
	log  func(string)
	next http.RoundTripper
}

func (d *debugLog) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.next.RoundTrip(request)
	status := "no answer"
	if err == nil {
		status = strconv.Itoa(response.StatusCode)
	}
	d.log(fmt.Sprintf("%s %s: %s", request.Method, request.URL.EscapedPath(), status))
	return response, err
}

func (d *debugLog) WrappedRoundTripper() http.RoundTripper { return d.next }

// closeBody is the duty of a RoundTripper that does not pass the request on.
func closeBody(request *http.Request) {
	if request.Body != nil {
		_ = request.Body.Close()
	}
}
