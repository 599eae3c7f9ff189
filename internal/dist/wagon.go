package main

import (
	"encoding/json"
	"fmt"
)

// wagonFormat is the release of the wagon tool whose archives these follow.
const wagonFormat = "1.0.4"

// wagon wraps a wheel in the archive that a manager installs from.
func wagon(pkg pythonPackage, target platform, wheel file) (file, error) {
	name := pkg.stem() + "-" + compatibilityTag(target) + ".wgn"
	metadata, err := json.MarshalIndent(map[string]any{
		"archive_name":             name,
		"created_by_wagon_version": wagonFormat,
		"package_name":             pkg.Name,
		"package_version":          pkg.Version,
		"package_source":           pkg.Name,
		"package_build_tag":        "",
		"supported_platform":       target.wheelTag,
		// Without a minor version the manager uses its worker's own
		// interpreter, the one that is sure to have cloudify-common.
		"supported_python_versions": []string{pythonTag},
		"python_requires":           requiresPython,
		"wheels":                    []string{wheel.name},
		"files":                     []string{},
		// A static executable suits every distribution. Nulls also let the
		// wagons of two architectures past the manager's unique index.
		"build_server_os_properties": map[string]any{
			"distribution":         nil,
			"distribution_release": nil,
			"distribution_version": nil,
		},
	}, "", "  ")
	if err != nil {
		return file{}, fmt.Errorf("describe %s: %w", name, err)
	}
	members := append(under("wheels", wheel), file{name: "package.json", data: append(metadata, '\n')})
	return zipOf(name, under(pkg.Name, members...))
}
