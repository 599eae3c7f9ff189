package blueprint

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// The text stands for users' state, so it is never changed.
func TestStoredManifestsOpenWhole(t *testing.T) {
	t.Parallel()
	const stored = `{"files":[{"name":"k8s/a.yaml","engine":"jinja","text":"tag: {{ tag }}\n"}],` +
		`"variables":{"tag":"1.10","size":9007199254740993},"secrets":["password"],"namespace":"shop","wait":true}`
	var opened Blueprint
	require.NoError(t, json.Unmarshal([]byte(`{"manifests":`+stored+`}`), &opened))
	written, err := json.Marshal(opened.Manifests)
	require.NoError(t, err)
	require.JSONEq(t, stored, string(written))
	require.Equal(t, int64(9007199254740993), opened.Manifests.Variables.Get("size"))

	made, err := FromManifests(opened.Manifests)
	require.NoError(t, err)
	require.Equal(t, "manifests", made.Nodes[0].ID, "the objects' marks derive from it")
}
