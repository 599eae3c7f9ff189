package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
)

// modules returns the Python files of the plugin's package. One that builds on
// another gets a copy of each module that it lacks, and imports those instead:
// a manager may install either wheel alone, or beside the Python plugin.
func (p plugin) modules(repository fs.FS) ([]file, error) {
	own, err := p.sources(repository)
	if err != nil || p.buildsOn == "" {
		return own, err
	}
	shared, err := plugin{module: p.buildsOn}.sources(repository)
	if err != nil {
		return nil, err
	}
	for i, source := range own {
		own[i].data = bytes.ReplaceAll(source.data, []byte("from "+p.buildsOn+" import "), []byte("from . import "))
		if bytes.Contains(own[i].data, []byte("from "+p.buildsOn)) || bytes.Contains(own[i].data, []byte("import "+p.buildsOn)) {
			return nil, fmt.Errorf("%s/%s: write each import of %s as \"from %[3]s import MODULE\"", p.module, source.name, p.buildsOn)
		}
	}
	shared = slices.DeleteFunc(shared, func(candidate file) bool {
		return slices.ContainsFunc(own, func(source file) bool { return source.name == candidate.name })
	})
	return append(own, shared...), nil
}
