package dsltype

import (
	_ "embed"
	"fmt"
	"sync"

	cfykube "github.com/cfy-kube/cfy-kube"
)

//go:embed builtin.yaml
var builtinYAML string

// BuiltinYAML returns the file that stands in for Cloudify's types.yaml.
func BuiltinYAML() []byte { return []byte(builtinYAML) }

//go:embed more_types.yaml
var moreTypesYAML string

// MoreTypesYAML returns the types of Cloudify's that only blueprints use.
func MoreTypesYAML() []byte { return []byte(moreTypesYAML) }

var (
	plugin     = sync.OnceValues(func() (*Set, error) { return readPlugin("plugin.yaml", cfykube.PluginYAML("")) })
	helmPlugin = sync.OnceValues(func() (*Set, error) { return readPlugin("plugin-helm.yaml", cfykube.HelmPluginYAML("")) })
)

// Plugin returns the types of the embedded plugin.yaml, with the built-in ones.
func Plugin() (*Set, error) { return plugin() }

// HelmPlugin returns the types of the embedded plugin-helm.yaml, with the built-in ones.
func HelmPlugin() (*Set, error) { return helmPlugin() }

func readPlugin(fileName string, text []byte) (*Set, error) {
	builtin, err := Read("types.yaml", BuiltinYAML())
	if err != nil {
		return nil, fmt.Errorf("read the embedded types: %w", err)
	}
	own, err := Read(fileName, text)
	if err != nil {
		return nil, fmt.Errorf("read the embedded types: %w", err)
	}
	var declarations []Declaration
	for _, file := range []*Item{builtin, own} {
		for _, kind := range Kinds() {
			for name, item := range file.Get(string(kind)).Entries() {
				declarations = append(declarations, Declaration{Kind: kind, Name: name, Item: item})
			}
		}
	}
	var problems Problems
	set := NewSet(declarations, &problems)
	if err := problems.Err(); err != nil {
		return nil, fmt.Errorf("resolve the embedded types: %w", err)
	}
	return set, nil
}
