package dsltype

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	cfykube "github.com/cfy-kube/cfy-kube"
)

func TestThePluginsShareNoName(t *testing.T) {
	t.Parallel()
	kubernetes, err := Read("plugin.yaml", cfykube.PluginYAML(""))
	require.NoError(t, err)
	helm, err := Read("plugin-helm.yaml", cfykube.HelmPluginYAML(""))
	require.NoError(t, err)
	for _, section := range []string{"plugins", "data_types", "node_types", "relationships", "workflows"} {
		require.NotEmpty(t, helm.Get(section).Map().Keys(), section)
		for _, name := range helm.Get(section).Map().Keys() {
			require.NotContains(t, kubernetes.Get(section).Map().Keys(), name)
		}
	}
	require.NotRegexp(t, `[^\n -~]`, string(cfykube.HelmPluginYAML("")))
	require.NotContains(t, string(cfykube.HelmPluginYAML("1_3")), "labels:")
}

func TestAReleaseConnectsAsAnyNodeDoes(t *testing.T) {
	t.Parallel()
	kubernetes, err := Plugin()
	require.NoError(t, err)
	helm, err := HelmPlugin()
	require.NoError(t, err)
	fields := func(set *Set, prefix, name string) map[string]string {
		types := map[string]string{}
		for _, property := range set.Type(DataTypes, prefix+name).Properties {
			types[property.Name] = strings.TrimPrefix(property.Type, prefix)
		}
		return types
	}
	for _, name := range []string{"ClientConfig", "ConfigurationVariant", "ApiOptions", "AuthenticationVariant"} {
		require.Equal(t, fields(kubernetes, "cloudify.kubernetes.types.", name), fields(helm, "cloudify.types.helm.", name))
	}
}
