package kustomize

import (
	"encoding/json"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

const maxPluginDepth = 20

// pluginPaths has every field in which a built-in plugin names a file.
type pluginPaths struct {
	types.KvPairSources
	Path, TargetFilePath string
	Paths                []string
	Replacements         []struct{ Path string }
}

// plugins vets the entries of generators, transformers or validators.
func (r *references) plugins(entries []string) {
	owner := &references{view: r.view, folder: r.folder, localOnly: true}
	for _, entry := range entries {
		if isInline(entry) {
			owner.pluginConfig([]byte(entry))
		} else {
			owner.pluginEntry(r.folder, entry, 0)
		}
	}
	r.keep(owner.err)
}

// pluginEntry follows a file, or a folder that gathers files. The paths in them start at r's folder.
func (r *references) pluginEntry(folder, entry string, depth int) {
	gatherer, vetted := &references{view: r.view, folder: folder, localOnly: true}, entry
	gatherer.one(&vetted, 0)
	if r.keep(gatherer.err); r.err != nil {
		return
	}
	if vetted != entry && !strings.HasPrefix(entry, ".") || depth > maxPluginDepth {
		r.refuse("%s reads as a repository, or gathers itself; start it with ./, and check its resources", entry)
		return
	}
	name := path.Join(folder, filepath.ToSlash(entry))
	if !r.isFolder(name) {
		content, err := r.read(name)
		if r.keep(err); content == nil {
			r.keep(errAbsent(name))
		}
		text, err := cleanYAML(name, content)
		r.keep(r.spend(content))
		r.keep(err)
		r.pluginConfig(text)
		return
	}
	for _, file := range r.kustomizationsIn(name) {
		k, text, err := r.parseKustomization(file, r.contents[file])
		r.keep(r.spend(text))
		if r.keep(err); r.err != nil {
			return
		}
		// Anything more could turn a vetted path into a URL.
		gathering := types.Kustomization{
			TypeMeta: k.TypeMeta, MetaData: k.MetaData, Resources: k.Resources,
			NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix, Namespace: k.Namespace,
		}
		if !reflect.DeepEqual(*k, gathering) {
			r.refuse("%s gathers the configuration of plugins, so it may have only resources, namePrefix, nameSuffix and namespace", shown(file))
		}
		for _, below := range k.Resources {
			r.pluginEntry(name, below, depth+1)
		}
	}
}

func (r *references) pluginConfig(text []byte) {
	configs, err := parseObjects(text)
	if err != nil {
		r.refuse("a plugin's configuration is invalid: %s", r.secrets.clean(err.Error()))
		return
	}
	for _, config := range configs.Resources() {
		kind := config.GetKind()
		if config.GetApiVersion() != "builtin" || strings.HasPrefix(kind, "Helm") {
			r.refuse("the plugin %s %q needs a program or a container, which is never started; render it beforehand", kind, config.GetName())
		}
		var paths pluginPaths
		if encoded, err := config.MarshalJSON(); err != nil || json.Unmarshal(encoded, &paths) != nil {
			r.refuse("the plugin %s %q has a field of the wrong type", kind, config.GetName())
		}
		var secret role
		if kind == "SecretGenerator" {
			secret = asSecret
		}
		paths.EnvSources = append(paths.EnvSources, paths.EnvSource)
		r.generator(&paths.KvPairSources, secret)
		r.all(append(slices.DeleteFunc(paths.Paths, isInline), paths.Path, paths.TargetFilePath), asYAML)
		for _, replacement := range paths.Replacements {
			r.one(&replacement.Path, asYAML)
		}
	}
}
