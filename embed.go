// Package cfykube embeds plugin.yaml, the one source of the plugin's types and defaults.
package cfykube

import (
	_ "embed"
	"strings"
)

//go:embed plugin.yaml
var pluginYAML string

// PluginYAML returns plugin.yaml as a blueprint of the given DSL version sees
// it. The version is spelled "1_3" or "cloudify_dsl_1_3"; any other gives the
// file as it is.
func PluginYAML(dslVersion string) []byte {
	if strings.TrimPrefix(dslVersion, "cloudify_dsl_") != "1_3" {
		return []byte(pluginYAML)
	}
	// Existing 1_3 blueprints rely on a FileDefinedResource that does not wait.
	text := strings.Replace(pluginYAML, "default: true # from DSL 1_4", "default: false", 1)
	text, _, _ = strings.Cut(text, "\n# The rest is left out for DSL 1_3")
	return []byte(text)
}
