package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n"
}

func decode(t *testing.T, text string) []manifest.Document {
	t.Helper()
	documents, err := manifest.Decode("f", []byte(text))
	require.NoError(t, err, text)
	return documents
}

func TestEncodingsGiveTheSameObjects(t *testing.T) {
	t.Parallel()
	clean := configMap("a") + "data:\n  pem: |\n    -----BEGIN X-----\n    ---\n    é\n---\n" + configMap("b")
	want := decode(t, clean)
	require.Len(t, want, 2)
	require.Equal(t, map[string]any{"pem": "-----BEGIN X-----\n---\né\n"}, want[0].Object["data"])

	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	variants := []string{"\uFEFF" + windows, strings.Replace(clean, "\n---\n", "\n---\n\uFEFF", 1), strings.Replace(clean, "\n---\n", "\n\uFEFF---\n", 1)}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, mark := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
			wide, err := unicode.UTF16(order, mark).NewEncoder().String(windows)
			require.NoError(t, err)
			variants = append(variants, wide)
		}
	}
	for _, text := range variants {
		require.Equal(t, want, decode(t, text))
	}
}

func TestDecodeFindsEachObject(t *testing.T) {
	t.Parallel()
	const one = `{"apiVersion": "v1", "kind": "Pod"}`
	for text, want := range map[string]string{
		"": "",
		"---\n# note\n--- # note\n" + configMap("a") + "---\nnull\n---\n" + configMap("b") + "---\n": "0 f:4 v1 ConfigMap;1 f:10 v1 ConfigMap;",
		one + "\n" + one:                "0 f:1 v1 Pod;1 f:2 v1 Pod;",
		"[\n" + one + ",\n" + one + "]": "0 f:2 v1 Pod;1 f:3 v1 Pod;",
		"kind: List\nitems:\n- " + one + "\n- {kind: List, items: [" + one + "]}\n---\n" + one: "0 f:3 v1 Pod;1 f:4 v1 Pod;2 f:6 v1 Pod;",
		"apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}":                   "0 f:4 v1 ConfigMap;",
		"apiVersion: v1\nkind: List\nitems: []":                                                "",
		"apiVersion: a.b/v1\nkind: AllowList\nspec: {}":                                        "0 f:1 a.b/v1 AllowList;",
		"apiVersion: a.b/v1\nkind: AllowList\nmetadata: {name: a}\nitems: [x]":                 "0 f:1 a.b/v1 AllowList;",
	} {
		got := ""
		for _, d := range decode(t, text) {
			got += fmt.Sprintf("%d %s %s %s;", d.Index, d.Where(), d.Object["apiVersion"], d.Object["kind"])
		}
		require.Equal(t, want, got, text)
	}
}

func TestDecodeNeverLosesAnObjectSilently(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		configMap("a") + "...\n" + configMap("b"): "f:5: invalid YAML or JSON: text follows the end of a document",
		configMap("a") + configMap("b"):           `f:4: the key "apiVersion" is already set on line 1; is a --- missing`,
		configMap("a") + "---\n" + configMap("a"): "f:5: ConfigMap a is defined twice, first at f:1",
		configMap("a") + "---\nwords":             "f:5: expected an object",
		"kind: List\nitems: {a: b}":               "f:1: items must be a list",
		`{"kind": "Pod"} {"kind": `:               "f:1: invalid YAML or JSON",
	} {
		_, err := manifest.Decode("f", []byte(text))
		require.ErrorContains(t, err, want)
		require.True(t, fault.Is(err, fault.InvalidDefinition))
	}
}

func TestExpand(t *testing.T) {
	t.Parallel()
	documents, err := manifest.Expand("definition", map[string]any{"apiVersion": "v1", "kind": "PodList", "items": []any{map[string]any{}}})
	require.NoError(t, err)
	require.Equal(t, []manifest.Document{{Object: map[string]any{"apiVersion": "v1", "kind": "Pod"}, Source: "definition"}}, documents)
	require.Equal(t, "definition", documents[0].Where())
}

func TestDecodeLimits(t *testing.T) {
	t.Parallel()
	many := strings.Repeat("---\nkind: Pod\n", manifest.MaxObjects)
	require.Len(t, decode(t, many), manifest.MaxObjects)
	require.Len(t, decode(t, configMap("a")+"data:\n  a: "+strings.Repeat("x", 2<<20)), 1)
	for _, text := range []string{many + "---\nkind: Pod", strings.Repeat(" ", manifest.MaxFileSize+1)} {
		_, err := manifest.Decode("f", []byte(text))
		require.True(t, fault.Is(err, fault.LimitExceeded))
	}
}

func TestParseChanges(t *testing.T) {
	t.Parallel()
	want := map[string]any{"spec": map[string]any{"containers": []any{map[string]any{"name": "nginx", "image": "nginx:latest"}}}}
	for _, text := range []string{
		"\n{\n  'spec': {\n    'containers': [{\n      'name': 'nginx',\n      'image': 'nginx:latest',\n    }],\n  }\n}",
		`{u'spec': {u'containers': ({u'name': u'nginx', u'image': u'nginx:latest'},)}}`,
		"\uFEFF" + `{"spec": {"containers": [{"name": "nginx", "image": "nginx:latest"}]}}`,
		`{spec: {containers: [{name: nginx, image: "nginx:latest"}]}}`,
		"spec:\r\n  containers:\r\n  - name: nginx\r\n    image: nginx:latest\r\n",
	} {
		got, err := manifest.ParseChanges(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got)
	}
	for text, want := range map[string]any{`{'a': None}`: nil, `{a: None}`: "None", `{"a": null}`: nil, `{'a': 'x\ny'}`: "x\ny"} {
		got, err := manifest.ParseChanges(text)
		require.NoError(t, err)
		require.Equal(t, map[string]any{"a": want}, got)
	}
	for _, text := range []string{``, `[1]`, `words`, `{'a': None, 'b': nginx}`, `{'a', 'b'}`, `{a': 1}`, `'a': {'b': None}`, `{'a': 1`} {
		_, err := manifest.ParseChanges(text)
		require.ErrorContains(t, err, "resource_definition_changes", text)
	}
}
