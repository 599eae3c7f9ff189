package dsltype

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Property is a field of a type. It must not be changed.
type Property struct {
	Name string
	// Type is a primitive, a data type, or "" for any value.
	Type        string
	Description string
	Default     any
	HasDefault  bool
	Required    bool
	// Owner is the type that declared the property last.
	Owner string
	// Meant is Type or, where a redeclaration drops the type, the ancestor's.
	// Cloudify accepts any value there, but the plugin can use only that type.
	Meant string
}

func (r *resolver) properties(owner string, parent *Type, section *Item) []*Property {
	r.problems.Map(section, "properties of "+owner)
	merged := slices.Clone(parent.Properties)
	for name, item := range section.Entries() {
		inherited := parent.Property(name)
		property := r.property(name, item, inherited)
		property.Owner = owner
		if inherited == nil {
			merged = append(merged, property)
		} else {
			merged[slices.Index(merged, inherited)] = property
		}
	}
	return merged
}

// property reads a declaration. It replaces an inherited one whole, except
// that the defaults of one data type are merged.
func (r *resolver) property(name string, item *Item, inherited *Property) *Property {
	r.problems.Map(item, "the declaration of "+name, "type", "default", "description", "required")
	property := &Property{
		Name:        name,
		Type:        r.problems.Text(item, "type"),
		Description: r.problems.Text(item, "description"),
		Required:    r.problems.Bool(item, "required", true),
	}
	property.Default, property.HasDefault = item.Map().Lookup("default")
	var inheritedDefault any
	if property.Type != "" && !isPrimitive(property.Type) {
		if r.resolve(DataTypes, property.Type, item.Get("type")) == nil {
			property.Type, property.Required = "", false
			property.HasDefault = true
			return property
		}
		if property.Default == nil {
			property.Default, property.HasDefault = ordered.NewMap(), true
		}
		if inherited != nil && inherited.Type == property.Type {
			inheritedDefault = inherited.Default
		}
	}
	property.Meant = property.Type
	if property.Type == "" && inherited != nil {
		property.Meant = inherited.Meant
	}
	if property.Default != nil && property.Type != "" {
		c := checker{set: r.set, problems: r.problems, subject: "the default of property", partial: true}
		property.Default = c.value(item.Get("default").With(property.Default), inheritedDefault, property.Type, name)
	}
	return property
}

// ReportUnknown says, after prefix, that the set has no such type. That is a
// refusal, and no fault, if an import that was not read may declare it.
func (s *Set) ReportUnknown(kind Kind, name string, at *Item, prefix string, problems *Problems) {
	ours := strings.HasPrefix(name, "cloudify.kubernetes.") || strings.HasPrefix(name, "cloudify.nodes.kubernetes.") ||
		strings.HasPrefix(name, "cloudify.nodes.helm.") && s.Type(NodeTypes, "cloudify.nodes.helm.Release") != nil
	hint := Suggest(name, slices.Concat(primitives(), s.names[kind]))
	// Plugins' types are often near the built-in ones: cloudify.nodes.File is no misspelt Tier.
	if s.partial && !ours && (hint == "" || strings.HasPrefix(name, "cloudify.nodes.")) {
		problems.Refuse(at, "%sthe type %q is not built in; it needs a Cloudify manager, and the import that declares it", prefix, name)
		return
	}
	problems.Add(at, "%s%s", prefix, s.Unknown(kind, name))
}

// Unknown explains that the set has no such type.
func (s *Set) Unknown(kind Kind, name string) string {
	noun, candidates := "node type", s.names[kind]
	switch kind {
	case DataTypes:
		noun, candidates = "type", slices.Concat(primitives(), candidates)
	case Relationships:
		noun = "relationship type"
	case NodeTypes:
	}
	hint := Suggest(name, candidates)
	if hint == "" && strings.HasPrefix(name, "cloudify.") {
		hint = "; import the plugin or the file that declares it"
	}
	return fmt.Sprintf("unknown %s %q%s", noun, name, hint)
}
