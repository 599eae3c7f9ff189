package auth_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// tunnelProxy leads to one cluster, for the user me with the password sesame.
type tunnelProxy struct {
	*httptest.Server
	cluster           *sandboxtest.Cluster
	tunnels, refusals atomic.Int32
}

func newTunnelProxy(t *testing.T, start func(*httptest.Server)) *tunnelProxy {
	t.Helper()
	p := &tunnelProxy{cluster: sandboxtest.Shared(t)}
	p.Server = httptest.NewUnstartedServer(p)
	p.Config.ErrorLog = log.New(io.Discard, "", 0)
	start(p.Server)
	t.Cleanup(p.Close)
	return p
}

func (p *tunnelProxy) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	if request.Header.Get("Proxy-Authorization") != "Basic "+b64("me:sesame") {
		p.refusals.Add(1)
		reply.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	server, err := net.Dial("tcp", strings.TrimPrefix(p.cluster.Config.Host, "https://"))
	if err != nil {
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(reply).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	p.tunnels.Add(1)
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}

func (p *tunnelProxy) address(password string) string {
	return strings.Replace(p.URL, "//", "//me:"+password+"@", 1)
}

func (p *tunnelProxy) configuration(password string, moreCA []byte) object {
	admin := p.cluster.Config
	cluster := fmt.Sprintf("server: %q, certificate-authority-data: %s, proxy-url: %q", admin.Host, b64(string(admin.CAData)+string(moreCA)), p.address(password))
	return object{"file_content": kubeconfig(cluster, "token: "+admin.BearerToken)}
}

func TestProxyURLWinsOverTheEnvironment(t *testing.T) {
	t.Setenv("NO_PROXY", "*")
	proxy := newTunnelProxy(t, (*httptest.Server).Start)
	w := &world{ambient: true, env: variables{"KUBE_CONFIG_PATH": proxy.cluster.Kubeconfig, "KUBE_PROXY_URL": proxy.address("sesame")}}
	require.NoError(t, groups(t, w, proxy.configuration("sesame", nil)))
	require.EqualValues(t, 1, proxy.tunnels.Load())
	require.Equal(t, "***", w.redactor.Text("sesame"))
	require.NoError(t, groups(t, w, nil))
	require.EqualValues(t, 2, proxy.tunnels.Load())
}

func TestAnHTTPSProxyIsCheckedAgainstTheClustersCA(t *testing.T) {
	t.Parallel()
	proxy := newTunnelProxy(t, (*httptest.Server).StartTLS)
	err := groups(t, &world{}, proxy.configuration("sesame", nil))
	require.ErrorContains(t, err, "add the proxy's CA to the cluster's")
	require.True(t, fault.Is(err, fault.TLSFailed), err)
	require.Zero(t, proxy.tunnels.Load())

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})
	require.NoError(t, groups(t, &world{}, proxy.configuration("sesame", authority)))
	require.EqualValues(t, 1, proxy.tunnels.Load())
}

func TestAProxysWrongPasswordIsTriedOnce(t *testing.T) {
	t.Parallel()
	proxy := newTunnelProxy(t, (*httptest.Server).Start)
	err := groups(t, &world{}, proxy.configuration("hunter2", nil))
	require.ErrorContains(t, err, "check the user and password in proxy-url")
	require.NotContains(t, err.Error(), "hunter2")
	require.False(t, fault.Of(err).Retryable)
	require.EqualValues(t, 1, proxy.refusals.Load())
}
