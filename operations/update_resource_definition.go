package operations

import (
	"context"
	"encoding/base64"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const changesInputName = "resource_definition_changes"

// UpdateResourceDefinition merges inputs.resource_definition_changes into one
// object's definition, applies it, and remembers the changes.
func UpdateResourceDefinition(ctx context.Context, call *Call) (Outcome, error) {
	return operation{name: "update_resource_definition", body: (*run).updateResourceDefinition}.perform(ctx, call)
}

func (r *run) updateResourceDefinition(ctx context.Context) error {
	changes, err := r.changesInput(changesInputName)
	if err != nil {
		return err
	}
	if changes == nil {
		return invalidProperty("inputs."+changesInputName, "is required: a map of the fields to change")
	}
	objects, err := r.load(ctx)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		return fault.Permanent(fault.InvalidDefinition, "the node defines no object to change")
	}
	object, err := objectToChange(objects, changes)
	if err != nil {
		return err
	}
	if object, err = r.change(object, changes); err != nil {
		return err
	}
	objects, r.sources.partlyWritten = []wanted{object}, true
	items := r.wantedItems(objects)
	// To change an ignored field by name is to mean it.
	assignments := field.Assignments(items[0].Object, changes)
	items[0].Ignore = slices.DeleteFunc(items[0].Ignore, func(pattern field.Pattern) bool {
		return slices.ContainsFunc(pattern.Paths(items[0].Object), func(ignored field.Path) bool {
			return slices.ContainsFunc(assignments, func(assignment field.Assignment) bool { return assignment.Path.HasPrefix(ignored) })
		})
	})
	steps, err := r.engine.Plan(ctx, items, apply.Converge)
	if err != nil {
		return err
	}
	if step := steps[0]; step.Refusal == nil && (!step.Held || r.node.policy.External) {
		return fault.Permanent(fault.OwnershipConflict,
			"%s is only used by this instance, so it is not changed; set take_ownership, without use_external_resource, to manage it", step.Ref)
	}
	return r.carryOut(ctx, objects, steps)
}

// objectToChange picks the one object that fits the kind, name and namespace that changes give.
func objectToChange(objects []wanted, changes map[string]any) (wanted, error) {
	fits := func(given, actual string) bool { return given == "" || given == actual }
	matches := slices.DeleteFunc(slices.Clone(objects), func(object wanted) bool {
		return !fits(textAt(changes, "kind"), object.ref.Kind) || !fits(nameIn(changes), object.ref.Name) ||
			object.ref.Namespaced && !fits(textAt(changes, "metadata", "namespace"), object.ref.Namespace)
	})
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return wanted{}, invalidProperty("inputs."+changesInputName,
			"names no object of this node, which has for instance %s; kind, metadata.name and metadata.namespace pick the object, and cannot be changed here", objects[0].ref)
	}
	return wanted{}, invalidProperty("inputs."+changesInputName,
		"fits both %s and %s; add the kind and metadata.name of the one to change", matches[0].ref, matches[1].ref)
}

// change returns the object with the changes among its edits.
func (r *run) change(object wanted, changes map[string]any) (wanted, error) {
	if object.ref.Is("", "Secret") {
		r.redactor.Add(manifest.SecretValues(map[string]any{"apiVersion": "v1", "kind": "Secret", "data": changes["data"], "stringData": changes["stringData"]})...)
		if err := encodeStringData(changes); err != nil {
			return object, err
		}
	}
	// Checking the merged whole also strips what an export carries, such as a resourceVersion.
	before := edited(object.Object, object.edits)
	after := object.Document
	after.Source, after.Line, after.Object = "inputs."+changesInputName, 0, field.Copy(before)
	field.Merge(after.Object, changes)
	for _, identity := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		value, _ := field.Keys(identity...).Get(before)
		field.Keys(identity...).Set(after.Object, value)
	}
	if err := manifest.Normalize(after); err != nil {
		return object, err
	}
	for _, assignment := range field.Assignments(before, changes) {
		assignment.Value, _ = assignment.Path.Get(after.Object)
		var err error
		if object.edits, err = withAssignment(object.edits, object.Object, assignment); err != nil {
			return object, err
		}
	}
	return object, nil
}

// encodeStringData moves changes to a Secret's stringData into data, where the definition has them.
func encodeStringData(changes map[string]any) error {
	stringData, isMap := changes["stringData"].(map[string]any)
	if !isMap {
		return nil
	}
	delete(changes, "stringData")
	data := map[string]any{}
	for key, value := range stringData {
		text, isText := value.(string)
		switch {
		case isText:
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
		case value == nil:
			data[key] = nil
		default:
			return invalidProperty("inputs."+changesInputName+".stringData."+key, "must be a string, not %s; put it in quotes", ordered.Describe(value))
		}
	}
	field.Overlay(changes, map[string]any{"data": data})
	return nil
}
