package manifest

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Normalize checks a document and makes it fit for server-side apply, in place.
// Doing so twice changes nothing more.
func Normalize(d Document) error {
	if err := checkIdentity(d.Object); err != nil {
		return d.invalid("%w", err)
	}
	stripExport(d.Object)
	if err := normalizeContent(d.Object); err != nil {
		return d.invalid("%s: %w", title(d.Object), err)
	}
	return nil
}

func checkIdentity(object map[string]any) error {
	for _, field := range []string{"apiVersion", "kind"} {
		if object[field] == nil || object[field] == "" {
			return fmt.Errorf("the object has no %s", field)
		}
		if text(object, field) == "" {
			return notString(field, object[field])
		}
	}
	metadata := child(object, "metadata")
	if metadata == nil && object["metadata"] != nil {
		return fmt.Errorf("metadata must be a map, found %s", ordered.Describe(object["metadata"]))
	}
	for _, field := range []string{"name", "generateName", "namespace"} {
		switch value := text(metadata, field); {
		case metadata[field] == nil || metadata[field] == "":
			delete(metadata, field)
		case value == "":
			return notString("metadata."+field, metadata[field])
		case value == "." || value == ".." || strings.ContainsAny(value, "/%") || strings.ContainsFunc(value, unicode.IsControl):
			return fmt.Errorf("metadata.%s %.253q may not be . or .., nor hold /, %% or a control character", field, value)
		}
	}
	if metadata["name"] == nil && metadata["generateName"] == nil {
		if text(object, "kind") == "List" {
			return errors.New("the List has no items")
		}
		return fmt.Errorf("the %s has no metadata.name", title(object))
	}
	return nil
}

// stripExport removes what the server sets, and `kubectl get -o yaml` shows.
func stripExport(object map[string]any) {
	metadata := child(object, "metadata")
	for _, field := range []string{
		"uid", "resourceVersion", "managedFields", "creationTimestamp", "generation", "selfLink",
		"deletionTimestamp", "deletionGracePeriodSeconds",
	} {
		delete(metadata, field)
	}
	if annotations := child(metadata, "annotations"); len(annotations) > 0 {
		delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
		delete(annotations, "deployment.kubernetes.io/revision")
		if len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	}
	// A custom resource's status may be plain data.
	if isBuiltin(object) {
		delete(object, "status")
	}
}

func normalizeContent(object map[string]any) error {
	var err error
	switch kind := text(object, "kind"); {
	case !isBuiltin(object), kind == "ControllerRevision":
		return normalizeField(object, "", "metadata")
	case kind == "CustomResourceDefinition":
		dropSchemaNulls(object["spec"])
		return normalizeField(object, "", "metadata")
	case isCore(object, "Secret"):
		err = normalizeSecret(object)
	case isCore(object, "ConfigMap"):
		if _, err = stringMap(object, "", "data"); err == nil {
			err = normalizeBase64(object, "binaryData", "data")
		}
	case isCore(object, "Service"), isCore(object, "ReplicationController"):
		_, err = stringMap(child(object, "spec"), "spec.", "selector")
	}
	if err != nil {
		return err
	}
	return normalizeValue(object, "")
}

// normalizeValue walks a part of a built-in object. It drops null fields, which
// a plain create ignores but an apply would own or refuse.
func normalizeValue(value any, path string) error {
	switch typed := value.(type) {
	case map[string]any:
		if path != "" {
			path += "."
		}
		for _, field := range sortedKeys(typed) {
			if err := normalizeField(typed, path, field); err != nil {
				return err
			}
		}
	case []any:
		for i, item := range typed {
			if err := normalizeValue(item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func normalizeField(parent map[string]any, prefix, field string) error {
	var err error
	switch value := parent[field]; {
	case value == nil:
		delete(parent, field)
		return nil
	case field == "opaque":
		// A device driver's parameters are free-form.
		return nil
	case field == "metadata":
		err = checkLabels(child(parent, field), prefix+"metadata.")
	case field == "containers", field == "initContainers":
		err = checkEnvironments(value, prefix+field)
	case (field == "matchLabels" || field == "nodeSelector") && child(parent, field) != nil && child(parent, field)["nodeSelectorTerms"] == nil:
		_, err = stringMap(parent, prefix, field)
	}
	if err != nil {
		return err
	}
	return normalizeValue(parent[field], prefix+field)
}

// dropSchemaNulls spares the sample data in a schema, where null is a value.
func dropSchemaNulls(value any) {
	switch typed := value.(type) {
	case map[string]any:
		for field, item := range typed {
			if item == nil {
				delete(typed, field)
			} else if field != "default" && field != "example" && field != "enum" {
				dropSchemaNulls(item)
			}
		}
	case []any:
		for _, item := range typed {
			dropSchemaNulls(item)
		}
	}
}

func checkLabels(metadata map[string]any, prefix string) error {
	for _, field := range []string{"labels", "annotations"} {
		entries, err := stringMap(metadata, prefix, field)
		if err != nil {
			return err
		}
		for _, key := range sortedKeys(entries) {
			var problems []string
			if field == "labels" {
				problems = append(validation.IsQualifiedName(key), validation.IsValidLabelValue(text(entries, key))...)
			} else {
				problems = validation.IsQualifiedName(strings.ToLower(key))
			}
			if len(problems) > 0 {
				return fmt.Errorf("%s%s[%.320q] is not valid: %s", prefix, field, key, problems[0])
			}
		}
	}
	return nil
}

func checkEnvironments(value any, path string) error {
	containers, _ := value.([]any)
	for i, item := range containers {
		container, _ := item.(map[string]any)
		variables, _ := container["env"].([]any)
		seen := map[string]bool{}
		for j, item := range variables {
			variable, _ := item.(map[string]any)
			name := text(variable, "name")
			if name != "" && seen[name] {
				return fmt.Errorf("%s[%d].env sets %.100q twice; keep one (the last is the one that takes effect)", path, i, name)
			}
			seen[name] = true
			if _, isText := variable["value"].(string); !isText && variable["value"] != nil {
				return notString(fmt.Sprintf("%s[%d].env[%d].value", path, i, j), variable["value"])
			}
		}
	}
	return nil
}
