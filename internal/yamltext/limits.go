package yamltext

import (
	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const (
	// MaxDepth is how deep maps and lists may nest, with aliases followed.
	MaxDepth = 256
	// MaxAliasGrowth is how many bytes aliases may add to one text. Every key
	// and value counts as its length plus nodeCost.
	MaxAliasGrowth = 32 << 20

	nodeCost = 32
)

// meter checks the limits without expanding anything, so that a refusal is quick.
type meter struct {
	name     string
	growth   int
	anchored map[*yaml.Node]extent
	// partial is set for a part of a document, whose anchors may lie outside it.
	partial bool
}

// extent is the expanded size of a node. The zero value marks a node that is
// still being measured.
type extent struct{ bytes, depth int }

func (m *meter) document(node *yaml.Node) error {
	m.anchored = map[*yaml.Node]extent{}
	_, err := m.measure(node, 0)
	return err
}

func (m *meter) measure(node *yaml.Node, above int) (extent, error) {
	if node.Kind == yaml.AliasNode {
		return m.alias(node, above)
	}
	if node.Anchor != "" {
		m.anchored[node] = extent{}
	}
	total := extent{bytes: nodeCost + len(node.Value)}
	if node.Kind != yaml.ScalarNode {
		if above >= MaxDepth {
			return total, tooDeep(m.name, node.Line)
		}
		total.depth = 1
	}
	for _, child := range node.Content {
		size, err := m.measure(child, above+1)
		if err != nil {
			return total, err
		}
		total = extent{bytes: total.bytes + size.bytes, depth: max(total.depth, size.depth+1)}
	}
	if node.Anchor != "" {
		m.anchored[node] = total
	}
	return total, nil
}

func (m *meter) alias(node *yaml.Node, above int) (extent, error) {
	size, known := m.anchored[node.Alias]
	switch {
	case !known && m.partial:
		return m.measure(node.Alias, above)
	case !known:
		return size, invalid(m.name, node.Line, "an alias refers to an anchor in another document; anchors end at ---")
	case size == extent{}:
		return size, invalid(m.name, node.Line, "an alias refers to a value that contains it")
	case above+size.depth > MaxDepth:
		return size, tooDeep(m.name, node.Line)
	}
	if m.growth += size.bytes; m.growth > MaxAliasGrowth {
		return size, classified(fault.LimitExceeded, m.name, node.Line, "aliases expand the text by more than the limit of %d MiB", MaxAliasGrowth>>20)
	}
	return size, nil
}

func tooDeep(name string, line int) error {
	return classified(fault.LimitExceeded, name, line, "maps and lists nest deeper than the limit of %d levels", MaxDepth)
}
