package blueprint

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const (
	versionKey    = "tosca_definitions_version"
	versionPrefix = "cloudify_dsl_"
)

// Load reads a blueprint and its imports. A folder stands for its
// blueprint.yaml. Faults in the files come back together, as dsltype.Problems.
func Load(ctx context.Context, path string) (*Blueprint, error) {
	l, err := read(ctx, path)
	if err == nil {
		err = l.problems.Err()
	}
	if err != nil {
		return nil, err
	}
	l.blueprint.Warnings = l.warnings
	return l.blueprint, nil
}

func read(ctx context.Context, path string) (*loader, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "blueprint.yaml")
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find the blueprint: %w", err)
	}
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the blueprint: %w", err)
	}
	l := &loader{
		blueprint: &Blueprint{Dir: filepath.Dir(absolute), File: filepath.Base(absolute)},
		shownDir:  filepath.Dir(path),
		imported:  map[string]bool{},
		texts:     map[string][]byte{},
		sections:  map[string]*section{},
	}
	l.imported[realPath(absolute)] = true
	if main := l.parse(path, data); main != nil && l.readVersion(main) {
		l.blueprint.Description = l.problems.Text(main, "description")
		l.add(main, origin{})
		l.followImports(ctx)
		// With a file missing, most of what follows would be noise.
		if !l.incomplete {
			l.build(main)
			l.excuseNamespaces()
		}
	}
	return l, ctx.Err()
}

type loader struct {
	blueprint *Blueprint
	// shownDir is the blueprint's folder as the user named it.
	shownDir      string
	imported      map[string]bool
	importedFiles int
	importedSize  int
	pending       []pendingImport
	// incomplete says that a file could not be read; partial, that one was refused.
	incomplete, partial bool
	// namespaces are those of the imports that were refused.
	namespaces []string
	// texts holds the files by the names that problems give them.
	texts    map[string][]byte
	sections map[string]*section
	types    *dsltype.Set
	// expressions are the places where functions may stand.
	expressions []expression
	problems    dsltype.Problems
	warnings    dsltype.Problems
}

// section holds the entries of one top-level key, from all files.
type section struct {
	names []string
	items map[string]*dsltype.Item
}

func (l *loader) section(name string) *section {
	if l.sections[name] == nil {
		l.sections[name] = &section{items: map[string]*dsltype.Item{}}
	}
	return l.sections[name]
}

func (s *section) all(yield func(string, *dsltype.Item) bool) {
	for _, name := range s.names {
		if !yield(name, s.items[name]) {
			return
		}
	}
}

func (l *loader) readVersion(main *dsltype.Item) bool {
	version := main.Map().Text(versionKey)
	if !slices.Contains([]string{versionPrefix + "1_3", versionPrefix + "1_4", versionPrefix + "1_5"}, version) {
		l.problems.Add(main.Get(versionKey), "%s must be cloudify_dsl_1_3, cloudify_dsl_1_4 or cloudify_dsl_1_5", versionKey)
		return false
	}
	l.blueprint.DSLVersion = strings.TrimPrefix(version, versionPrefix)
	return true
}

// add merges a file's sections, and queues its imports.
func (l *loader) add(file *dsltype.Item, at origin) {
	merged := []string{"inputs", "data_types", "node_types", "relationships", "node_templates", "outputs", "capabilities", "plugins", "workflows"}
	refused := []string{"policy_types", "policy_triggers", "upload_resources"}
	// These only describe a deployment to a manager's users.
	descriptive := []string{"description", "metadata", "blueprint_labels", "resource_tags"}
	apart := []string{"groups", "policies", "labels", "deployment_settings"}
	l.problems.Map(file, "the file", slices.Concat(merged, refused, descriptive, apart, []string{versionKey, "imports", "dsl_definitions"})...)
	for _, name := range refused {
		if file.Get(name).Map().Len()+len(file.Get(name).Elements()) > 0 {
			l.problems.Refuse(file.Get(name), "the section %q is not supported without a Cloudify manager", name)
		}
	}
	for _, name := range merged {
		l.problems.Map(file.Get(name), name)
		for key, item := range file.Get(name).Entries() {
			l.declare(name, key, item)
		}
	}
	l.addGroups(file)
	l.addLabels(file)
	for _, item := range l.problems.List(file.Get("imports"), "imports") {
		l.pending = append(l.pending, pendingImport{item: item, from: at})
	}
}

