// Package download fetches one file over HTTP, within limits on size and time.
// Credentials go only to the host that they were given for, and into no message.
package download

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// The limits of a download whose Options name none.
const (
	DefaultMaxBytes = 16 << 20
	DefaultTimeout  = 2 * time.Minute
)

const maxRedirects = 10

// Options may be left zero.
type Options struct {
	// Headers are sent to the URL's own host, and to no other that it redirects to.
	Headers  http.Header
	MaxBytes int64
	Timeout  time.Duration
	// Transport is for a server with a private certificate authority.
	Transport http.RoundTripper
}

// IsURL reports whether text starts as an http or https URL does.
func IsURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// Shown returns a URL without the parts that hold credentials: the user, the query and the fragment.
func Shown(location string) string {
	parsed, err := url.Parse(location)
	// A password with a slash in it passes for a port and a path.
	if err != nil || parsed.Host == "" || parsed.User == nil && strings.HasSuffix(parsed.Host, ":") {
		return "(a malformed URL)"
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String()
}

// Get returns the content at an http or https URL.
func Get(ctx context.Context, location string, options Options) ([]byte, error) {
	timeout := cmp.Or(options.Timeout, DefaultTimeout)
	inTime, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(inTime, http.MethodGet, location, nil)
	if err != nil || !IsURL(location) || request.URL.Host == "" {
		return nil, fault.Permanent(fault.InvalidProperty, "a URL is malformed; write http(s)://HOST/PATH, and percent-encode special characters")
	}
	for name, values := range options.Headers {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}
	client := http.Client{Transport: options.Transport, CheckRedirect: checkRedirect}
	content, err := read(&client, request, cmp.Or(options.MaxBytes, DefaultMaxBytes))
	switch {
	case err == nil:
		return content, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case inTime.Err() != nil:
		err = fault.Transient(fault.DownloadFailed, "it took longer than the limit of %s", timeout)
	}
	return nil, fmt.Errorf("download %s: %w", Shown(location), err)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	switch {
	case len(earlier) > maxRedirects:
		return fault.Permanent(fault.DownloadFailed, "it redirects more than %d times", maxRedirects)
	case earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return fault.Permanent(fault.DownloadFailed, "it redirects from https to a connection without TLS")
	case next.URL.Scheme != first.Scheme || next.URL.Host != first.Host:
		// net/http drops only the headers that it knows, and keeps them for subdomains and other ports.
		next.Header = http.Header{}
	}
	// It would hold the query.
	next.Header.Del("Referer")
	return nil
}

func read(client *http.Client, request *http.Request, maxBytes int64) ([]byte, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, classify(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, StatusError(response.StatusCode, "the credentials")
	}
	tooLarge := fault.Permanent(fault.LimitExceeded, "it is larger than the limit of %s", sizeText(maxBytes))
	if response.ContentLength > maxBytes {
		return nil, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, maxBytes+1))
	if err != nil {
		return nil, classify(err)
	}
	if int64(len(content)) > maxBytes {
		return nil, tooLarge
	}
	return content, nil
}

func sizeText(bytes int64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

func classify(err error) error {
	// Its text has the whole URL.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if _, classified := errors.AsType[*fault.Error](err); classified {
		return err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fault.Permanent(fault.TLSFailed, "%w; add the server's authority to this machine's, or name its file in SSL_CERT_FILE", err)
	}
	switch text := err.Error(); {
	case strings.Contains(text, "Location header"): // It quotes the header.
		return fault.Permanent(fault.DownloadFailed, "it redirects to a malformed URL")
	case strings.Contains(text, "invalid header field"):
		return fault.Permanent(fault.InvalidProperty, "a header's name or value has a character that HTTP does not allow, such as a line break")
	}
	return fault.Transient(fault.DownloadFailed, "%w", err)
}
