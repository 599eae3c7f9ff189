package runner

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

// The fixture is what an install left behind. It stands for users' state, so it is never written again.
func TestFormatOneOpensWhole(t *testing.T) {
	t.Parallel()
	s, dir := newScripted(t), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	s.Store = store.Folder(dir)

	record, instances, err := s.Store.Load(t.Context(), "shop")
	require.NoError(t, err)
	require.Equal(t, store.Cluster{Kubeconfig: "/home/user/kubeconfig"}, record.Cluster)
	require.Len(t, instances, 2)
	paths, err := filepath.Glob(filepath.Join(dir, "deployments", "*", "deployment.json"))
	require.NoError(t, err)
	stored, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	read, err := json.Marshal(map[string]any{"format": 1, "record": record})
	require.NoError(t, err)
	require.JSONEq(t, string(stored), string(read), "no field is lost")

	outputs, err := s.Outputs(t.Context(), shop)
	require.NoError(t, err)
	require.Equal(t, map[string]any{"colour": "green", "size": int64(9007199254740993)}, ordered.Plain(outputs))

	_, err = s.Uninstall(t.Context(), shop, false)
	require.NoError(t, err)
	require.Contains(t, string(s.calls[0].Params.Instance.RuntimeProperties), `"green"`)
	require.Equal(t, []string{"settings delete 0"}, s.seen())
}
