// Package bridge_test runs the Python bridge's tests against the executable and a real cluster.
package bridge_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

func TestPython(t *testing.T) {
	files, err := filepath.Glob("tests/test_*.py")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	source, err := os.Getwd()
	require.NoError(t, err)

	for _, file := range files {
		module := strings.TrimSuffix(filepath.Base(file), ".py")
		t.Run(module, func(t *testing.T) {
			t.Parallel()
			cluster := sandboxtest.Shared(t)
			command := exec.CommandContext(t.Context(), "python3", "-B", "-m", "unittest", "-v", module)
			command.Dir = "tests"
			command.Env = append(os.Environ(),
				"PYTHONPATH="+source,
				"CFY_KUBE_EXECUTABLE="+sandboxtest.Executable(t),
				"TEST_CLUSTER_HOST="+cluster.Config.Host,
				"TEST_CLUSTER_TOKEN="+cluster.Config.BearerToken,
				"TEST_CLUSTER_CA="+string(cluster.Config.CAData),
				"TEST_CLUSTER_KUBECONFIG="+cluster.Kubeconfig,
				"TEST_CLUSTER_NAMESPACE="+cluster.Namespace(t),
			)
			output, err := command.CombinedOutput()
			t.Logf("%s", output)
			require.NoError(t, err)
			require.NotContains(t, string(output), "Ran 0 tests")
		})
	}
}
