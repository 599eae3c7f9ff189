package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARepeatedKeyInstallsWithAWarning(t *testing.T) {
	w := newWorld(t)
	node := w.installed("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  k: first\n  k: last")
	require.Equal(t, "last", w.at("ConfigMap", "a", "data", "k"))
	require.Contains(t, node.Said(), `app.yaml:6: the key "k" is already set on line 5; the last is used`)
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "a"))
}
