package kube_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func expiredCertificate(t *testing.T) (certPEM, keyPEM []byte) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Unix(1e9, 0), NotAfter: time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC),
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	require.NoError(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER})
}

func TestConnectionErrorsNameTheCauseAndTheFix(t *testing.T) {
	t.Parallel()
	certPEM, keyPEM := expiredCertificate(t)
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	require.NoError(t, err)
	expired := httptest.NewUnstartedServer(http.NotFoundHandler())
	expired.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	expired.StartTLS()
	t.Cleanup(expired.Close)
	failing := func(err error) func(*rest.Config) {
		return func(config *rest.Config) {
			config.Dial = func(context.Context, string, string) (net.Conn, error) {
				return nil, &net.OpError{Op: "dial", Net: "tcp", Err: err}
			}
		}
	}
	oldToken := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":1600000000}`)) + ".c2ln"

	for want, test := range map[string]struct {
		reason fault.Reason
		change func(*rest.Config)
	}{
		"unknown authority; give the cluster's CA":  {fault.TLSFailed, func(c *rest.Config) { c.CAData = certPEM }},
		"set tls-server-name":                       {fault.TLSFailed, func(c *rest.Config) { c.ServerName = "other.invalid" }},
		"renew the server's certificate":            {fault.TLSFailed, func(c *rest.Config) { c.Host, c.CAData = expired.URL, certPEM }},
		"the token expired at 2020-09-13T12:26:40Z": {kube.ReasonUnauthorized, func(c *rest.Config) { c.BearerToken = oldToken }},
		"does not accept the token":                 {kube.ReasonUnauthorized, func(c *rest.Config) { c.BearerToken = "mistyped" }},
		"the client certificate expired at 2020-01-02T03:04:05Z": {kube.ReasonUnauthorized, func(c *rest.Config) {
			c.BearerToken, c.CertData, c.KeyData = "", certPEM, keyPEM
		}},
		"client certificate expired at 2020-01-02T03:04:05Z: get": {kube.ReasonUnauthorized, func(c *rest.Config) {
			c.BearerToken, c.CertData, c.KeyData = "beside-a-certificate", certPEM, keyPEM
		}},
		"the host name does not resolve": {fault.Unreachable, failing(&net.DNSError{Err: "no such host", IsNotFound: true})},
		"the host cannot be reached":     {fault.Unreachable, failing(context.DeadlineExceeded)},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			config := rest.CopyConfig(sandboxtest.Shared(t).Config)
			test.change(config)
			client, err := kube.New(config, kube.Options{})
			require.NoError(t, err)
			_, err = client.Get(t.Context(), defaultNamespace)
			require.ErrorContains(t, err, want)
			require.Equal(t, test.reason, fault.Of(err).Reason)
		})
	}
}

func TestIdentityOnAServerThatDoesNotTell(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"erin"}`)) + ".c2ln"
	certPEM, keyPEM := sandboxtest.Shared(t).ClientCertificate(t, "carol")
	for want, config := range map[string]*rest.Config{
		"erin":  {},
		"carol": {TLSClientConfig: rest.TLSClientConfig{CertData: certPEM, KeyData: keyPEM}},
		"fred":  {Impersonate: rest.ImpersonationConfig{UserName: "fred"}},
	} {
		config.Host, config.BearerToken = server.URL, token
		client, err := kube.New(config, kube.Options{})
		require.NoError(t, err)
		identity, err := client.Identity(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, identity.Name)
	}
}
