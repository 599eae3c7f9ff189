package blueprint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/source"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// resource is a manifest that a node names, as far as it is known.
type resource struct {
	node *Node
	// at is the place of the path, or of the inline text.
	at   *dsltype.Item
	path string
	// settings is the entry of `file` or `files`, and may hold unknowns.
	settings *ordered.Map
	// inFolder marks one of a folder's files, which may be empty.
	inFolder bool
}

func (n *Node) is(shortType string) bool {
	return slices.Contains(n.TypeHierarchy, "cloudify.nodes.kubernetes.resources."+shortType)
}

// fileEntries returns the entries of `file` or `files` that the node's creation reads, unevaluated.
func (n *Node) fileEntries(template *dsltype.Item) []*dsltype.Item {
	var entries []*dsltype.Item
	properties := template.Get("properties").With(n.Properties)
	for _, name := range slices.Sorted(maps.Keys(n.Operations)) {
		dot := strings.LastIndex(name, ".")
		inputs := template.Get("interfaces").Get(name[:max(dot, 0)]).Get(name[dot+1:]).Get("inputs").With(n.Operations[name].Inputs)
		switch {
		case !strings.HasSuffix(n.Operations[name].Task, "_create"), inputs.Get("definition").Value != nil:
		case inputs.Get("files").Value != nil:
			entries = append(entries, inputs.Get("files"))
		case inputs.Get("file").Value != nil:
			entries = append(entries, inputs.Get("file"))
		case n.is("MultipleFileDefinedResources"):
			entries = append(entries, properties.Get("files"))
		case n.is("FileDefinedResource"):
			entries = append(entries, properties.Get("file"))
		}
	}
	return entries
}

// resources returns the node's files whose paths the inputs settle, and reports entries that are wrong.
func (b *Blueprint) resources(node *Node, template *dsltype.Item, inputs *ordered.Map, problems *dsltype.Problems) []resource {
	var found []resource
	for _, written := range slices.Concat(node.fileEntries(template), b.microserviceFiles(node, template, inputs)) {
		value, err := b.rehearse(inputs).evaluate(written.Value, node.ID)
		if err != nil || node.Instances == 0 {
			continue
		}
		entries := written.With(value).Elements()
		_, listed := value.([]any)
		if !listed {
			entries = append(entries, written.With(value))
		}
		for _, entry := range entries {
			at := entry
			if entry.Map() != nil {
				at = entry.Get("resource_path")
				checkOverrides(node, "overrides", entry.Get("overrides"), problems)
				// No data type can describe a list's entries.
				if listed {
					problems.Map(entry, fmt.Sprintf("node %q: an entry of files", node.ID), append(source.Settings(),
						"resource_path", "target_path", "template_variables", "template_engine", "strict_variables", "overrides")...)
				}
			}
			if at.Value == nil || at.Value == "" {
				problems.Add(at, "node %q: resource_path is required: the file's path in the blueprint", node.ID)
			}
			if path, _ := at.Value.(string); path != "" {
				found = append(found, resource{node: node, at: at, path: path, settings: entry.Map()})
			}
		}
	}
	return found
}

// CheckDefinitions is Validate's check of manifests and resource files, now that the inputs are resolved.
func (b *Blueprint) CheckDefinitions(ctx context.Context, inputs *ordered.Map) error {
	l := &loader{blueprint: b, shownDir: b.Dir, texts: map[string][]byte{}}
	for _, node := range b.Nodes {
		l.checkDefinitions(ctx, node, &dsltype.Item{}, inputs)
	}
	return cmp.Or(ctx.Err(), l.problems.Err())
}

// checkResources looks at what needs no input, since even a default may be overridden.
func (l *loader) checkResources(ctx context.Context) {
	inputs := l.blueprint.unknownInputs()
	for _, node := range l.blueprint.Nodes {
		l.checkDefinitions(ctx, node, l.section("node_templates").items[node.ID], inputs)
	}
}

func (l *loader) checkDefinitions(ctx context.Context, node *Node, template *dsltype.Item, inputs *ordered.Map) {
	l.checkInline(node, template, inputs)
	l.checkMaster(node, template, inputs)
	l.checkMicroservice(node, template, inputs)
	for _, file := range l.blueprint.resources(node, template, inputs, &l.problems) {
		l.checkSource(ctx, file)
	}
}

