package operations

import (
	"encoding/json"
	"slices"
	"strings"

	exactjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// standingEdits drops each edit whose field the blueprint has changed since, or
// whose list item it has removed: the later word wins.
func standingEdits(edits []state.Edit, blueprint map[string]any) []state.Edit {
	return slices.DeleteFunc(slices.Clone(edits), func(edit state.Edit) bool {
		base, _ := edit.Path.Get(blueprint)
		_, anchored := edit.Path[:edit.Anchor].Get(blueprint)
		return !anchored || !strings.HasPrefix(digestOf(base), edit.Base)
	})
}

// edited returns the blueprint's object with the edits laid over it.
func edited(blueprint map[string]any, edits []state.Edit) map[string]any {
	if len(edits) == 0 {
		return blueprint
	}
	object := field.Copy(blueprint)
	for _, edit := range edits {
		var value any
		// The inventory has checked that this is JSON.
		if !edit.Withheld && exactjson.Unmarshal([]byte(edit.Value), &value) == nil {
			edit.Path.Set(object, value)
		}
	}
	return object
}

// withAssignment returns the edits after one more. An assignment of what the
// blueprint says anyway only undoes earlier ones.
func withAssignment(edits []state.Edit, blueprint map[string]any, assignment field.Assignment) ([]state.Edit, error) {
	path := assignment.Path
	edits = slices.DeleteFunc(slices.Clone(edits), func(earlier state.Edit) bool { return earlier.Path.HasPrefix(path) })
	if current, _ := path.Get(edited(blueprint, edits)); digestOf(current) == digestOf(assignment.Value) {
		return edits, nil
	}
	base, _ := path.Get(blueprint)
	value, err := json.Marshal(assignment.Value)
	return append(edits, state.Edit{Path: path, Value: string(value), Base: digestOf(base), Anchor: anchorOf(path, blueprint)}), err
}

// So few digits let a guess at a Secret's value match thousands of wrong ones too.
const secretDigestDigits = 4

// withoutSecretValues returns a Secret's edits as they may be stored under store_secret_data: false.
func withoutSecretValues(edits []state.Edit) []state.Edit {
	edits = slices.Clone(edits)
	for i := range edits {
		if edit := &edits[i]; edit.Path.HasPrefix(field.Keys("data")) {
			edit.Withheld = edit.Withheld || edit.Value != "null"
			edit.Value, edit.Base = "null", edit.Base[:min(len(edit.Base), secretDigestDigits)]
		}
	}
	return edits
}

// withheldFields are those whose edited values only the cluster has.
func withheldFields(edits []state.Edit) []field.Pattern {
	var patterns []field.Pattern
	for _, edit := range edits {
		if edit.Withheld {
			patterns = append(patterns, field.Exactly(edit.Path))
		}
	}
	return patterns
}

// anchorOf counts the segments up to the last named list item that the blueprint has.
func anchorOf(path field.Path, blueprint map[string]any) int {
	for length := len(path); length > 0; length-- {
		if _, exists := path[:length].Get(blueprint); exists && path[length-1].Name != "" {
			return length
		}
	}
	return 0
}
