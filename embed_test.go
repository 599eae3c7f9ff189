package cfykube

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPluginYAMLIsASCII(t *testing.T) {
	t.Parallel()
	require.NotRegexp(t, `[^\n -~]`, pluginYAML)
}

func TestOnlyDSL13LosesTheLabels(t *testing.T) {
	t.Parallel()
	require.NotRegexp(t, `(?m)^\w*labels:`, string(PluginYAML("cloudify_dsl_1_3")))
	require.Contains(t, string(PluginYAML("1_4")), "\nlabels:")
}
