package runner

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

func TestWhatOverridesSetInASecretIsConcealed(t *testing.T) {
	t.Parallel()
	overrides, err := ordered.Decode([]byte(`[
		{"patch": {"stringData": {"a": "hunter-merged"}}},
		{"target": {"kind": "Secret"}, "patch": [{"op": "add", "path": "/stringData/b", "value": "hunter-patched"}]},
		"['stringData']['c'] = 'hunter-assigned'",
		{"target": {"kind": "ConfigMap"}, "patch": {"data": {"d": "public-value"}}}]`))
	require.NoError(t, err)
	var c concealer
	c.learnOverrides(overrides)
	shown := c.Text("hunter-merged hunter-patched hunter-assigned public-value")
	require.NotContains(t, shown, "hunter")
	require.Contains(t, shown, "public-value")
}
