package microservice

import (
	"fmt"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// File is config_path, or one entry of config_files.
type File struct {
	// Property and OverridesProperty are the names for messages.
	Property, OverridesProperty string
	Path, Overrides             any
}

// Entry returns the file as a FileResource, without its overrides. It is no template.
func (f File) Entry() *ordered.Map {
	entry := ordered.NewMap()
	entry.Set("resource_path", f.Path)
	entry.Set("template_engine", "none")
	return entry
}

// Files returns the manifests that the properties name, if any.
func Files(properties *ordered.Map) ([]File, error) {
	if path := properties.Get(ConfigPath); IsSet(path) {
		file := File{ConfigPath, "config_overrides", path, properties.Get("config_overrides")}
		return []File{file}, file.refuseSubstitutions()
	}
	entries, _ := properties.Get(ConfigFiles).([]any)
	var files []File
	for i, item := range entries {
		property := fmt.Sprintf("%s[%d]", ConfigFiles, i)
		entry, _ := item.(*ordered.Map)
		for key := range entry.All() {
			if key != "file" && key != "overrides" {
				return nil, invalid("%s has no key %.100q; it takes file and overrides", property, key)
			}
		}
		if !IsSet(entry.Get("file")) {
			return nil, invalid("%s must be a map with file, the manifest's path", property)
		}
		file := File{property, property + ".overrides", entry.Get("file"), entry.Get("overrides")}
		if err := file.refuseSubstitutions(); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// refuseSubstitutions finds what the first plugin filled in from other nodes
// and from its context, and what would now reach the cluster as it stands.
func (f File) refuseSubstitutions() error {
	entries, isList := f.Overrides.([]any)
	if !isList {
		entries = []any{f.Overrides}
	}
	for i, entry := range entries {
		text, _ := entry.(string)
		for _, opening := range []string{"@{", "%{"} {
			if _, rest, opened := strings.Cut(text, opening); opened && strings.Contains(rest, "}") {
				return invalid("%s[%d] holds %s...}, which is no longer filled in; use get_attribute in a patch. If the text is meant as it stands, write the entry as {patch: TEXT}",
					f.OverridesProperty, i, opening)
			}
		}
	}
	return nil
}
