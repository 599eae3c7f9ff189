package apimapping

import "github.com/cfy-kube/cfy-kube/internal/ordered"

// crdVersions reads spec.versions, or else the single spec.version of v1beta1.
func crdVersions(spec map[string]any) []map[string]any {
	versions := children(spec, "versions")
	if len(versions) == 0 && spec["version"] != nil {
		return []map[string]any{{"name": spec["version"], "served": true, "storage": true}}
	}
	return versions
}

// convertCRD moves what v1beta1 said once for all versions into each version.
func convertCRD(spec map[string]any) {
	setDefault(spec, "scope", "Namespaced")
	prunes := take(spec, "preserveUnknownFields") == false
	shared := map[string]any{
		"schema":                   take(spec, "validation"),
		"subresources":             take(spec, "subresources"),
		"additionalPrinterColumns": take(spec, "additionalPrinterColumns"),
	}
	var versions []any
	for _, version := range crdVersions(spec) {
		for field, value := range shared {
			setDefault(version, field, ordered.Plain(ordered.FromPlain(value))) // a deep copy
		}
		for _, column := range children(version, "additionalPrinterColumns") {
			rename(column, "JSONPath", "jsonPath")
		}
		root := ensure(ensure(version, "schema"), "openAPIV3Schema")
		setDefault(root, "type", "object")
		if !prunes {
			keepUnknownFields(root, true)
		}
		versions = append(versions, version)
	}
	if len(versions) > 0 {
		spec["versions"] = versions
	}
	delete(spec, "version")
	if conversion := child(spec, "conversion"); conversion["strategy"] == "Webhook" {
		move(conversion, "webhookClientConfig", "webhook", "clientConfig")
		move(conversion, "conversionReviewVersions", "webhook", "conversionReviewVersions")
		setDefault(child(conversion, "webhook"), "conversionReviewVersions", []any{"v1beta1"})
	}
}

// keepUnknownFields turns pruning off at every level, since v1 starts it anew
// under each declared property. That also lets a property go without a type.
func keepUnknownFields(schema map[string]any, isResource bool) {
	if schema == nil || schema["x-kubernetes-int-or-string"] == true {
		return
	}
	switch schema["type"] {
	case nil, "object":
		schema["x-kubernetes-preserve-unknown-fields"] = true
	case "array":
		ensure(schema, "items")
	}
	properties := child(schema, "properties")
	for name := range properties {
		switch property := child(properties, name); {
		case !isResource:
			keepUnknownFields(property, property["x-kubernetes-embedded-resource"] == true)
		case name == "metadata":
			setDefault(property, "type", "object")
		case name == "apiVersion", name == "kind":
			setDefault(property, "type", "string")
		default:
			keepUnknownFields(property, property["x-kubernetes-embedded-resource"] == true)
		}
	}
	keepUnknownFields(child(schema, "items"), false)
	keepUnknownFields(child(schema, "additionalProperties"), false)
}
