package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
)

func withOverrides(node *hosttest.Instance, overrides string) *hosttest.Instance {
	return node.Set("file: {resource_path: " + hosttest.ManifestFile + ", overrides: " + overrides + "}")
}

func TestRemovingAnOverrideRestoresTheManifest(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", "size: small"), configMap("b", "size: small"))
	withOverrides(node, `[{target: {kind: ConfigMap, name: a}, patch: {data: {size: large, extra: added}}}]`).Done("create")
	require.Equal(t, map[string]any{"size": "large", "extra": "added"}, w.at("ConfigMap", "a", "data"))
	require.False(t, *node.Done("check_drift").Result.Drift)

	withOverrides(node, "[]")
	require.Equal(t, map[string]string{"ConfigMap/a": "update", "ConfigMap/b": "unchanged"}, hosttest.Actions(node.Done("update")))
	require.Equal(t, map[string]any{"size": "small"}, w.at("ConfigMap", "a", "data"))
}

func TestAnOverrideSeesItsOwnEntryAndFailsBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	node := w.inline("MultipleFileDefinedResources", `files: [one.yaml, {resource_path: more, overrides: [{target: {name: a}, patch: {data: {size: large}}}]}]`).
		Write("one.yaml", configMap("a", "size: small")).Write("more/b.yaml", configMap("b", "size: small")).Write("more/c.yaml", configMap("c", "size: small"))
	require.Contains(t, node.Refuses("create", "InvalidProperty"), "files[1].overrides[0] matches nothing")
	require.Nil(t, w.get("ConfigMap", "a"))

	node.Set(`files: [one.yaml, {resource_path: more, overrides: [{target: {kind: ConfigMap}, patch: {data: {size: large}}}]}]`).Done("create")
	for name, size := range map[string]string{"a": "small", "b": "large", "c": "large"} {
		require.Equal(t, size, w.at("ConfigMap", name, "data", "size"), name)
	}
}

func TestAnOverridesSecretValueIsMasked(t *testing.T) {
	w := newWorld(t)
	const value = "Override_Marker_Value"
	node := w.node("apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: placeholder}")
	// The server quotes a finalizer that it refuses.
	withOverrides(node, `[{patch: {stringData: {password: "`+value+`!"}, metadata: {finalizers: ["`+value+`!"]}}}]`)
	require.NotContains(t, node.Refuses("create", "Invalid"), value)
	require.NotContains(t, node.Said(), value)
}
