package dsltype

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const fileResource = "cloudify.kubernetes.types.FileResource"

// Complete returns a copy of a node's evaluated properties with the defaults
// of the most derived known type of its hierarchy, or a fault.InvalidProperty
// that lists everything that does not fit.
//
// Null counts as absent, and a value of a data type that holds nothing is left
// out, as hosts inject those. Nothing is required, since an input may stand in
// for a property. Secrets and untyped inputs arrive as text, so text that
// spells a boolean or a number is read as one.
func (s *Set) Complete(hierarchy []string, properties *ordered.Map) (*ordered.Map, error) {
	for index, name := range slices.Backward(hierarchy) {
		known := s.Type(NodeTypes, name)
		if known == nil {
			continue
		}
		// A blueprint's own type may add properties, even under one of our names.
		foreign := slices.ContainsFunc(hierarchy, func(other string) bool { return !slices.Contains(known.Hierarchy, other) })
		c := completer{set: s, closed: index == len(hierarchy)-1 && !foreign}
		completed := c.fields(properties, known, nil, "")
		if len(c.problems) > 0 {
			return nil, fault.Permanent(fault.InvalidProperty, "%s", strings.Join(c.problems, "\n"))
		}
		return completed, nil
	}
	c := completer{set: s}
	return c.fields(properties, &Type{}, nil, ""), nil
}

type completer struct {
	set *Set
	// closed refuses keys that are not declared.
	closed   bool
	problems []string
}

func (c *completer) report(format string, args ...any) {
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, fmt.Sprintf(format, args...))
	}
}

func (c *completer) fields(given *ordered.Map, of *Type, base *ordered.Map, prefix string) *ordered.Map {
	result := ordered.NewMap()
	for _, property := range of.Properties {
		fallback := base.Get(property.Name)
		if fallback == nil {
			fallback = property.Default
		}
		value := given.Get(property.Name)
		if value == nil {
			value = fallback
		}
		if value != nil {
			value = c.value(value, fallback, property, prefix+property.Name)
		}
		if value != nil {
			result.Set(property.Name, value)
		}
	}
	for key, value := range given.All() {
		switch {
		case value == nil || of.Property(key) != nil:
		case c.closed:
			c.report("property %q is not declared by %s%s", prefix+key, of.Name, Suggest(key, of.propertyNames()))
		default:
			result.Set(key, ordered.Clone(value))
		}
	}
	return result
}

func (c *completer) value(value, fallback any, property *Property, path string) any {
	typeName := property.Meant
	if dataType := c.set.Type(DataTypes, typeName); dataType != nil {
		if given, ok := value.(*ordered.Map); ok {
			base, _ := fallback.(*ordered.Map)
			if completed := c.fields(given, dataType, base, path+"."); completed.Len() > 0 {
				return completed
			}
			return nil
		}
		typeName = "dict"
	}
	// The DSL cannot say "a list of FileResource".
	if path == "files" {
		if files, ok := value.([]any); ok {
			return c.files(files)
		}
		typeName = "list"
	}
	value = convert(typeName, value)
	expected := mismatch(typeName, value)
	if _, isText := value.(string); typeName == "string" && !isText {
		expected = "a string"
	}
	if expected != "" {
		c.report("property %q must be %s, not %s", path, expected, ordered.Describe(value))
	}
	return ordered.Clone(value)
}

// files completes each entry as a FileResource. A bare path is its resource_path.
func (c *completer) files(entries []any) []any {
	completed := make([]any, len(entries))
	for index, entry := range entries {
		if path, ok := entry.(string); ok {
			file := ordered.NewMap()
			file.Set("resource_path", path)
			entry = file
		}
		completed[index] = c.value(entry, nil, &Property{Meant: fileResource}, fmt.Sprintf("files[%d]", index))
	}
	return completed
}

// convert returns value as the given primitive type if that loses nothing, and else unchanged.
func convert(typeName string, value any) any {
	switch typed := value.(type) {
	case string:
		return FromText(typeName, typed)
	case int64, json.Number:
		if typeName == "string" {
			return fmt.Sprint(typed)
		}
	case float64:
		if typeName == "integer" && typed == math.Trunc(typed) && math.Abs(typed) < 1<<53 {
			return int64(typed)
		}
	}
	return value
}

// FromText reads text as a boolean, integer or float. Text that spells no such
// value, and text of any other type, is returned as it is.
func FromText(typeName, text string) any {
	switch word := strings.ToLower(strings.TrimSpace(text)); typeName {
	case "boolean":
		if word == "true" || word == "false" {
			return word == "true"
		}
	case "integer", "float":
		if whole, err := strconv.ParseInt(word, 10, 64); err == nil {
			return whole
		}
		number, err := strconv.ParseFloat(word, 64)
		if typeName == "float" && err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
			return number
		}
	}
	return text
}
