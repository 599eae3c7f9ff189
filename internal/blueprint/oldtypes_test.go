package blueprint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRootHasTheDefaultsOfTheImportedRelease(t *testing.T) {
	t.Parallel()
	const plugin, current = "'plugin:cloudify-kubernetes-plugin'", "{use_external_resource: false}"
	types := func(release string) string { return "'https://cloudify.co/spec/cloudify/" + release + "/types.yaml'" }
	for imports, want := range map[string]string{
		types("4.3"):                   "{}",
		plugin + ", " + types("6.3.1"): "{}",
		types("7.0.0"):                 current,
		"cloudify/types/types.yaml":    current,
	} {
		loaded, err := load(t, version+"imports: ["+imports+"]\n"+rootNode)
		require.NoError(t, err)
		requireValue(t, want, loaded.Node("a").Properties)
	}
}
