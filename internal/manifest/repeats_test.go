package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

func TestTheLastOfTwoKeysWinsWithAWarning(t *testing.T) {
	t.Parallel()
	const used = "; the last is used"
	for text, want := range map[string][]string{
		"data:\n  kind: hunter2\n  kind: last":             {`f:6: the key "kind" is already set on line 5` + used},
		"data: {lost: x}\ndata: {kind: last}":              {`f:5: the key "data" is already set on line 4` + used},
		"data: {kind: last}\nkind: ConfigMap":              {`f:5: the key "kind" is already set on line 2` + used},
		"x: &x {kind: a, kind: last}\ndata: *x":            {`f:4: the key "kind" is already set on line 4` + used},
		"x: &x {kind: merged}\ndata: {<<: *x, kind: last}": nil,
	} {
		documents := decode(t, configMap("a")+text)
		require.Equal(t, map[string]any{"kind": "last"}, documents[0].Object["data"], text)
		require.Equal(t, want, documents[0].Warnings, text)
	}

	many := decode(t, configMap("a")+"data:\n"+strings.Repeat("  k: v\n", 100))[0].Warnings
	require.Len(t, many, 11)
	require.Equal(t, "f:1: this document repeats 89 more keys", many[10])
}

func TestRepeatedItemsKeepTheirLines(t *testing.T) {
	t.Parallel()
	documents := decode(t, "kind: List\nitems: []\nitems:\n- {metadata: {name: a}}\n- {metadata: {name: b}}")
	require.Len(t, documents, 2)
	require.Equal(t, "f:5", documents[1].Where())
	require.Len(t, documents[0].Warnings, 1)
}

func TestObjectsThatRunTogetherAreRefused(t *testing.T) {
	t.Parallel()
	const item = "  kind: ConfigMap\n  metadata: {name: %}\n"
	for text, want := range map[string]string{
		configMap("a") + "data: {a: b}\n" + configMap("a") + "data: {c: d}":                                 `f:5: the key "apiVersion" is already set on line 1; is a --- missing`,
		configMap("a") + "kind: Secret":                                                                     `f:4: the key "kind" is already set on line 2; is a --- missing`,
		"kind: List\nitems:\n-\n" + strings.Replace(item, "%", "a", 1) + strings.Replace(item, "%", "b", 1): `f:6: the key "kind" is already set on line 4; is a - missing`,
	} {
		_, err := manifest.Decode("f", []byte(text))
		require.ErrorContains(t, err, want)
	}
}
