package main

import (
	"fmt"
	"io/fs"
	"slices"
)

// shipped are the files that go beside the executables. They are named by
// pattern, not by folder, so that no state or .env file in a checkout is released.
var shipped = []string{
	"LICENSE", "README.md", "docs/*.md", "docs/*.png",
	"examples/hello-world/blueprint.yaml", "examples/hello-world/hello.yaml",
	"examples/overrides/blueprint.yaml", "examples/overrides/shop.yaml",
	"examples/kustomize/blueprint.yaml", "examples/kustomize/base/*.yaml", "examples/kustomize/overlays/prod/*.yaml",
}

// userArchive builds what a user downloads: one folder, named as the archive is.
func userArchive(repository fs.FS, version string, target platform, executables []file) (file, error) {
	members := slices.Clone(executables)
	for _, pattern := range shipped {
		names, err := fs.Glob(repository, pattern)
		if err != nil {
			return file{}, err
		}
		if len(names) == 0 {
			return file{}, fmt.Errorf("found no %s: run this from the repository's root", pattern)
		}
		for _, name := range names {
			data, err := fs.ReadFile(repository, name)
			if err != nil {
				return file{}, err
			}
			members = append(members, file{name: name, data: data})
		}
	}
	folder := fmt.Sprintf("cfy-kube-%s-%s-%s", version, target.os, target.arch)
	if target.os == "windows" {
		return zipOf(folder+".zip", under(folder, members...))
	}
	return tarOf(folder+".tar.gz", under(folder, members...))
}
