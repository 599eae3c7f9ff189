package main

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"gopkg.in/yaml.v3"

	cfykube "github.com/cfy-kube/cfy-kube"
)

// bridgeDir holds the Python packages.
const bridgeDir = "bridge"

// plugin is what one bundle is made from, beside the executables.
type plugin struct {
	summary string
	// module is the Python package in bridgeDir. The executables go in its bin folder.
	module string
	// buildsOn is another package in bridgeDir, whose modules it imports.
	buildsOn string
	// yaml returns the plugin's types for a DSL version.
	yaml func(dslVersion string) []byte
}

var plugins = []plugin{
	{summary: "The Cloudify Kubernetes plugin, run by cfy-kube", module: "cloudify_kubernetes", yaml: cfykube.PluginYAML},
	{summary: "The Cloudify Helm plugin, run by cfy-kube", module: "cloudify_helm", buildsOn: "cloudify_kubernetes", yaml: cfykube.HelmPluginYAML},
}

// dslVersions are in rising order.
var dslVersions = []string{"1_3", "1_4", "1_5"}

// bundle builds the zip that a manager takes as an upload: one wagon beside the plugin's YAML files.
func bundle(repository fs.FS, p plugin, target platform, executables []file) (file, error) {
	pkg, err := p.declaredPackage()
	if err != nil {
		return file{}, err
	}
	sources, err := p.modules(repository)
	if err != nil {
		return file{}, err
	}
	license, err := fs.ReadFile(repository, "LICENSE")
	if err != nil {
		return file{}, err
	}
	contents := under(p.module, append(sources, under("bin", executables...)...)...)
	whl, err := wheel(pkg, p.summary, target, contents, file{name: "LICENSE", data: license})
	if err != nil {
		return file{}, err
	}
	wgn, err := wagon(pkg, target, whl)
	if err != nil {
		return file{}, err
	}
	name := fmt.Sprintf("%s-%s-%s-%s.zip", pkg.Name, pkg.Version, target.os, target.arch)
	return zipOf(name, append([]file{wgn}, p.yamlFiles()...))
}

// yamlFiles gives each DSL version the file that a manager looks for first.
// plugin.yaml is for tools that know no other name, and so the oldest DSL.
func (p plugin) yamlFiles() []file {
	files := []file{{name: "plugin.yaml", data: p.yaml(dslVersions[0])}}
	for _, version := range dslVersions {
		files = append(files, file{name: "plugin_" + version + ".yaml", data: p.yaml(version)})
	}
	return files
}

// declaredPackage is the package that the YAML names. A manager finds the
// wagon by it, and does not compare the two at upload.
func (p plugin) declaredPackage() (pythonPackage, error) {
	var document struct {
		Plugins map[string]pythonPackage `yaml:"plugins"`
	}
	if err := yaml.Unmarshal(p.yaml(dslVersions[0]), &document); err != nil {
		return pythonPackage{}, fmt.Errorf("plugin YAML of %s: %w", p.module, err)
	}
	declared := slices.Collect(maps.Values(document.Plugins))
	if len(declared) != 1 || declared[0].Name == "" || declared[0].Version == "" {
		return pythonPackage{}, fmt.Errorf("plugin YAML of %s: declare exactly one plugin, with package_name and package_version", p.module)
	}
	return declared[0], nil
}

// sources reads the module's Python files, leaving out caches and whatever else lies beside them.
func (p plugin) sources(repository fs.FS) ([]file, error) {
	dir := path.Join(bridgeDir, p.module)
	if _, err := fs.Stat(repository, path.Join(dir, "__init__.py")); err != nil {
		return nil, fmt.Errorf("find the Python package: %w", err)
	}
	var files []file
	err := fs.WalkDir(repository, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || (path.Ext(name) != ".py" && entry.Name() != "py.typed") {
			return err
		}
		data, err := fs.ReadFile(repository, name)
		files = append(files, file{name: name[len(dir)+1:], data: data})
		return err
	})
	return files, err
}
