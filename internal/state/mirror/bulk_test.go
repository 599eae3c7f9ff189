package mirror

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func TestLargeSchemasAndCopiesAreLeftOut(t *testing.T) {
	t.Parallel()
	limit := limittest.Stated(t, "Size of a mirrored schema or copy")
	text := func(size int) string { return strings.Repeat("x", size) }
	schema := func(size int) object { return object{"title": text(size - len(`{"title":""}`))} }
	crd := func() object {
		return object{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
			"metadata": object{"annotations": object{lastAppliedByKubectl: text(limit + 1), lastAppliedByKapp: text(limit), "own": text(limit + 1)}},
			"spec": object{"group": "example.com", "validation": schema(limit + 1), "versions": []any{
				object{"name": "v1", "schema": schema(limit)}, object{"name": "v2", "served": true, "schema": schema(limit + 1)},
			}},
		}
	}
	live := crd()
	shown := Object(live, Options{})
	require.Equal(t, object{"annotations": object{lastAppliedByKapp: text(limit), "own": text(limit + 1)}}, shown["metadata"])
	require.Equal(t, object{"group": "example.com", "versions": []any{
		object{"name": "v1", "schema": schema(limit)}, object{"name": "v2", "served": true},
	}}, shown["spec"])
	require.Equal(t, crd(), live, "the live object must stay whole")

	live["apiVersion"] = "example.com/v1"
	require.Equal(t, live["spec"], Object(live, Options{})["spec"], "a custom kind of that name is no CRD")
}
