// Package dsltype is Cloudify's type system: data types, node types and
// relationships, with inheritance, defaults and checking. The blueprint parser
// and the plugin share it.
package dsltype

import (
	"maps"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Kind is a family of types, spelled as the section that declares them.
type Kind string

// The families of types.
const (
	DataTypes     Kind = "data_types"
	NodeTypes     Kind = "node_types"
	Relationships Kind = "relationships"
)

// Kinds lists the families, each after those that it uses.
func Kinds() []Kind { return []Kind{DataTypes, NodeTypes, Relationships} }

// maxDerivation bounds a chain of types, each of which needs the next.
const maxDerivation = 100

// Type is a declared type, merged with its ancestors. It must not be changed.
type Type struct {
	Name        string
	Description string
	// Hierarchy runs from the root type to this one.
	Hierarchy  []string
	Properties []*Property
	// Operations holds declarations by "interface.operation". A relationship's
	// names start with "source_interfaces." or "target_interfaces.".
	Operations map[string]*Item
	// Declaration is the type as it was written.
	Declaration *Item
	// Open says that an ancestor is unknown, and with it some of the properties.
	Open bool
}

// Property returns the named property, or nil.
func (t *Type) Property(name string) *Property {
	for _, property := range t.Properties {
		if property.Name == name {
			return property
		}
	}
	return nil
}

func (t *Type) propertyNames() []string {
	names := make([]string, len(t.Properties))
	for index, property := range t.Properties {
		names[index] = property.Name
	}
	return names
}

// Declaration is a type before it is resolved.
type Declaration struct {
	Kind Kind
	Name string
	Item *Item
}

type typeKey struct {
	kind Kind
	name string
}

// Set holds resolved types. It is safe for concurrent use.
type Set struct {
	types   map[typeKey]*Type
	names   map[Kind][]string
	partial bool
}

// NewSet resolves declarations, in any order, and reports what is wrong with them.
func NewSet(declarations []Declaration, problems *Problems) *Set {
	return newSet(declarations, false, problems)
}

// NewPartialSet is NewSet for a blueprint with an import that was not read,
// which may declare the types that are unknown.
func NewPartialSet(declarations []Declaration, problems *Problems) *Set {
	return newSet(declarations, true, problems)
}

func newSet(declarations []Declaration, partial bool, problems *Problems) *Set {
	r := resolver{
		set:      &Set{types: make(map[typeKey]*Type, len(declarations)), names: map[Kind][]string{}, partial: partial},
		declared: make(map[typeKey]*Item, len(declarations)),
		open:     map[typeKey]bool{},
		problems: problems,
	}
	for _, declaration := range declarations {
		r.declared[typeKey{declaration.Kind, declaration.Name}] = declaration.Item
		r.set.names[declaration.Kind] = append(r.set.names[declaration.Kind], declaration.Name)
	}
	for _, declaration := range declarations {
		r.resolve(declaration.Kind, declaration.Name, declaration.Item)
	}
	return r.set
}

// Type returns the named type, or nil.
func (s *Set) Type(kind Kind, name string) *Type { return s.types[typeKey{kind, name}] }

// Names returns a family's names as they were declared. The caller must not change them.
func (s *Set) Names(kind Kind) []string { return s.names[kind] }

// Hierarchy returns the ancestry of a node type or relationship, root first
// and ending in the type itself, or nil if the type is unknown.
func (s *Set) Hierarchy(typeName string) []string {
	for _, kind := range []Kind{NodeTypes, Relationships} {
		if found := s.Type(kind, typeName); found != nil {
			return slices.Clone(found.Hierarchy)
		}
	}
	return nil
}

type resolver struct {
	set      *Set
	declared map[typeKey]*Item
	open     map[typeKey]bool
	problems *Problems
}

// resolve returns the type that the item at usedAt names, or nil after a report.
func (r *resolver) resolve(kind Kind, name string, usedAt *Item) *Type {
	key := typeKey{kind, name}
	if done := r.set.types[key]; done != nil {
		return done
	}
	item := r.declared[key]
	switch {
	case item == nil:
		r.set.ReportUnknown(kind, name, usedAt, "", r.problems)
		return nil
	case r.open[key]:
		r.problems.Add(usedAt, "type %q derives from or contains itself", name)
		return nil
	case len(r.open) > maxDerivation:
		r.problems.Add(usedAt, "types are nested more than %d deep", maxDerivation)
		return nil
	}
	r.open[key] = true
	defer delete(r.open, key)
	r.set.types[key] = r.build(kind, name, item)
	return r.set.types[key]
}

func (r *resolver) build(kind Kind, name string, item *Item) *Type {
	switch kind {
	case DataTypes:
		r.problems.Map(item, name, "derived_from", "description", "properties", "version")
		if isPrimitive(name) {
			r.problems.Add(item, "%q is a built-in type, and cannot be declared again", name)
		}
	case NodeTypes:
		r.problems.Map(item, name, "derived_from", "description", "properties", "interfaces")
	case Relationships:
		r.problems.Map(item, name, "derived_from", "description", "properties", "source_interfaces", "target_interfaces")
	}
	parent := &Type{}
	if parentName := r.problems.Text(item, "derived_from"); parentName != "" {
		if parent = r.resolve(kind, parentName, item.Get("derived_from")); parent == nil {
			parent = &Type{Open: true}
		}
	}
	built := &Type{
		Name:        name,
		Description: r.problems.Text(item, "description"),
		Hierarchy:   append(slices.Clip(parent.Hierarchy), name),
		Properties:  parent.Properties,
		Operations:  parent.Operations,
		Declaration: item,
		Open:        parent.Open,
	}
	if item.Map().Get("properties") != nil {
		built.Properties = r.properties(name, parent, item.Get("properties"))
	}
	if own := Operations(item, r.problems); len(own) > 0 {
		built.Operations = make(map[string]*Item, len(own)+len(parent.Operations))
		maps.Copy(built.Operations, parent.Operations)
		maps.Copy(built.Operations, own)
	}
	return built
}

// Operations returns what a type or template declares under its interfaces,
// keyed as Type.Operations is.
func Operations(owner *Item, problems *Problems) map[string]*Item {
	var operations map[string]*Item
	for _, section := range []string{"interfaces", "source_interfaces", "target_interfaces"} {
		if owner.Map().Get(section) == nil {
			continue
		}
		prefix := section + "."
		if section == "interfaces" {
			prefix = ""
		}
		problems.Map(owner.Get(section), section)
		for interfaceName, group := range owner.Get(section).Entries() {
			problems.Map(group, interfaceName)
			for name, operation := range group.Entries() {
				if operations == nil {
					operations = map[string]*Item{}
				}
				if operation.Value == nil {
					operation = operation.With(ordered.NewMap())
				}
				operations[prefix+interfaceName+"."+name] = operation
			}
		}
	}
	return operations
}
