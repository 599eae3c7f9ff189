package apimapping

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func requireSubset(t *testing.T, want, got any, path string) {
	t.Helper()
	switch typed := want.(type) {
	case map[string]any:
		require.IsType(t, want, got, path)
		for key, item := range typed {
			requireSubset(t, item, got.(map[string]any)[key], path+"."+key)
		}
	case []any:
		require.Len(t, got, len(typed), path)
		for i, item := range typed {
			requireSubset(t, item, got.([]any)[i], path+"[]")
		}
	default:
		require.Equal(t, want, got, path)
	}
}

func TestTheServerAcceptsEachConversion(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	namespace := cluster.Namespace(t)
	data, err := os.ReadFile("testdata/conversions.yaml")
	require.NoError(t, err)
	cases := children(parse(t, string(data)), "cases")
	require.NotEmpty(t, cases)
	for _, row := range cases {
		object := child(row, "old")
		from := text(object, "apiVersion")
		t.Run(from+" "+text(object, "kind"), func(t *testing.T) {
			setDefault(ensure(object, "metadata"), "name", "converted")
			var warnings []string
			resolver := New(cluster.Client, func(message string) { warnings = append(warnings, message) })
			resource, err := resolver.Resolve(t.Context(), object, Hints{})
			require.NoError(t, err)
			require.Len(t, warnings, 1)
			require.Contains(t, warnings[0], from)

			ref := kube.Ref{Resource: resource, Name: text(child(object, "metadata"), "name")}
			if resource.Namespaced {
				ref.Namespace = namespace
			}
			stored, err := cluster.Client.Create(t.Context(), ref, object, kube.Write{Manager: "test", DryRun: true})
			require.NoError(t, err)
			requireSubset(t, row["want"], stored.Object, "")
		})
	}
}

func TestConversionPassesOverMalformedFields(t *testing.T) {
	t.Parallel()
	const junk = `{template: 1, strategy: 1, updateStrategy: [], backend: 1, rules: [1, {http: 1}], selector: 1, metrics: [{object: 1}],
  versions: [{schema: 1}], preserveUnknownFields: [], limited: {nominalConcurrencyShares: {}}, conversion: {strategy: {}}}`
	for _, row := range builtins {
		for _, from := range row.former {
			for _, text := range []string{"{}", "{spec: 1, metadata: 1, webhooks: 1}", "spec: " + junk} {
				require.NotPanics(t, func() { _ = convert(parse(t, text), row.kind, from) }, row.kind)
			}
		}
	}
}
