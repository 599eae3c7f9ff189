package blueprint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const helmNodes = `node_templates:
  helm: {type: cloudify.nodes.helm.Binary}
  web:
    type: cloudify.nodes.helm.Release
    properties: {resource_config: {name: web, chart: ours/web}}
    relationships: [{type: cloudify.helm.relationships.run_on_host, target: helm}]
`

func TestEveryImportOfTheHelmPluginIsBuiltIn(t *testing.T) {
	t.Parallel()
	for _, imports := range []string{
		"'plugin:cloudify-helm-plugin'",
		"'plugin:cloudify-helm-plugin?version= >=0.2', 'plugin:cloudify-kubernetes-plugin'",
		"'http://127.0.0.1:1/spec/helm-plugin/0.4.12/plugin.yaml'",
		"'http://127.0.0.1:1/cloudify-cosmo/cloudify-helm-plugin/releases/download/0.4.12/plugin_1_4.yaml'",
		"copy/plugin.yaml",
	} {
		loaded, err := load(t, version+"imports: ["+imports+"]\n"+helmNodes, "copy/plugin.yaml", "plugins: {helm: {package_name: cloudify-helm-plugin}}")
		require.NoError(t, err, imports)
		require.Empty(t, loaded.Warnings, imports)
		require.True(t, loaded.Node("web").IsRelease(), imports)
		require.Equal(t, "cloudify_helm.tasks.install_release", loaded.Node("web").Operations["cloudify.interfaces.lifecycle.start"].Task)
	}
}

func TestHelmTypesNeedTheirImport(t *testing.T) {
	t.Parallel()
	_, err := load(t, header+helmNodes)
	require.ErrorContains(t, err, `unknown node type "cloudify.nodes.helm.Release"; import the plugin`)
	_, err = load(t, version+"imports: ['plugin:cloudify-hlem-plugin']\n"+helmNodes)
	require.ErrorContains(t, err, `did you mean "cloudify-helm-plugin"`)
}
