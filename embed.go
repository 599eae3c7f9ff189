// Package cfykube embeds plugin.yaml and plugin-helm.yaml, the one source of the plugins' types and defaults.
package cfykube

import (
	_ "embed"
	"strings"
)

//go:embed plugin.yaml
var pluginYAML string

//go:embed plugin-helm.yaml
var helmPluginYAML string

// PluginYAML returns plugin.yaml as a blueprint of the given DSL version sees
// it. The version is spelled "1_3" or "cloudify_dsl_1_3"; any other gives the
// file as it is.
func PluginYAML(dslVersion string) []byte { return forDSL(pluginYAML, dslVersion) }

// HelmPluginYAML is PluginYAML for plugin-helm.yaml.
func HelmPluginYAML(dslVersion string) []byte { return forDSL(helmPluginYAML, dslVersion) }

func forDSL(text, dslVersion string) []byte {
	if strings.TrimPrefix(dslVersion, "cloudify_dsl_") != "1_3" {
		return []byte(text)
	}
	// Existing 1_3 blueprints rely on a FileDefinedResource that does not wait.
	text = strings.Replace(text, "default: true # from DSL 1_4", "default: false", 1)
	text, _, _ = strings.Cut(text, "\n# The rest is left out for DSL 1_3")
	return []byte(text)
}
