package sandboxtest

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/programs"
)

// Helm runs the real helm program as the administrator, with a home of its own, and returns its output.
func (c *Cluster) Helm(t testing.TB, args ...string) string {
	t.Helper()
	path, err := programs.NewFinder(os.Getenv, nil).Helm(t.Context())
	require.NoError(t, err)
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), path, args...)
	command.Env, command.Stderr = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + c.Kubeconfig}, &stderr
	out, err := command.Output()
	require.NoError(t, err, "helm %v: %s", args, &stderr)
	return string(out)
}
