package mirror

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

type object = map[string]any

func TestSpellings(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/spellings.yaml")
	require.NoError(t, err)
	for document := range strings.SplitSeq(string(data), "\n---\n") {
		var test, untouched struct {
			Name       string
			Omit       bool
			Live, Want object
		}
		require.NoError(t, yaml.Unmarshal([]byte(document), &test))
		require.NoError(t, yaml.Unmarshal([]byte(document), &untouched))
		t.Run(test.Name, func(t *testing.T) {
			t.Parallel()
			require.NotEmpty(t, test.Want)
			got := Object(test.Live, Options{OmitSecretData: test.Omit})
			require.Equal(t, test.Want, got)
			erase(got)
			require.Equal(t, untouched.Live, test.Live, "the result must be a copy")
		})
	}
}

func erase(value any) {
	switch typed := value.(type) {
	case object:
		for _, item := range typed {
			erase(item)
		}
		clear(typed)
	case []any:
		for _, item := range typed {
			erase(item)
		}
		clear(typed)
	}
}

func TestDefinition(t *testing.T) {
	t.Parallel()
	for _, apiVersion := range []string{"apps/v1", "example.com/v1"} {
		live := object{"apiVersion": apiVersion, "kind": "Deployment", "spec": object{}, "metadata": object{
			"name": "web", "namespace": "shop", "uid": "1", "resourceVersion": "7",
			"annotations": object{"cloudify-crd-plural": "deployments", "note": "long"},
		}}
		require.Equal(t, object{"apiVersion": apiVersion, "kind": "Deployment", "metadata": object{
			"name": "web", "namespace": "shop", "uid": "1", "annotations": object{"cloudify-crd-plural": "deployments"},
		}}, Definition(Object(live, Options{})))
	}
}

func TestTablesAreSorted(t *testing.T) {
	t.Parallel()
	for _, table := range [][]row{kinds[:], fields[:]} {
		require.True(t, slices.IsSortedFunc(table, func(a, b row) int { return strings.Compare(a.key, b.key) }))
	}
}