func (l *loader) declare(sectionName, name string, item *dsltype.Item) {
	into := l.section(sectionName)
	switch earlier := into.items[name]; {
	case earlier == nil:
		into.names = append(into.names, name)
	case sectionName == "workflows":
		// As in Cloudify, the first stays.
		return
	case sectionName == "node_templates" && (onlyRelates(earlier) || onlyRelates(item)):
		item = joinTemplates(earlier, item)
	case strings.HasPrefix(name, "cloudify."):
		// As in Cloudify, the import wins, even over the blueprint itself.
		l.warnings.Add(earlier, "this declaration of %s has no effect: the one in %s replaces it", name, item.File())
	default:
		l.problems.Add(earlier, "%q is declared again under %s, at %s:%d", name, sectionName, item.File(), item.Line())
		return
	}
	into.items[name] = item
}

// onlyRelates reports a template that adds relationships to another file's of the same name.
func onlyRelates(template *dsltype.Item) bool {
	_, relates := template.Map().Get("relationships").([]any)
	return relates && template.Map().Len() == 1
}

func joinTemplates(earlier, later *dsltype.Item) *dsltype.Item {
	whole := earlier
	if onlyRelates(earlier) {
		whole = later
	}
	joined, isMap := ordered.Clone(whole.Value).(*ordered.Map)
	first, _ := earlier.Map().Get("relationships").([]any)
	second, _ := later.Map().Get("relationships").([]any)
	if _, isList := joined.Get("relationships").([]any); !isMap || !isList && joined.Get("relationships") != nil {
		return whole
	}
	joined.Set("relationships", slices.Concat(first, second))
	return whole.With(joined)
}

func (l *loader) build(main *dsltype.Item) {
	var declarations []dsltype.Declaration
	for _, kind := range dsltype.Kinds() {
		for name, item := range l.section(string(kind)).all {
			declarations = append(declarations, dsltype.Declaration{Kind: kind, Name: name, Item: item})
		}
	}
	newSet := dsltype.NewSet
	if l.partial {
		newSet = dsltype.NewPartialSet
	}
	l.types = newSet(declarations, &l.problems)
	if len(l.section("node_templates").names) == 0 && len(l.namespaces) == 0 {
		l.problems.Add(main.Get("node_templates"), "the blueprint has no node_templates")
	}
	l.readInputs()
	l.readNodes()
	l.refuseManagerTypes()
	l.blueprint.Outputs = l.readOutputs("outputs")
	l.blueprint.Capabilities = l.readOutputs("capabilities")
	l.checkWorkflows()
	l.checkFunctions()
	l.checkDefaults()
}

func (l *loader) readOutputs(sectionName string) []Output {
	var outputs []Output
	for name, item := range l.section(sectionName).all {
		what := fmt.Sprintf("%q under %s", name, sectionName)
		value, hasValue := item.Map().Lookup("value")
		if l.problems.Map(item, what, "value", "description") && !hasValue {
			l.problems.Add(item, "%s has no value", what)
		}
		l.expressions = append(l.expressions, expression{item: item.Get("value")})
		outputs = append(outputs, Output{Name: name, Value: value, Description: l.problems.Text(item, "description")})
	}
	return outputs
}

func (l *loader) checkWorkflows() {
	for name, item := range l.section("workflows").all {
		switch {
		case item.File() == embeddedPlugin, item.File() == embeddedHelm:
		case name == "install" || name == "uninstall" || name == "update" || name == "heal":
			l.problems.Refuse(item, "a blueprint's own %s workflow needs a Cloudify manager", name)
		default:
			l.warnings.Add(item, "the workflow %q runs only on a Cloudify manager", name)
		}
	}
}
