// Package manifest turns files and inline definitions into checked Kubernetes
// objects. It needs no server, and its errors never show a Secret's values.
package manifest

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// Limits of one file or inline definition.
const (
	MaxFileSize    = 32 << 20
	MaxObjects     = 10_000
	MaxDepth       = yamltext.MaxDepth
	MaxAliasGrowth = yamltext.MaxAliasGrowth
)

// Document is one object and where it came from.
type Document struct {
	Object map[string]any
	Source string
	// Index counts the source's objects from 0. Empty documents do not count; a List's items do.
	Index int
	// Line is 0 for an inline definition.
	Line int
	// Warnings tells of repeated keys. A List's are on its first item.
	Warnings []string
}

// Where gives "file:line", or the source alone.
func (d Document) Where() string {
	if d.Line == 0 {
		return d.Source
	}
	return fmt.Sprintf("%s:%d", d.Source, d.Line)
}

func (d Document) invalid(format string, args ...any) error {
	return fault.Permanent(fault.InvalidDefinition, "%s: %w", d.Where(), fmt.Errorf(format, args...))
}

// Decode reads the objects of a YAML or JSON text, with lists expanded.
func Decode(name string, data []byte) ([]Document, error) {
	if len(data) > MaxFileSize {
		return nil, tooLarge(name)
	}
	nodes, err := yamltext.Documents(name, data)
	if err != nil {
		return nil, err
	}
	found := collector{source: name, seen: map[identity]Document{}}
	for _, node := range nodes {
		value, warnings, err := yamltext.Manifest(name, node)
		if err != nil {
			return nil, err
		}
		plain, first := ordered.Plain(value), len(found.documents)
		if items, isArray := plain.([]any); isArray {
			err = found.addItems(items, node, nil)
		} else {
			err = found.add(plain, node)
		}
		if err != nil {
			return nil, err
		}
		if first < len(found.documents) {
			found.documents[first].Warnings = warnings
		}
	}
	return found.documents, nil
}

// Expand is Decode for an inline definition. The documents share memory with it.
func Expand(name string, object map[string]any) ([]Document, error) {
	found := collector{source: name, seen: map[identity]Document{}}
	if err := found.add(object, &yaml.Node{}); err != nil {
		return nil, err
	}
	return found.documents, nil
}

func tooLarge(name string) error {
	return fault.Permanent(fault.LimitExceeded, "%s is larger than the limit of %d MiB; split it", name, MaxFileSize>>20)
}

type identity struct{ group, kind, namespace, name string }

type collector struct {
	source    string
	documents []Document
	seen      map[identity]Document
}

// add takes one value; node only supplies line numbers.
func (c *collector) add(value any, node *yaml.Node) error {
	object, isMap := value.(map[string]any)
	document := Document{Object: object, Source: c.source, Index: len(c.documents), Line: node.Line}
	if !isMap {
		return document.invalid("expected an object with apiVersion, kind and metadata, found %s", ordered.Describe(value))
	}
	if isList(object) {
		items, ok := object["items"].([]any)
		if !ok && object["items"] != nil {
			return document.invalid("items must be a list, found %s", ordered.Describe(object["items"]))
		}
		return c.addItems(items, itemsNode(node), object)
	}
	if len(c.documents) == MaxObjects {
		return fault.Permanent(fault.LimitExceeded, "%s holds more than the limit of %d objects; split it", c.source, MaxObjects)
	}
	metadata := child(object, "metadata")
	id := identity{groupOf(object), text(object, "kind"), text(metadata, "namespace"), text(metadata, "name")}
	if first, repeated := c.seen[id]; repeated && id.name != "" {
		return document.invalid("%s is defined twice, first at %s; merge the two or rename one", title(object), first.Where())
	}
	c.seen[id] = document
	c.documents = append(c.documents, document)
	return nil
}

func (c *collector) addItems(items []any, node *yaml.Node, list map[string]any) error {
	itemKind := strings.TrimSuffix(text(list, "kind"), "List")
	for i, item := range items {
		if item == nil {
			continue
		}
		if object, _ := item.(map[string]any); object != nil && itemKind != "" {
			if object["kind"] == nil {
				object["kind"] = itemKind
			}
			if object["apiVersion"] == nil && object["kind"] == itemKind {
				object["apiVersion"] = list["apiVersion"]
			}
		}
		itemNode := &yaml.Node{Line: node.Line}
		if node.Kind == yaml.SequenceNode && i < len(node.Content) {
			itemNode = node.Content[i]
		}
		if err := c.add(item, itemNode); err != nil {
			return err
		}
	}
	return nil
}

// isList tells a list from a custom kind such as AllowList, which has a name or no items.
func isList(object map[string]any) bool {
	kind, metadata := text(object, "kind"), child(object, "metadata")
	_, hasItems := object["items"]
	if kind == "List" {
		return hasItems
	}
	return strings.HasSuffix(kind, "List") && hasItems && metadata["name"] == nil && metadata["generateName"] == nil
}

func itemsNode(list *yaml.Node) *yaml.Node {
	// Backwards, since the last of two equal keys wins.
	for i := len(list.Content) - 2; i >= 0; i -= 2 {
		if key := list.Content[i]; key.Kind == yaml.ScalarNode && key.Value == "items" {
			return list.Content[i+1]
		}
	}
	return &yaml.Node{Line: list.Line}
}
