package kustomize

import (
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// references vets the paths that one kustomization names. Kustomize would hand
// a remote one to the git program or to net/http, so none may reach it.
type references struct {
	*view
	folder string
	// localOnly is for text that cannot be rewritten.
	localOnly bool
	rewritten bool
	err       error
}

func (r *references) refuse(format string, args ...any) {
	r.keep(fault.Permanent(fault.InvalidDefinition, format, args...))
}

func (r *references) keep(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (v *view) parseKustomization(name string, content []byte) (*types.Kustomization, []byte, error) {
	text, err := cleanYAML(name, content)
	if err != nil {
		return nil, nil, err
	}
	var k types.Kustomization
	if err := k.Unmarshal(text); err != nil {
		return nil, nil, fault.Permanent(fault.InvalidDefinition, "%s: %s", shown(name), v.secrets.clean(err.Error()))
	}
	k.FixKustomization()
	return &k, text, nil
}

// vetKustomization returns a kustomization whose every path is in the view.
func (v *view) vetKustomization(name string, content []byte) ([]byte, error) {
	if vetted, found := v.kustomizations[name]; found {
		return vetted, nil
	}
	k, text, err := v.parseKustomization(name, content)
	if err != nil {
		return nil, err
	}
	r := &references{view: v, folder: path.Dir(name)}
	if r.visit(k); r.err != nil {
		return nil, fmt.Errorf("%s: %w", shown(name), r.err)
	}
	if r.rewritten {
		if text, err = json.Marshal(k); err != nil {
			return nil, err
		}
	}
	v.kustomizations[name] = text
	return text, nil
}

//nolint:staticcheck // Users' kustomizations still have the deprecated fields.
func (r *references) visit(k *types.Kustomization) {
	if len(k.HelmCharts)+len(k.HelmChartInflationGenerator) > 0 {
		r.refuse("helmCharts needs the helm program, which is never started; use a cloudify.nodes.helm.Release node")
	}
	r.all(k.Resources, 0)
	r.all(k.Components, 0)
	r.all(k.Crds, asYAML)
	r.all(k.Configurations, asYAML)
	for _, patches := range [][]types.Patch{k.Patches, k.PatchesJson6902} {
		for i := range patches {
			r.one(&patches[i].Path, asYAML)
		}
	}
	for i := range k.PatchesStrategicMerge {
		if patch := (*string)(&k.PatchesStrategicMerge[i]); !isInline(*patch) {
			r.one(patch, asYAML)
		}
	}
	for i := range k.Replacements {
		r.one(&k.Replacements[i].Path, asYAML)
	}
	r.ownSchema = r.ownSchema || len(k.OpenAPI) > 0
	if schema, found := k.OpenAPI["path"]; found {
		r.one(&schema, asBytes)
		k.OpenAPI["path"] = schema
	}
	for i := range k.ConfigMapGenerator {
		r.generator(&k.ConfigMapGenerator[i].KvPairSources, 0)
	}
	for i := range k.SecretGenerator {
		r.generator(&k.SecretGenerator[i].KvPairSources, asSecret)
	}
	for _, entries := range [][]string{k.Generators, k.Transformers, k.Validators} {
		r.plugins(entries)
	}
}

func parseObjects(text []byte) (resmap.ResMap, error) {
	return resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes(text)
}

// isInline tells YAML from a path, where a field takes either.
func isInline(entry string) bool {
	_, err := parseObjects([]byte(entry))
	return err == nil || strings.Contains(entry, "\n") && !isRemote(entry)
}

func (r *references) generator(sources *types.KvPairSources, secret role) {
	for i, literal := range sources.LiteralSources {
		if strings.Index(literal, "=") < 1 {
			r.refuse("literal %d of a generator is not KEY=VALUE", i+1)
		}
	}
	if secret != 0 {
		r.secrets.addPairs(sources.LiteralSources)
	}
	r.all(sources.EnvSources, asEnv|secret)
	for i, entry := range sources.FileSources {
		start := strings.Index(entry, "=") + 1
		name := entry[start:]
		r.one(&name, asBytes|secret)
		sources.FileSources[i] = entry[:start] + name
	}
}

func (r *references) all(entries []string, use role) {
	for i := range entries {
		r.one(&entries[i], use)
	}
}

// one vets a path. With no role, it may name a base as well as a file.
func (r *references) one(entry *string, use role) {
	if *entry == "" || r.err != nil {
		return
	}
	switch {
	case isRemote(*entry) && r.localOnly:
		r.refuse("%s is remote, which a plugin's configuration may not be or name; copy it next to the kustomization", shownRemote(*entry))
		return
	case isRemote(*entry):
		local, err := r.mount(r.folder, *entry, use == 0)
		if r.keep(err); err != nil {
			return
		}
		*entry, r.rewritten = local, true
	case use == 0 && strings.Contains(*entry, "@") && !path.IsAbs(*entry):
		// Kustomize would take app@v1/base for a repository.
		*entry, r.rewritten = "./"+*entry, true
	}
	_, folder := r.locate(r.folder)
	slashed := filepath.ToSlash(*entry)
	if path.IsAbs(slashed) || filepath.IsAbs(*entry) || !filepath.IsLocal(path.Join(folder, slashed)) {
		r.refuse("the path %q leaves the blueprint or repository; give a relative path inside it", *entry)
		return
	}
	r.roles[path.Join(r.folder, slashed)] |= use
}
