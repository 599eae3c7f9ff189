package operations

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/override"
	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/source"
)

// fileSource is the property `file`, or one entry of `files`.
type fileSource struct {
	origin    source.Source
	variables *ordered.Map
	engine    string
	strict    bool
	overrides override.List
}

// fileSources also reports whether they came as a list.
func (n *node) fileSources() (sources []fileSource, listed bool, err error) {
	if n.isMicroservice() {
		return n.microserviceSources()
	}
	listed = n.inputs.Get("files") != nil || n.inputs.Get("file") == nil && n.is("MultipleFileDefinedResources")
	if !listed {
		source, err := readFileSource("file", n.value("file"))
		return []fileSource{source}, false, err
	}
	entries, _ := n.value("files").([]any)
	if len(entries) == 0 && (entries == nil || !n.flag("allow_empty")) {
		return nil, true, invalidProperty("files", "must be a list of at least one entry, each with a resource_path")
	}
	for i, entry := range entries {
		source, err := readFileSource(fmt.Sprintf("files[%d]", i), entry)
		if err != nil {
			return nil, true, err
		}
		sources = append(sources, source)
	}
	return sources, true, nil
}

// readFileSource checks the entry itself, since plugin.yaml can type neither a list's entries nor inputs.
func readFileSource(property string, value any) (fileSource, error) {
	entry, _ := value.(*ordered.Map)
	if path, isPath := value.(string); isPath {
		entry = ordered.NewMap()
		entry.Set("resource_path", path)
	}
	origin, originErr := source.New(entry.Text("resource_path"), entry)
	settings := source.Settings()
	source := fileSource{
		origin:    origin,
		variables: entry.Child("template_variables"),
		engine:    entry.Text("template_engine"),
		strict:    entry.Get("strict_variables") == true,
	}
	kinds := map[string]string{
		"resource_path": "a string", "target_path": "a string", "template_variables": "a map",
		"template_engine": "a string", "strict_variables": "a boolean", "overrides": "a list",
	}
	for _, key := range settings {
		kinds[key] = "a string"
	}
	kinds["headers"] = "a map"
	for key, given := range entry.All() {
		want, known := kinds[key]
		if !known {
			return source, invalidProperty(property, "has no key %q%s", key, dsltype.Suggest(key, slices.Sorted(maps.Keys(kinds))))
		}
		if given != nil && given != "" && ordered.Describe(given) != want {
			return source, invalidProperty(property+"."+key, "must be %s, not %s", want, ordered.Describe(given))
		}
	}
	if entry.Text("resource_path") == "" {
		return source, invalidProperty(property+".resource_path", "is required: the file's path in the blueprint")
	}
	if originErr != nil {
		return source, fmt.Errorf("%s.%w", property, originErr)
	}
	if _, taken := source.variables.Lookup("ctx"); taken {
		return source, invalidProperty(property+".template_variables", "may not define ctx, which holds the operation's context; rename it")
	}
	var err error
	source.overrides, err = override.Parse(property+".overrides", entry.Get("overrides"))
	return source, err
}

func (r *run) fileDocuments(ctx context.Context) ([]document, error) {
	r.redactor.Add(source.Credentials([]any{r.node.value("file"), r.node.value("files")})...)
	sources, listed, err := r.node.fileSources()
	if err != nil {
		return nil, err
	}
	if err := r.prepareSources(ctx, sources); err != nil {
		return nil, err
	}
	templateContext, err := r.templateContext()
	if err != nil {
		return nil, err
	}
	var documents []document
	uses := map[string]int{}
	for _, source := range sources {
		loaded, err := r.loadFile(ctx, source, templateContext)
		if err != nil {
			return nil, err
		}
		// A source that was not read has nothing for its overrides to match, and must not hide the other entries.
		if len(loaded) == 0 && r.sources.need == sourcesSpared {
			continue
		}
		if err := source.overrides.Apply(ctx, loaded, r.redactor.Add); err != nil {
			return nil, err
		}
		documents = append(documents, keyedByFile(source.origin.String(), loaded, listed, uses)...)
		if len(documents) > manifest.MaxObjects {
			return nil, fault.Permanent(fault.LimitExceeded, "files holds more than the limit of %d objects; split the node", manifest.MaxObjects)
		}
	}
	if len(documents) == 0 && !r.node.flag("allow_empty") {
		return nil, fault.Permanent(fault.InvalidDefinition, "%s holds no object once it is rendered; check its conditions and template_variables, or set allow_empty", sources[0].origin)
	}
	return documents, nil
}

// keyedByFile treats the files of a folder as entries of a list. uses counts each file's objects so far.
func keyedByFile(entry string, loaded []manifest.Document, listed bool, uses map[string]int) []document {
	var documents []document
	for len(loaded) > 0 {
		name, count := loaded[0].Source, 0
		// One template may be listed twice, with other variables; each object needs its own key.
		earlier := uses[name]
		for ; count < len(loaded) && loaded[count].Source == name; count++ {
			loaded[count].Index += earlier
		}
		inFolder := path.Clean(name) != path.Clean(entry)
		documents = append(documents, keyed(name, loaded[:count], (listed || inFolder) && earlier == 0)...)
		uses[name], loaded = earlier+count, loaded[count:]
	}
	return documents
}

// templateContext is a template's `ctx`: Cloudify's context, as data.
func (r *run) templateContext() (*ordered.Map, error) {
	foreign, err := r.state.Foreign()
	if err != nil {
		return nil, err
	}
	runtimeProperties, err := ordered.DecodeMap(foreign)
	if err != nil {
		return nil, fault.Permanent(fault.InvalidParams, "instance.runtime_properties: %w", err)
	}
	hierarchy := make([]any, len(r.node.hierarchy))
	for i, name := range r.node.hierarchy {
		hierarchy[i] = name
	}
	node := r.params.Node
	templateContext, _ := ordered.FromPlain(map[string]any{
		"deployment":  map[string]any{"id": r.params.DeploymentID},
		"node":        map[string]any{"id": node.ID, "name": node.ID, "type": node.Type, "type_hierarchy": hierarchy, "properties": r.node.properties},
		"instance":    map[string]any{"id": r.params.Instance.ID, "runtime_properties": runtimeProperties},
		"tenant_name": r.params.Tenant,
	}).(*ordered.Map)
	return templateContext, nil
}

func (r *run) readBlueprintFile(ctx context.Context, path string) ([]byte, error) {
	return r.blueprintFiles().Read(ctx, path)
}

func (c *Call) blueprintFiles() resource.Files {
	switch host := c.params.Host; {
	case host.GetResource && host.ListResources:
		return resource.Hosted{Content: c.host.GetResource, Names: c.host.ListResources}
	case host.GetResource:
		return resource.Hosted{Content: c.host.GetResource}
	case c.params.BlueprintDir == "":
		return resource.Hosted{Content: func(_ context.Context, path string) ([]byte, error) {
			return nil, fault.Permanent(fault.FileNotFound, "%s cannot be read: the host sent no blueprint_dir, and does not serve get_resource", path)
		}}
	}
	return resource.Folder(c.params.BlueprintDir)
}
