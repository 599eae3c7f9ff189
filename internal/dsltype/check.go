package dsltype

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// maxFields bounds one check, since nested data types multiply their defaults.
const (
	maxFields     = 100_000
	tooManyFields = "data types expand to more than"
)

func isTooManyFields(problem Problem) bool { return strings.Contains(problem.Message, tooManyFields) }

func primitives() []string {
	return append([]string{"string", "integer", "float", "boolean", "list", "dict", "regex", "textarea"}, managerObjects()...)
}

// NamesManagerObject reports a type whose values name something that a manager stores.
func NamesManagerObject(typeName string) bool { return slices.Contains(managerObjects(), typeName) }

func managerObjects() []string {
	return []string{
		"deployment_id", "blueprint_id", "node_id", "node_type", "node_instance",
		"capability_value", "scaling_group", "secret_key", "operation_name",
	}
}

func isPrimitive(name string) bool { return slices.Contains(primitives(), name) }

// Knows reports whether name is a primitive or one of the set's data types.
func (s *Set) Knows(name string) bool { return isPrimitive(name) || s.Type(DataTypes, name) != nil }

// Function splits a call of one of Cloudify's intrinsic functions: a map with
// the function's name as its one key, beside an optional "type".
func Function(value any) (name string, argument any, ok bool) {
	call, _ := value.(*ordered.Map)
	keys := call.Keys()
	switch {
	case len(keys) == 1, len(keys) == 2 && keys[1] == "type":
		name = keys[0]
	case len(keys) == 2 && keys[0] == "type":
		name = keys[1]
	}
	if !IsFunction(name) {
		return "", nil, false
	}
	return name, call.Get(name), true
}

// IsFunction reports the name of an intrinsic function.
func IsFunction(name string) bool { return slices.Contains(functionNames(), name) }

// SuggestFunction is Suggest for a key that starts as a function's name does.
func SuggestFunction(key string) string {
	if IsFunction(key) || !strings.HasPrefix(key, "get_") && !strings.HasPrefix(key, "string_") {
		return ""
	}
	return Suggest(key, functionNames())
}

func functionNames() []string {
	return []string{
		"get_input", "get_secret", "get_property", "get_attribute", "concat", "merge",
		"get_attributes_list", "get_attributes_dict", "get_sys", "get_label", "get_consumers",
		"get_capability", "get_environment_capability", "get_group_capability",
		"string_find", "string_replace", "string_split", "string_lower", "string_upper",
	}
}

// Merge returns a template's properties laid over its type's defaults, checked
// as Cloudify's parser checks them. Messages start with subject.
func (s *Set) Merge(of *Type, properties *Item, subject string, problems *Problems) *ordered.Map {
	c := checker{set: s, problems: problems, subject: subject}
	return c.fields(properties, of, nil, "")
}

// Check returns a value with the defaults of its type filled in, and reports
// where it does not fit.
func (s *Set) Check(typeName string, value *Item, subject, name string, problems *Problems) any {
	c := checker{set: s, problems: problems, subject: subject}
	return c.value(value, nil, typeName, name)
}

// CheckDefault is Check for a default, which may leave out required fields.
func (s *Set) CheckDefault(typeName string, value *Item, subject, name string, problems *Problems) any {
	c := checker{set: s, problems: problems, subject: subject, partial: true}
	return c.value(value, nil, typeName, name)
}

// checker follows Cloudify's parser: a function passes, and so does any value
// where a string is declared.
type checker struct {
	set      *Set
	problems *Problems
	subject  string
	// partial waives required fields, which a default may leave to the template.
	partial bool
	visited int
}

func (c *checker) value(item *Item, base any, typeName, path string) any {
	if _, _, isFunction := Function(item.Value); isFunction || typeName == "" {
		return item.Value
	}
	dataType := c.set.Type(DataTypes, typeName)
	if dataType != nil && item.Map() != nil {
		baseFields, _ := base.(*ordered.Map)
		if _, _, isFunction := Function(base); isFunction {
			baseFields = nil
		}
		return c.fields(item, dataType, baseFields, path+".")
	}
	if dataType != nil {
		typeName = "dict"
	}
	if expected := mismatch(typeName, item.Value); expected != "" {
		c.problems.Add(item, "%s %q must be %s, not %s", c.subject, path, expected, ordered.Describe(item.Value))
	}
	return item.Value
}

func (c *checker) fields(given *Item, of *Type, base *ordered.Map, prefix string) *ordered.Map {
	result := ordered.NewMap()
	// Every other use of such a type would spend the whole budget again.
	if c.visited == 0 && slices.ContainsFunc(*c.problems, isTooManyFields) {
		return result
	}
	if c.visited += len(of.Properties); c.visited > maxFields {
		c.problems.Add(given, "%s: %s %d fields", c.subject, tooManyFields, maxFields)
		return result
	}
	for _, key := range given.Map().Keys() {
		if of.Property(key) == nil && !of.Open {
			c.problems.Add(given.Get(key), "%s %q is not declared by %s%s", c.subject, prefix+key, of.Name, Suggest(key, of.propertyNames()))
		}
	}
	var missing []string
	for _, property := range of.Properties {
		fallback, hasFallback := base.Lookup(property.Name)
		if !hasFallback {
			fallback, hasFallback = property.Default, property.HasDefault
		}
		item, path := given.Get(property.Name), prefix+property.Name
		_, isGiven := given.Map().Lookup(property.Name)
		switch {
		case isGiven:
			result.Set(property.Name, c.value(item, fallback, property.Type, path))
		case hasFallback && fallback == nil:
			result.Set(property.Name, nil)
		case hasFallback:
			result.Set(property.Name, c.value(item.With(fallback), fallback, property.Type, path))
		case property.Required:
			missing = append(missing, path)
		}
	}
	external := result.Get("use_external_resource")
	if _, _, isFunction := Function(external); isFunction {
		c.problems.Add(given.Get("use_external_resource"), "%s %q must be true or false; Cloudify allows no function there", c.subject, prefix+"use_external_resource")
	}
	if !c.partial && external != true {
		for _, path := range missing {
			c.problems.Add(given, "%s %q is required", c.subject, path)
		}
	}
	return result
}

// mismatch names what a primitive type expects, or returns "" if value fits.
func mismatch(typeName string, value any) string {
	var actual string
	switch value.(type) {
	case bool:
		actual = "boolean"
	case int64, json.Number:
		actual = "integer"
	case float64:
		actual = "float"
	case string:
		actual = "regex"
	case []any:
		actual = "list"
	case *ordered.Map:
		actual = "dict"
	}
	if actual == typeName || actual == "integer" && typeName == "float" {
		return ""
	}
	switch typeName {
	case "boolean":
		return "a boolean"
	case "integer":
		return "an integer"
	case "float":
		return "a number"
	case "regex":
		return "a string"
	case "list":
		return "a list"
	case "dict":
		return "a map"
	}
	return ""
}
