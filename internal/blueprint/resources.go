package blueprint

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/source"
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
