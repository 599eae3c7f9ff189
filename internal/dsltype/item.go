package dsltype

import (
	"iter"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// Item is a value that knows where in which file it was written.
// An Item made by hand has no place.
type Item struct {
	Value any

	file   string
	root   *yaml.Node
	parent *Item
	key    string
}

// Read parses a file of one YAML document as Cloudify reads it.
func Read(name string, data []byte) (*Item, error) {
	documents, err := yamltext.Documents(name, data)
	if err != nil {
		return nil, err
	}
	item := &Item{file: name}
	for _, document := range documents {
		value, err := yamltext.Value(name, document, yamltext.Cloudify)
		if err != nil {
			return nil, err
		}
		if value == nil {
			continue
		}
		if item.Value != nil {
			return nil, &yamltext.Error{File: name, Line: document.Line, Message: "a blueprint file holds one YAML document, and a second starts here"}
		}
		item.Value, item.root = value, document
	}
	return item, nil
}

// Map returns the value if it is a map, else nil.
func (i *Item) Map() *ordered.Map {
	entries, _ := i.Value.(*ordered.Map)
	return entries
}

// Get returns the entry under key. An absent one is null, at the map's place.
func (i *Item) Get(key string) *Item {
	return i.child(key, i.Map().Get(key))
}

// With returns another value at the same place.
func (i *Item) With(value any) *Item {
	other := *i
	other.Value = value
	return &other
}

func (i *Item) child(key string, value any) *Item {
	return &Item{Value: value, file: i.file, parent: i, key: key}
}

// Entries yields a map's entries in order, and nothing for any other value.
func (i *Item) Entries() iter.Seq2[string, *Item] {
	return func(yield func(string, *Item) bool) {
		for key, value := range i.Map().All() {
			if !yield(key, i.child(key, value)) {
				return
			}
		}
	}
}

// Elements returns a list's elements, and nothing for any other value.
func (i *Item) Elements() []*Item {
	list, _ := i.Value.([]any)
	items := make([]*Item, len(list))
	for index, value := range list {
		items[index] = i.child(strconv.Itoa(index), value)
	}
	return items
}

// File returns the name of the item's file.
func (i *Item) File() string { return i.file }

// Line returns the line of the item, or of the nearest thing around it that
// was written down. It searches, so that only problems pay for their places.
func (i *Item) Line() int {
	_, line := i.locate()
	return line
}

func (i *Item) locate() (*yaml.Node, int) {
	if i.parent == nil {
		if i.root == nil {
			return nil, 0
		}
		return i.root, i.root.Line
	}
	around, line := i.parent.locate()
	if node, found := findChild(around, i.key); node != nil {
		return node, found
	}
	return nil, line
}

// findChild needs no guard against alias cycles: Read has refused them.
func findChild(node *yaml.Node, key string) (*yaml.Node, int) {
	switch {
	case node == nil:
	case node.Kind == yaml.AliasNode:
		return findChild(node.Alias, key)
	case node.Kind == yaml.DocumentNode && len(node.Content) == 1:
		return findChild(node.Content[0], key)
	case node.Kind == yaml.SequenceNode:
		if index, err := strconv.Atoi(key); err == nil && index >= 0 && index < len(node.Content) {
			return node.Content[index], node.Content[index].Line
		}
	case node.Kind == yaml.MappingNode:
		return findEntry(node, key)
	}
	return nil, 0
}

func findEntry(mapping *yaml.Node, key string) (*yaml.Node, int) {
	var merged []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == "<<" && pair[1].Kind == yaml.SequenceNode {
			merged = append(merged, pair[1].Content...)
		} else if pair[0].Value == "<<" {
			merged = append(merged, pair[1])
		}
	}
	// Backwards, since the last of two equal keys wins.
	for index := len(mapping.Content) - 2; index >= 0; index -= 2 {
		if name := mapping.Content[index]; name.Value == key {
			return mapping.Content[index+1], name.Line
		}
	}
	for _, source := range merged {
		if node, line := findChild(source, key); node != nil {
			return node, line
		}
	}
	return nil, 0
}
