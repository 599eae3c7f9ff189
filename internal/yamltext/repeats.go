package yamltext

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
)

// maxWarnings bounds the warnings of one document.
const maxWarnings = 10

// Manifest is Value for a document of Kubernetes objects. The last of two equal
// keys wins, with a warning, unless that would lose a whole object.
func Manifest(name string, node *yaml.Node) (value any, warnings []string, err error) {
	found := &repeats{root: node, warned: map[*yaml.Node]bool{}}
	if value, err = (converter{name: name, dialect: Kubernetes, repeats: found}).document(node); err != nil {
		return nil, nil, err
	}
	if untold := len(found.warned) - maxWarnings; untold > 0 {
		found.warnings = append(found.warnings, fmt.Sprintf("%s:%d: this document repeats %d more keys", name, node.Line, untold))
	}
	return value, found.warnings, nil
}

// repeat is a key that its map has already set.
type repeat struct {
	key     string
	node    *yaml.Node
	earlier int
	differs bool
}

type repeats struct {
	root *yaml.Node
	// warned keeps an alias from repeating its anchor's warning.
	warned   map[*yaml.Node]bool
	warnings []string
}

func (c converter) judgeRepeats(mapping *yaml.Node, repeated []repeat) error {
	if len(repeated) == 0 {
		return nil
	}
	has := func(key string) bool {
		return slices.ContainsFunc(repeated, func(r repeat) bool { return r.key == key })
	}
	differs := slices.ContainsFunc(repeated, func(r repeat) bool { return r.differs })
	switch {
	case c.repeats == nil:
		return c.repeatedKey(repeated[0], "remove one")
	case differs && mapping == c.repeats.root && has("kind"):
		return c.repeatedKey(repeated[0], "is a --- missing between two objects?")
	case differs && has("kind") && has("metadata"):
		return c.repeatedKey(repeated[0], "is a - missing between two items?")
	}
	for _, one := range repeated {
		if c.repeats.warned[one.node] {
			continue
		}
		if c.repeats.warned[one.node] = true; len(c.repeats.warned) <= maxWarnings {
			c.repeats.warnings = append(c.repeats.warnings, c.repeatedKey(one, "the last is used").Error())
		}
	}
	return nil
}

func (c converter) repeatedKey(one repeat, advice string) error {
	return invalid(c.name, one.node.Line, "the key %.80q is already set on line %d; %s", one.key, one.earlier, advice)
}
