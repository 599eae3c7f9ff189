package operations_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func TestTheLimitOfObjectsSpansANodesFiles(t *testing.T) {
	w := newWorld(t)
	configMaps := func(prefix string, count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "--- {apiVersion: v1, kind: ConfigMap, metadata: {name: %s%d}}\n", prefix, i)
		}
		return text.String()
	}
	limit := limittest.Stated(t, "Objects of a node")
	for _, files := range []string{"files: [k8s/a.yaml, k8s/b.yaml]", "files: [k8s]"} {
		// Loading comes before connecting, so a refused connection shows that all was loaded.
		node := w.inline("MultipleFileDefinedResources", files).Set("client_config: {}").Write("k8s/a.yaml", configMaps("a", limit-1))
		node.Write("k8s/b.yaml", configMaps("b", 1)).Refuses("create", "InvalidCredentials")
		node.Write("k8s/b.yaml", configMaps("b", 2)).Refuses("create", "LimitExceeded")
		require.Regexp(t, limittest.Pattern(t, "Objects of a node"), node.Said())
	}
}
