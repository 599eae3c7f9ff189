// Package mirror copies cluster objects into the public runtime properties, in
// the layout that blueprints written for the Python plugin read.
package mirror

import (
	"maps"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/redact"
)

// Options tune Object.
type Options struct {
	// OmitSecretData keeps a Secret's key names and masks their values.
	OmitSecretData bool
}

// Object returns a copy of live for the `kubernetes` property. A built-in kind
// is spelled as the Python client spells it; a custom object stays as it is.
func Object(live map[string]any, options Options) map[string]any {
	if live == nil {
		return nil
	}
	apiVersion, _ := live["apiVersion"].(string)
	kind, _ := live["kind"].(string)
	object := maps.Clone(live)
	if metadata, ok := live["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		delete(metadata, "managedFields")
		dropAnnotations(metadata, isLargeCopy)
		object["metadata"] = metadata
	}
	if kind == "CustomResourceDefinition" && strings.HasPrefix(apiVersion, "apiextensions.k8s.io/") {
		dropLargeSchemas(object)
	}
	if apiVersion == "v1" && kind == "Secret" {
		hideSecret(object, options)
	}
	return convertMap(object, shapeOfKind(apiVersion, kind))
}

// hideSecret drops the annotations that hold copies of the values. It replaces
// fields of object and of its metadata, and changes nothing below them.
func hideSecret(object map[string]any, options Options) {
	metadata, _ := object["metadata"].(map[string]any)
	dropAnnotations(metadata, func(key string, _ any) bool {
		return key == lastAppliedByKubectl || key == lastAppliedByKapp || key == "openshift.io/token-secret.value"
	})
	if !options.OmitSecretData {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		if values, ok := object[field].(map[string]any); ok {
			masked := make(map[string]any, len(values))
			for key := range values {
				masked[key] = redact.Mask
			}
			object[field] = masked
		}
	}
}

// Definition returns the `__resource_definitions` entry for a result of Object.
// It holds what the Python plugin needs to find the object again.
func Definition(mirrored map[string]any) map[string]any {
	full, _ := mirrored["metadata"].(map[string]any)
	metadata := map[string]any{}
	for _, key := range []string{"name", "namespace", "uid"} {
		if value, ok := full[key].(string); ok {
			metadata[key] = value
		}
	}
	annotations, _ := full["annotations"].(map[string]any)
	mapping := map[string]any{}
	for key, value := range annotations {
		if strings.HasPrefix(key, "cloudify-crd-") {
			mapping[key] = value
		}
	}
	if len(mapping) > 0 {
		metadata["annotations"] = mapping
	}
	apiVersion, ok := mirrored["apiVersion"]
	if !ok {
		apiVersion = mirrored["api_version"]
	}
	return map[string]any{"kind": mirrored["kind"], "apiVersion": apiVersion, "metadata": metadata}
}