// checkInline leaves the content to the plugin, which alone knows the kind that a node's type implies.
func (l *loader) checkInline(node *Node, template *dsltype.Item, inputs *ordered.Map) {
	creates := false
	for _, operation := range node.Operations {
		if slices.ContainsFunc([]string{"definition", "definitions_additions", "file", "files"}, func(key string) bool { return operation.Inputs.Get(key) != nil }) {
			return
		}
		creates = creates || strings.HasSuffix(operation.Task, "_create")
	}
	written, declared := node.Properties.Lookup("definition")
	if !creates || !declared || node.Instances == 0 || node.is("FileDefinedResource") || node.is("MultipleFileDefinedResources") || node.is("SharedCluster") {
		return
	}
	at := template.Get("properties").Get("definition")
	// A call that fails is reported where it is written.
	value, _ := l.blueprint.rehearse(inputs).evaluate(written, node.ID)
	switch definition := value.(type) {
	case string:
		if _, err := manifest.Decode("definition", []byte(definition)); err != nil {
			l.problems.Add(at, "node %q: %v", node.ID, err)
		}
	case *ordered.Map:
		metadata := definition.Child("metadata")
		named := slices.ContainsFunc([]any{metadata.Get("name"), metadata.Get("generateName")}, func(name any) bool { return name != nil && name != "" })
		if !named && definition.Get("items") == nil && !holdsUnknown(definition.Get("metadata")) {
			l.problems.Add(at, "node %q: the definition has no metadata.name", node.ID)
		}
	}
}

// checkManifest renders a template only if all that it can read is known, and otherwise checks its syntax.
func (l *loader) checkManifest(ctx context.Context, file resource, data []byte) {
	if holdsUnknown(file.settings.Get("template_engine")) {
		return
	}
	engine := file.settings.Text("template_engine")
	isTemplate, err := render.CheckSyntax(ctx, file.path, data, engine)
	if err != nil {
		l.reportInFile(file, data, err)
		return
	}
	open := isTemplate && (holdsUnknown(file.settings) || readsContext(data))
	if open {
		return
	}
	var warnings []string
	options := render.Options{
		Engine: engine,
		Strict: file.settings.Get("strict_variables") == true,
		Warn:   func(message string) { warnings = append(warnings, message) },
		Include: func(path string) ([]byte, error) {
			included, err := manifest.ReadFile(l.blueprint.Dir, path)
			open = open || readsContext(included)
			return included, err
		},
	}
	if isTemplate {
		options.Variables = file.settings.Child("template_variables")
	}
	rendered, err := render.Render(ctx, file.path, data, options)
	if open {
		return
	}
	for _, warning := range warnings {
		l.warnings.Add(file.at, "node %q: %s", file.node.ID, warning)
	}
	if err != nil {
		l.reportInFile(file, data, err)
		return
	}
	for _, err := range manifestFaults(file, rendered) {
		if isTemplate {
			// Its lines are not the file's.
			l.problems.Add(file.at, "node %q: once rendered, %v", file.node.ID, err)
		} else {
			l.reportInFile(file, data, err)
		}
	}
}

func readsContext(template []byte) bool {
	text, _ := yamltext.Text(template)
	return bytes.Contains(text, []byte("ctx"))
}

func manifestFaults(file resource, text []byte) []error {
	documents, err := manifest.Decode(file.path, text)
	if err != nil {
		return []error{err}
	}
	if known, err := rehearseOverrides(file, documents); err != nil {
		return []error{err}
	} else if !known {
		return nil
	}
	for _, operation := range file.node.Operations {
		if operation.Inputs.Get("definitions_additions") != nil {
			return nil
		}
	}
	if allowed := file.node.Properties.Get("allow_empty"); len(documents) == 0 && !file.inFolder && (allowed == nil || allowed == false) && file.node.is("FileDefinedResource") {
		return []error{errors.New(file.path + ": the file holds no object; add one, or set allow_empty")}
	}
	var faults []error
	for _, document := range documents {
		if err := manifest.Normalize(document); err != nil {
			faults = append(faults, err)
		}
	}
	return faults
}

// reportInFile places an error at the line of the resource file that it starts with, if any.
func (l *loader) reportInFile(file resource, data []byte, err error) {
	place, message, _ := strings.Cut(strings.TrimPrefix(err.Error(), file.path), ": ")
	line, notPlaced := strconv.Atoi(strings.TrimPrefix(strings.TrimPrefix(place, ":"), ", line "))
	if notPlaced != nil {
		l.problems.Add(file.at, "node %q: %v", file.node.ID, err)
		return
	}
	name := filepath.Join(l.shownDir, filepath.FromSlash(file.path))
	l.texts[name] = data
	l.problems.AddAt(name, line, message)
}
