package blueprint

import (
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

func (l *loader) readInputs() {
	for name, item := range l.section("inputs").all {
		l.problems.Map(item, fmt.Sprintf("input %q", name),
			"type", "item_type", "default", "description", "required", "constraints", "display_label", "display", "hidden")
		input := Input{
			Name:        name,
			Type:        l.readInputType(item, "type"),
			ItemType:    l.readInputType(item, "item_type"),
			Description: l.problems.Text(item, "description"),
			Required:    l.problems.Bool(item, "required", true),
			Constraints: l.readConstraints(item.Get("constraints")),
		}
		// As in Cloudify, a null default is none, and a data type may supply one.
		input.Default = item.Map().Get("default")
		if input.Default != nil {
			input.Default = l.types.CheckDefault(input.Type, item.Get("default"), "the default of input", name, &l.problems)
		} else if l.types.Type(dsltype.DataTypes, input.Type) != nil {
			var lacking dsltype.Problems
			fields, _ := l.types.Check(input.Type, item.With(ordered.NewMap()), "input", name, &lacking).(*ordered.Map)
			if len(lacking) == 0 && fields.Len() > 0 {
				input.Default = fields
			}
		}
		input.HasDefault = input.Default != nil
		if input.HasDefault && !holdsFunction(input.Default) {
			for _, broken := range input.brokenConstraints(input.Default, func(argument any) any { return argument }) {
				l.warnings.Add(item.Get("default"), "the default cannot be used: %s", broken)
			}
		}
		l.blueprint.Inputs = append(l.blueprint.Inputs, input)
	}
}

// checkDefaults only warns: as in Cloudify, a default's functions matter only if the input is not given.
func (l *loader) checkDefaults() {
	var faults dsltype.Problems
	e := l.blueprint.rehearse(l.blueprint.unknownInputs())
	for _, input := range l.blueprint.Inputs {
		item := l.section("inputs").items[input.Name].Get("default").With(input.Default)
		e.checkCalls(item, anyNode, fmt.Sprintf("input %q must be given, since its default cannot be used: ", input.Name), &faults)
	}
	for _, fault := range faults {
		l.warnings.AddAt(fault.File, fault.Line, fault.Message)
	}
}

func (b *Blueprint) unknownInputs() *ordered.Map {
	inputs := ordered.NewMap()
	for _, input := range b.Inputs {
		inputs.Set(input.Name, unknown{})
	}
	return inputs
}

func (l *loader) readInputType(input *dsltype.Item, key string) string {
	name := l.problems.Text(input, key)
	if name != "" && !l.types.Knows(name) {
		l.types.ReportUnknown(dsltype.DataTypes, name, input.Get(key), "", &l.problems)
		return ""
	}
	if dsltype.NamesManagerObject(name) {
		l.warnings.Add(input.Get(key), "only a Cloudify manager checks that a value of the type %s names one; here it is plain text", name)
	}
	l.keepDataType(name)
	return name
}

// keepDataType stores a data type's declaration, with all that it needs.
func (l *loader) keepDataType(name string) {
	dataType := l.types.Type(dsltype.DataTypes, name)
	if _, kept := l.blueprint.DataTypes.Lookup(name); kept || dataType == nil {
		return
	}
	if l.blueprint.DataTypes == nil {
		l.blueprint.DataTypes = ordered.NewMap()
	}
	l.blueprint.DataTypes.Set(name, dataType.Declaration.Value)
	for _, ancestor := range dataType.Hierarchy {
		l.keepDataType(ancestor)
	}
	for _, property := range dataType.Properties {
		l.keepDataType(property.Type)
	}
}

// check returns a value of the input with its data type's defaults filled in.
func (i Input) check(types *dsltype.Set, value *dsltype.Item, problems *dsltype.Problems) any {
	for index, element := range value.Elements() {
		types.Check(i.ItemType, element, "input", fmt.Sprintf("%s[%d]", i.Name, index), problems)
	}
	return types.Check(i.Type, value, "input", i.Name, problems)
}

func (b *Blueprint) inputNames() []string {
	names := make([]string, len(b.Inputs))
	for index, input := range b.Inputs {
		names[index] = input.Name
	}
	return names
}

// ResolveInputs checks the given inputs and adds the defaults. Functions in
// them stay unevaluated, so the result holds no secret and may be stored. Its
// error is a dsltype.Problems that names everything unknown, missing or wrong.
func (b *Blueprint) ResolveInputs(given *ordered.Map) (*ordered.Map, error) {
	var problems dsltype.Problems
	nowhere, names := &dsltype.Item{}, b.inputNames()
	for _, name := range given.Keys() {
		if !slices.Contains(names, name) {
			problems.Add(nowhere, "the blueprint has no input %q%s", name, dsltype.Suggest(name, names))
		}
	}
	var declarations []dsltype.Declaration
	for name, item := range nowhere.With(b.DataTypes).Entries() {
		declarations = append(declarations, dsltype.Declaration{Kind: dsltype.DataTypes, Name: name, Item: item})
	}
	types := dsltype.NewSet(declarations, &problems)
	resolved := ordered.NewMap()
	for _, input := range b.Inputs {
		value := given.Get(input.Name)
		if value == nil {
			value = input.Default
		}
		if value != nil {
			value = input.check(types, nowhere.With(value), &problems)
		} else if input.Required {
			problems.Add(nowhere, "input %q is required, and has no value", input.Name)
			value = unknown{}
		}
		resolved.Set(input.Name, ordered.Clone(value))
	}
	b.checkWithInputs(resolved, &problems)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return resolved, nil
}

// InputFromText turns command-line text into the named input's declared type.
// Text stays text for a string or untyped input, so that 1.10 is not 1.1, and
// for an unknown one, which ResolveInputs reports.
func (b *Blueprint) InputFromText(name, text string) (any, error) {
	index := slices.Index(b.inputNames(), name)
	if index < 0 {
		return text, nil
	}
	typeName := b.Inputs[index].Type
	_, isDataType := b.DataTypes.Lookup(typeName)
	switch {
	case typeName == "integer" || typeName == "float":
		return dsltype.FromText(typeName, text), nil
	case typeName == "boolean" || typeName == "list" || typeName == "dict" || isDataType:
		value, err := yamltext.Parse("input "+name, []byte(text), yamltext.Cloudify)
		if value == nil && err == nil {
			// Null would silently select the default.
			return text, nil
		}
		return value, err
	}
	return text, nil
}
