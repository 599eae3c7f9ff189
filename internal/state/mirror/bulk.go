package mirror

import (
	"encoding/json"
	"maps"
	"slices"
)

// maxBulk is the size past which a CRD's schema, or a tool's copy of an object,
// is left out. Either can take a megabyte, which every operation would carry.
const maxBulk = 16 << 10

// The annotations in which other tools keep the whole object as they last applied it.
const (
	lastAppliedByKubectl = "kubectl.kubernetes.io/last-applied-configuration"
	lastAppliedByKapp    = "kapp.k14s.io/original"
)

// dropAnnotations replaces a field of metadata, and changes nothing below it.
func dropAnnotations(metadata map[string]any, unwanted func(key string, value any) bool) {
	if annotations, ok := metadata["annotations"].(map[string]any); ok {
		annotations = maps.Clone(annotations)
		maps.DeleteFunc(annotations, unwanted)
		if metadata["annotations"] = annotations; len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	}
}

func isLargeCopy(annotation string, value any) bool {
	text, _ := value.(string)
	return len(text) > maxBulk && (annotation == lastAppliedByKubectl || annotation == lastAppliedByKapp)
}

// dropLargeSchemas replaces a field of crd, and changes nothing below it.
func dropLargeSchemas(crd map[string]any) {
	spec, ok := crd["spec"].(map[string]any)
	if !ok {
		return
	}
	spec = withoutLarge(spec, "validation") // the one schema of a v1beta1 CRD
	if versions, ok := spec["versions"].([]any); ok {
		versions = slices.Clone(versions)
		for i, version := range versions {
			if version, ok := version.(map[string]any); ok {
				versions[i] = withoutLarge(version, "schema")
			}
		}
		spec["versions"] = versions
	}
	crd["spec"] = spec
}

func withoutLarge(owner map[string]any, field string) map[string]any {
	owner = maps.Clone(owner)
	if encoded, _ := json.Marshal(owner[field]); len(encoded) > maxBulk { // It came from JSON.
		delete(owner, field)
	}
	return owner
}
