package auth

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAmbientNamespace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	config := filepath.Join(dir, "config")
	require.NoError(t, os.WriteFile(config, []byte("current-context: a\ncontexts: [{name: a, context: {namespace: one}}, {name: b, context: {namespace: two}}]"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "namespace"), []byte("pods\n"), 0o600))
	for want, env := range map[string]map[string]string{
		"one":  {"KUBECONFIG": config},
		"two":  {"KUBE_CONFIG_PATH": config, "KUBE_CTX": "b"},
		"":     {"KUBECONFIG": config, "KUBE_HOST": "https://127.0.0.1"},
		"pods": {"KUBERNETES_SERVICE_HOST": "127.0.0.1"},
	} {
		namespace, err := AmbientNamespace(Host{Getenv: func(name string) string { return env[name] }, ServiceAccountDir: dir})
		require.NoError(t, err)
		require.Equal(t, want, namespace)
	}
}
