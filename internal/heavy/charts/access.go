package charts

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// overlay lays a Release's own flags over those of a Repo or Registry.
func overlay(base, own release.Access) release.Access {
	if own.Username != "" || own.Password != "" {
		base.Username, base.Password, base.Login = own.Username, own.Password, nil
	}
	if own.CertFile != "" || own.KeyFile != "" {
		base.CertFile, base.KeyFile = own.CertFile, own.KeyFile
	}
	if own.Secret != nil {
		base.Secret = own.Secret
	}
	base.CAFile = cmp.Or(own.CAFile, base.CAFile)
	base.SkipTLSVerify = base.SkipTLSVerify || own.SkipTLSVerify
	base.PlainHTTP = base.PlainHTTP || own.PlainHTTP
	base.PassCredentials = base.PassCredentials || own.PassCredentials
	return base
}

func withoutLogin(access release.Access) release.Access {
	access.Username, access.Password, access.Login = "", "", nil
	return access
}

// sameOrigin compares scheme, host and port.
func sameOrigin(a, b *url.URL) bool {
	origin := func(u *url.URL) string {
		return strings.ToLower(u.Scheme+" "+u.Hostname()) + " " + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return origin(a) == origin(b)
}

func login(ctx context.Context, access release.Access) (username, password string, err error) {
	username, password = access.Username, access.Password
	if access.Login != nil {
		username, password, err = access.Login(ctx)
	}
	access.HideLogin(username, password)
	if err == nil && (username == "") != (password == "") {
		err = fault.Permanent(fault.InvalidProperty, "the flags must have both username and password, or neither")
	}
	return username, password, err
}

func (l *loading) get(ctx context.Context, location string, access release.Access, maxBytes int64) ([]byte, error) {
	username, password, err := login(ctx, access)
	if err != nil {
		return nil, err
	}
	transport, err := l.transport(ctx, access)
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	request := http.Request{Header: http.Header{}}
	if username != "" {
		request.SetBasicAuth(username, password)
	}
	return download.Get(ctx, location, download.Options{Headers: request.Header, MaxBytes: maxBytes, Transport: transport})
}

func (l *loading) transport(ctx context.Context, access release.Access) (*http.Transport, error) {
	config := &tls.Config{InsecureSkipVerify: access.SkipTLSVerify}
	if access.CAFile != "" {
		authority, err := l.readPEM(ctx, "ca-file", access.CAFile)
		if err != nil {
			return nil, err
		}
		// The machine's authorities stay: an index may name a chart on a public host.
		var found bool
		if config.RootCAs, found = download.Authorities(authority); !found {
			return nil, fault.Permanent(fault.InvalidProperty, "the flag ca-file holds no PEM certificate")
		}
	}
	if access.CertFile != "" || access.KeyFile != "" {
		pair, err := l.clientCertificate(ctx, access)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	// Some servers label a .tgz as gzip-encoded, and it must arrive as it was packed.
	return &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true, DisableCompression: true}, nil
}

func (l *loading) clientCertificate(ctx context.Context, access release.Access) (tls.Certificate, error) {
	if access.CertFile == "" || access.KeyFile == "" {
		return tls.Certificate{}, fault.Permanent(fault.InvalidProperty, "the flags must have both cert-file and key-file, or neither")
	}
	certificate, certificateErr := l.readPEM(ctx, "cert-file", access.CertFile)
	key, keyErr := l.readPEM(ctx, "key-file", access.KeyFile)
	if err := cmp.Or(certificateErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return pair, fault.Permanent(fault.InvalidCredentials, "the flags cert-file and key-file hold no PEM certificate with its key")
	}
	return pair, nil
}

// readPEM leaves the path out of its errors: it may be a mangled key.
func (l *loading) readPEM(ctx context.Context, flag, given string) ([]byte, error) {
	var content []byte
	var err error
	switch {
	case release.IsPEM(given):
		content = []byte(given)
	case filepath.IsAbs(given):
		if given, err = filepath.EvalSymlinks(given); err == nil {
			content, err = manifest.ReadFile(filepath.Dir(given), filepath.Base(given))
		}
	default:
		content, err = l.files.Read(ctx, given)
	}
	if err == nil {
		content, err = yamltext.Text(content)
	}
	switch {
	case err == nil:
		return content, nil
	case fault.Of(err).Retryable:
		return nil, fmt.Errorf("the flag %s: %w", flag, err)
	}
	return nil, fault.Permanent(fault.InvalidProperty, "the flag %s names no file that can be read; give a path in the blueprint, an absolute path or PEM text", flag)
}
