package blueprint

import (
	"net/url"
	"path"
	"slices"
	"strings"

	cfykube "github.com/cfy-kube/cfy-kube"
	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
)

const (
	packageName    = "cloudify-kubernetes-plugin"
	embeddedPlugin = "(embedded) plugin.yaml"
	helmPackage    = "cloudify-helm-plugin"
	embeddedHelm   = "(embedded) plugin-helm.yaml"
	embeddedTypes  = "(embedded) types.yaml"
	// embeddedRest holds those of Cloudify's types that the plugin itself never needs.
	embeddedRest = "(embedded) more_types.yaml"
)

// embeddedFor names the embedded file that an import means, if any.
func embeddedFor(reference string) string {
	if name, ok := strings.CutPrefix(reference, "plugin:"); ok {
		switch name, _, _ = strings.Cut(name, "?"); strings.TrimSpace(name) {
		case packageName:
			return embeddedPlugin
		case helmPackage:
			return embeddedHelm
		}
		return ""
	}
	location, err := url.Parse(reference)
	if err != nil {
		return ""
	}
	folders, base := strings.Split(path.Dir(location.Path), "/"), path.Base(location.Path)
	switch {
	case location.Scheme == "":
		if path.Dir(reference) == "cloudify/types" && isVersionOf("types", base) {
			return embeddedTypes
		}
	case location.Scheme != "http" && location.Scheme != "https":
	case isVersionOf("types", base) && (strings.Contains(location.Path, "/spec/cloudify/") || strings.Contains(location.Path, "/cloudify/types/")):
		return embeddedTypes
	case isVersionOf("plugin", base) && (slices.Contains(folders, packageName) || slices.Contains(folders, "kubernetes-plugin")):
		return embeddedPlugin
	case isVersionOf("plugin", base) && (slices.Contains(folders, helmPackage) || slices.Contains(folders, "helm-plugin")):
		return embeddedHelm
	}
	return ""
}

// isVersionOf matches plugin.yaml, plugin_1_4.yaml and v2_plugin.yaml, for the stem "plugin".
func isVersionOf(stem, fileName string) bool {
	name, isYAML := strings.CutSuffix(strings.TrimPrefix(fileName, "v2_"), ".yaml")
	return isYAML && strings.TrimRight(name, "_0123456789") == stem
}

// embeddedForCopy names the embedded file of which an import is another release, if any.
func embeddedForCopy(fileName string, file *dsltype.Item) string {
	switch {
	case isVersionOf("plugin", fileName) && file.Get("plugins").Get("kubernetes").Map().Text("package_name") == packageName:
		return embeddedPlugin
	case (isVersionOf("plugin", fileName) || fileName == "plugin-helm.yaml") && file.Get("plugins").Get("helm").Map().Text("package_name") == helmPackage:
		return embeddedHelm
	case file.Get("node_types").Get("cloudify.nodes.Root").Value != nil && file.Get("workflows").Get("install").Value != nil:
		return embeddedTypes
	}
	return ""
}

// isOtherPlugin recognises where Cloudify published its plugins, with no download.
func isOtherPlugin(reference string) bool {
	location, err := url.Parse(reference)
	if err != nil || !download.IsURL(reference) || !isVersionOf("plugin", path.Base(location.Path)) {
		return false
	}
	return slices.ContainsFunc(strings.Split(location.Path, "/"), func(folder string) bool {
		return strings.HasSuffix(folder, "-plugin") && (strings.HasPrefix(folder, "cloudify-") || strings.Contains(location.Path, "/spec/"))
	})
}

func suggestPlugin(reference string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(reference, "plugin:"), "?")
	return dsltype.Suggest(strings.TrimSpace(name), []string{packageName, helmPackage})
}

func (l *loader) addEmbedded(name string) {
	if !l.firstImport(name) {
		return
	}
	var data []byte
	switch name {
	case embeddedPlugin:
		data = cfykube.PluginYAML(l.blueprint.DSLVersion)
		l.addEmbedded(embeddedTypes)
	case embeddedHelm:
		data = cfykube.HelmPluginYAML(l.blueprint.DSLVersion)
		l.addEmbedded(embeddedTypes)
	case embeddedTypes:
		data = dsltype.BuiltinYAML()
		l.addEmbedded(embeddedRest)
	default:
		data = dsltype.MoreTypesYAML()
	}
	if file := l.parse(name, data); file != nil {
		l.add(file, origin{})
	}
}
