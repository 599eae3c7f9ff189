package yamltext

import (
	"reflect"

	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Dialect says how plain scalars and repeated keys are read.
type Dialect int

const (
	// Kubernetes reads scalars as kubectl does. A repeated key is an error,
	// except in Manifest.
	Kubernetes Dialect = iota
	// Cloudify reads scalars as PyYAML does, except that dates stay strings.
	// The last of two equal keys wins.
	Cloudify
)

// Value converts a node to a value of package ordered. Keys become strings,
// and every alias becomes a copy.
func Value(name string, node *yaml.Node, dialect Dialect) (any, error) {
	return converter{name: name, dialect: dialect}.document(node)
}

type converter struct {
	name    string
	dialect Dialect
	// repeats is set only for a manifest.
	repeats *repeats
}

func (c converter) document(node *yaml.Node) (any, error) {
	if node == nil {
		return nil, nil
	}
	limits := meter{name: c.name, partial: true}
	if err := limits.document(node); err != nil {
		return nil, err
	}
	return c.value(node)
}

func (c converter) value(node *yaml.Node) (any, error) {
	node = target(node)
	if node.Kind == yaml.ScalarNode {
		return c.scalar(node)
	}
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!map" && node.Tag != "!!seq" {
		return nil, c.unknownTag(node)
	}
	if node.Kind == yaml.MappingNode {
		return c.mapping(node)
	}
	list := make([]any, len(node.Content))
	for i, child := range node.Content {
		item, err := c.value(child)
		if err != nil {
			return nil, err
		}
		list[i] = item
	}
	return list, nil
}

func (c converter) mapping(node *yaml.Node) (*ordered.Map, error) {
	result := ordered.NewMap()
	// Merging first lets the map's own keys win, wherever they stand.
	for i := 0; i+1 < len(node.Content); i += 2 {
		if isMergeKey(node.Content[i]) {
			if err := c.merge(result, node.Content[i+1]); err != nil {
				return nil, err
			}
		}
	}
	lines := map[string]int{}
	var repeated []repeat
	for i := 0; i+1 < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		if isMergeKey(keyNode) {
			continue
		}
		key, err := c.key(keyNode)
		if err != nil {
			return nil, err
		}
		value, err := c.value(node.Content[i+1])
		if err != nil {
			return nil, err
		}
		if c.dialect == Kubernetes {
			if earlier, seen := lines[key]; seen {
				differs := !reflect.DeepEqual(ordered.Plain(result.Get(key)), ordered.Plain(value))
				repeated = append(repeated, repeat{key: key, node: keyNode, earlier: earlier, differs: differs})
			}
			lines[key] = keyNode.Line
		}
		result.Set(key, value)
	}
	return result, c.judgeRepeats(node, repeated)
}

func (c converter) merge(into *ordered.Map, node *yaml.Node) error {
	value, err := c.value(node)
	if err != nil {
		return err
	}
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	// Earlier maps win.
	for i := len(sources) - 1; i >= 0; i-- {
		source, ok := sources[i].(*ordered.Map)
		if !ok {
			return invalid(c.name, node.Line, "<< needs a map or a list of maps, found %s", ordered.Describe(sources[i]))
		}
		for key, item := range source.All() {
			into.Set(key, item)
		}
	}
	return nil
}

func (c converter) key(node *yaml.Node) (string, error) {
	if target(node).Kind != yaml.ScalarNode {
		return "", invalid(c.name, node.Line, "a key is a map or a list; quote a value that starts with {{")
	}
	value, err := c.scalar(target(node))
	if err != nil {
		return "", err
	}
	if text, ok := value.(string); ok {
		return text, nil
	}
	if value == nil && c.dialect == Kubernetes {
		return "", invalid(c.name, node.Line, "a key is null; quote it")
	}
	encoded, err := ordered.Encode(value)
	return string(encoded), err
}

func isMergeKey(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Tag == "!!merge"
}

func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
