package source

import (
	"path"
	"slices"
	"strings"
)

// IsManifest reports whether a file in a folder is read, by its name.
func IsManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// IsKustomization reports whether a file of this name, with no folder in it, makes its folder a kustomization.
func IsKustomization(name string) bool {
	return name == "kustomization.yaml" || name == "kustomization.yml" || name == "Kustomization"
}
