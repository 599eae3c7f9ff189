package operations

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/apimapping"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// document is one object as the user wrote it, with its key in the `kubernetes` property.
type document struct {
	manifest.Document
	key string
}

// documents loads what the node defines, inline or in files. It needs no cluster.
func (r *run) documents(ctx context.Context) ([]document, error) {
	if err := r.refuseInstallingMaster(); err != nil {
		return nil, err
	}
	load := r.inlineDocuments
	switch {
	case r.node.is("SharedCluster"):
		load = r.sharedClusterDocuments
	case r.node.isMicroservice():
		load = r.microserviceDocuments
	case r.node.usesFiles():
		load = r.fileDocuments
	}
	documents, err := load(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.addToDefinitions(documents); err != nil {
		return nil, err
	}
	for _, document := range documents {
		r.redactor.Add(manifest.SecretValues(document.Object)...)
		for _, warning := range document.Warnings {
			r.report.warn(warning)
		}
		if r.node.usesFiles() {
			if err := manifest.Normalize(document.Document); err != nil {
				return nil, err
			}
		}
	}
	return documents, nil
}

func (n *node) usesFiles() bool {
	if n.fromInputs {
		return n.inputs.Get("definition") == nil
	}
	return n.is("FileDefinedResource") || n.is("MultipleFileDefinedResources") || n.isMicroserviceFromFiles()
}

func (r *run) inlineDocuments(context.Context) ([]document, error) {
	var loaded []manifest.Document
	var err error
	switch definition := r.node.value("definition").(type) {
	case string:
		loaded, err = manifest.Decode(state.InlineKey, []byte(definition))
	case *ordered.Map:
		if definition.Len() > 0 {
			loaded, err = manifest.Expand(state.InlineKey, plainMap(definition))
		}
	case nil:
	default:
		err = invalidProperty("definition", "must be a map, or a string of YAML or JSON, not %s", ordered.Describe(definition))
	}
	if err == nil && len(loaded) == 0 {
		err = fault.Permanent(fault.InvalidDefinition, "definition is empty; give at least metadata.name")
	}
	if err != nil {
		return nil, err
	}
	for _, document := range loaded {
		r.node.completeInline(document.Object)
	}
	return keyed(state.InlineKey, loaded, true), nil
}

// keyed gives each document the Python plugin's key: the path, '#' and its index.
func keyed(path string, loaded []manifest.Document, bareIfAlone bool) []document {
	documents := make([]document, len(loaded))
	for i, one := range loaded {
		documents[i] = document{one, path + "#" + strconv.Itoa(one.Index)}
	}
	if bareIfAlone && len(documents) == 1 {
		documents[0].key = path
	}
	return documents
}

// completeInline supplies what the Python plugin's definition types do, and
// takes out the empty defaults that they inject.
func (n *node) completeInline(object map[string]any) {
	if object["kind"] == nil {
		object["kind"] = n.impliedKind()
	}
	if object["apiVersion"] == nil {
		object["apiVersion"] = "v1"
	}
	kind, _ := object["kind"].(string)
	_, builtin := apimapping.Builtin(kind)
	for _, injected := range []string{"spec", "data", "stringData", "rules", "roleRef", "subjects", "imagePullSecrets", "secrets"} {
		// A custom kind may require its spec, even an empty one.
		if field.IsEmpty(object[injected]) && (builtin || injected != "spec") {
			delete(object, injected)
		}
	}
	if kind == "ServiceAccount" && n.is("ServiceAccount") && object[automountField] == nil {
		object[automountField] = false
	}
}

// impliedKind is the last part of the nearest type name that is a built-in kind,
// or else of a type of the user's own. The generic types imply none.
func (n *node) impliedKind() any {
	lastPart := func(typeName string) string { return typeName[strings.LastIndex(typeName, ".")+1:] }
	for _, typeName := range slices.Backward(n.hierarchy) {
		if _, builtin := apimapping.Builtin(lastPart(typeName)); builtin {
			return lastPart(typeName)
		}
	}
	if own := lastPart(n.hierarchy[len(n.hierarchy)-1]); !n.is(own) || own == "PodSecurityPolicy" {
		return own
	}
	return nil
}

// addToDefinitions merges the input definitions_additions as the Python plugin
// does: deep for an inline definition, and by top-level key for the file's
// document that has its kind and name.
func (r *run) addToDefinitions(documents []document) error {
	const input = "definitions_additions"
	additions, err := r.changesInput(input)
	if err != nil || len(additions) == 0 {
		return err
	}
	matched := false
	for _, document := range documents {
		switch {
		case !r.node.usesFiles() && len(documents) == 1:
			field.Overlay(document.Object, additions)
		case document.Object["kind"] == additions["kind"] && nameIn(document.Object) == nameIn(additions):
			replaceTopLevel(document.Object, additions)
		default:
			continue
		}
		matched = true
	}
	if !matched {
		r.report.Warn("%s matches no document, and is ignored; give the kind and metadata.name of one", input)
	}
	return nil
}

func replaceTopLevel(object, additions map[string]any) {
	for key, value := range additions {
		// Naming the document must not cost it its namespace and labels.
		if key == "metadata" {
			field.Overlay(object, map[string]any{key: value})
		} else {
			object[key] = field.Copy(value)
		}
	}
}

// changesInput reads an input that is a map, or one written as JSON, YAML or a Python literal.
func (r *run) changesInput(name string) (map[string]any, error) {
	var changes map[string]any
	switch given := r.node.inputs.Get(name).(type) {
	case nil:
		return nil, nil
	case *ordered.Map:
		changes = plainMap(given)
	case string:
		var err error
		if changes, err = manifest.ParseChanges(given); err != nil {
			return nil, fmt.Errorf("inputs.%s: %w", name, err)
		}
	default:
		return nil, invalidProperty("inputs."+name, "must be a map, or text that holds one, not %s", ordered.Describe(given))
	}
	if kind := changes["kind"]; kind != nil && textAt(changes, "kind") == "" {
		return nil, invalidProperty("inputs."+name+".kind", "must be a string")
	}
	if _, isMap := changes["metadata"].(map[string]any); !isMap && changes["metadata"] != nil {
		return nil, invalidProperty("inputs."+name+".metadata", "must be a map")
	}
	return changes, nil
}

func textAt(object map[string]any, keys ...string) string {
	value, _ := field.Keys(keys...).Get(object)
	text, _ := value.(string)
	return text
}

func nameIn(object map[string]any) string { return textAt(object, "metadata", "name") }
