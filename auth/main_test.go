package auth_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/auth"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/redact"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

type object = map[string]any

// world is a host that records what it is told.
type world struct {
	blueprint, env map[string]string
	ambient        bool
	podDir         string
	execTimeout    time.Duration
	redactor       redact.Redactor
	mutex          sync.Mutex
	debug, warn    []string
}

func (w *world) resolve(configuration, authentication object) (*rest.Config, error) {
	record := func(into *[]string) func(string) {
		return func(line string) {
			w.mutex.Lock()
			defer w.mutex.Unlock()
			*into = append(*into, line)
		}
	}
	settings := auth.Settings{Configuration: configuration, Authentication: authentication, Property: "client_config"}
	return auth.RESTConfig(context.Background(), settings, auth.Host{
		ReadBlueprintFile: func(_ context.Context, path string) ([]byte, error) {
			if content, ok := w.blueprint[path]; ok {
				return []byte(content), nil
			}
			return nil, fault.Permanent(fault.FileNotFound, "not in the blueprint")
		},
		Ambient: w.ambient, Getenv: func(name string) string { return w.env[name] },
		Secret: w.redactor.Add, Debug: record(&w.debug), Warn: record(&w.warn),
		ExecTimeout: w.execTimeout, ServiceAccountDir: w.podDir,
	})
}

func (w *world) connect(t *testing.T, configuration, authentication object) *rest.Config {
	t.Helper()
	config, err := w.resolve(configuration, authentication)
	require.NoError(t, err)
	return config
}

// whoAmI asks the API server which user it sees.
func whoAmI(t *testing.T, config *rest.Config) string {
	t.Helper()
	client, err := rest.HTTPClientFor(config)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, config.Host+"/apis/authentication.k8s.io/v1/selfsubjectreviews",
		strings.NewReader(`{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}`))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(t, http.StatusCreated, response.StatusCode)
	var review struct {
		Status struct{ UserInfo struct{ Username string } }
	}
	require.NoError(t, json.NewDecoder(response.Body).Decode(&review))
	return review.Status.UserInfo.Username
}

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func options(fields object) object { return object{"api_options": fields} }

// kubeconfig takes the fields of its cluster and its user in YAML's flow style.
func kubeconfig(cluster, user string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Config\ncurrent-context: main\nclusters:\n- {name: c, cluster: {%s}}\n"+
		"users:\n- {name: u, user: {%s}}\ncontexts:\n- {name: main, context: {cluster: c, user: u}}\n", cluster, user)
}

func execUser(version, fields string) string {
	return fmt.Sprintf("exec: {apiVersion: client.authentication.k8s.io/%s, %s}", version, fields)
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func trustedCluster(cluster *sandboxtest.Cluster) string {
	return fmt.Sprintf("server: %q, certificate-authority-data: %s", cluster.Config.Host, b64(string(cluster.Config.CAData)))
}
