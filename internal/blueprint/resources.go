package blueprint

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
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

// resources returns the node's files whose paths the inputs settle.
func (b *Blueprint) resources(node *Node, template *dsltype.Item, inputs *ordered.Map) []resource {
	var found []resource
	for _, written := range node.fileEntries(template) {
		value, err := b.rehearse(inputs).evaluate(written.Value, node.ID)
		if err != nil || node.Instances == 0 {
			continue
		}
		entries := written.With(value).Elements()
		if len(entries) == 0 {
			entries = append(entries, written.With(value))
		}
		for _, entry := range entries {
			at := entry
			if entry.Map() != nil {
				at = entry.Get("resource_path")
			}
			if path, _ := at.Value.(string); path != "" {
				found = append(found, resource{node: node, at: at, path: path, settings: entry.Map()})
			}
		}
	}
	return found
}

// readResource reports a file that cannot be read. One that is absent may be added by a build.
func (b *Blueprint) readResource(file resource, problems *dsltype.Problems) ([]byte, bool) {
	data, err := manifest.ReadFile(b.Dir, file.path)
	if fault.Is(err, fault.FileNotFound) {
		problems.Refuse(file.at, "node %q: %s is not in the blueprint's folder%s", file.node.ID, file.path, suggestFile(b.Dir, file.path))
	} else if err != nil {
		problems.Add(file.at, "node %q: %v", file.node.ID, err)
	}
	return data, err == nil
}

// CheckFiles names the resource files that cannot be read from Dir, now that the inputs are resolved.
func (b *Blueprint) CheckFiles(inputs *ordered.Map) error {
	var problems dsltype.Problems
	for _, node := range b.Nodes {
		for _, file := range b.resources(node, &dsltype.Item{}, inputs) {
			b.readResource(file, &problems)
		}
	}
	return problems.Err()
}

// checkResources looks at what needs no input, since even a default may be overridden.
func (l *loader) checkResources(ctx context.Context) {
	inputs := l.blueprint.unknownInputs()
	for _, node := range l.blueprint.Nodes {
		template := l.section("node_templates").items[node.ID]
		if text, isText := node.Properties.Get("definition").(string); isText && len(node.Operations) > 0 {
			if _, err := manifest.Decode("definition", []byte(text)); err != nil {
				l.problems.Add(template.Get("properties").Get("definition"), "node %q: %v", node.ID, err)
			}
		}
		for _, file := range l.blueprint.resources(node, template, inputs) {
			if data, ok := l.blueprint.readResource(file, &l.problems); ok && ctx.Err() == nil {
				l.checkManifest(ctx, file, data)
			}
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
	for _, operation := range file.node.Operations {
		if operation.Inputs.Get("definitions_additions") != nil {
			return nil
		}
	}
	if allowed := file.node.Properties.Get("allow_empty"); len(documents) == 0 && (allowed == nil || allowed == false) && file.node.is("FileDefinedResource") {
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
