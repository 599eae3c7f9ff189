package auth_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestARotatedTokenFileIsReadAgain(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	dir := writeFiles(t, map[string]string{"config": kubeconfig(trustedCluster(cluster), "tokenFile: token"), "token": "expired"})
	w := &world{}
	client, err := kube.New(w.connect(t, object{"manager_file_path": filepath.Join(dir, "config")}, nil), kube.Options{})
	require.NoError(t, err)
	for _, content := range []string{"expired", ""} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte(content), 0o600))
		_, err = client.Groups(t.Context())
		require.True(t, fault.Is(err, kube.ReasonUnauthorized), err)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte(cluster.Config.BearerToken+"\n"), 0o600))
	_, err = client.Groups(t.Context())
	require.NoError(t, err)
	require.Equal(t, "***", w.redactor.Text(cluster.Config.BearerToken))
}

// API servers dropped passwords in 1.19; gateways in front of them still take them.
func TestBasicAuth(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if user, password, _ := request.BasicAuth(); user != "carol" || password != "open sesame " {
			reply.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = reply.Write([]byte(`{"kind": "APIGroupList"}`))
	}))
	defer server.Close()
	w := &world{}
	require.NoError(t, groups(t, w, object{"file_content": kubeconfig(fmt.Sprintf("server: %q", server.URL), "username: carol, password: 'open sesame '")}))
	require.Equal(t, "Basic ***", w.redactor.Text("Basic "+b64("carol:open sesame ")))
	require.NoError(t, groups(t, &world{ambient: true, env: variables{"KUBE_HOST": server.URL, "KUBE_USER": "carol", "KUBE_PASSWORD": "open sesame "}}, nil))
}

func TestTLSServerName(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	named := func(name string) object {
		return object{"file_content": kubeconfig(trustedCluster(cluster)+", tls-server-name: "+name, "token: "+cluster.Config.BearerToken)}
	}
	require.NoError(t, groups(t, &world{}, named("localhost")))
	w := &world{ambient: true, env: variables{
		"KUBE_HOST": cluster.Config.Host, "KUBE_CLUSTER_CA_CERT_DATA": string(cluster.Config.CAData), "KUBE_TLS_SERVER_NAME": "other.invalid",
	}}
	for _, configuration := range []object{named("other.invalid"), nil} {
		err := groups(t, w, configuration)
		require.True(t, fault.Is(err, fault.TLSFailed), err)
		require.ErrorContains(t, err, "other.invalid")
	}
}

func TestProxyURLWinsOverTheEnvironment(t *testing.T) {
	t.Setenv("NO_PROXY", "*")
	cluster := sandboxtest.Shared(t)
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		server, err := net.Dial("tcp", strings.TrimPrefix(cluster.Config.Host, "https://"))
		if err != nil {
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(reply).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		if request.Header.Get("Proxy-Authorization") == "Basic "+b64("me:sesame") {
			tunnels.Add(1)
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	defer proxy.Close()
	address := strings.Replace(proxy.URL, "//", "//me:sesame@", 1)
	w := &world{ambient: true, env: variables{"KUBE_CONFIG_PATH": cluster.Kubeconfig, "KUBE_PROXY_URL": address}}
	require.NoError(t, groups(t, w, object{"file_content": kubeconfig(fmt.Sprintf("%s, proxy-url: %q", trustedCluster(cluster), address), "token: "+cluster.Config.BearerToken)}))
	require.EqualValues(t, 1, tunnels.Load())
	require.Equal(t, "***", w.redactor.Text("sesame"))
	require.NoError(t, groups(t, w, nil))
	require.EqualValues(t, 2, tunnels.Load())
}
