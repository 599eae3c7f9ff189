package auth_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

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

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestATokenFileIsReadAgainEachMinute(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, map[string]string{"config": kubeconfig("server: 'https://cluster.invalid'", "tokenFile: token"), "token": "first"})
	synctest.Test(t, func(t *testing.T) {
		var sent []string
		config := (&world{}).connect(t, object{"manager_file_path": filepath.Join(dir, "config")}, nil)
		transport, err := rest.HTTPWrappersForConfig(config, roundTripper(func(request *http.Request) (*http.Response, error) {
			sent = append(sent, request.Header.Get("Authorization"))
			return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
		}))
		require.NoError(t, err)
		for _, pause := range []time.Duration{0, 59 * time.Second, 2 * time.Second} {
			time.Sleep(pause)
			response, err := transport.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodGet, config.Host, nil))
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte("second"), 0o600))
		}
		require.Equal(t, []string{"Bearer first", "Bearer first", "Bearer second"}, sent)
	})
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

func TestACABundleMayHoldWhatCannotBeParsed(t *testing.T) {
	t.Parallel()
	admin := sandboxtest.Shared(t).Config
	bundle := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("unparsable")})) + string(admin.CAData)
	require.NoError(t, groups(t, &world{}, options(object{"host": admin.Host, "api_key": admin.BearerToken, "ssl_ca_cert": bundle})))
}

func TestAKubeconfigGivenAsAPathIsNotQuoted(t *testing.T) {
	t.Parallel()
	token := strings.Repeat("sesame", 50)
	text := kubeconfig("server: 'https://cluster.invalid'", "token: "+token)
	asJSON := `{"clusters": [], "users": [{"name": "u", "user": {"token": "` + token + `"}}]}`
	for _, content := range []string{text, b64(text), asJSON, "clusters: [] users: - user: token: " + token} {
		for _, name := range []string{"KUBECONFIG", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS", "manager_file_path", "blueprint_file_name"} {
			w, configuration := &world{ambient: true, env: variables{name: content}}, object{}
			if !strings.HasPrefix(name, "KUBE") {
				configuration[name] = content
			}
			_, err := w.resolve(configuration, nil)
			require.ErrorContains(t, err, name+": must be a path")
			require.NotContains(t, err.Error(), "sesame")
		}
	}
}
