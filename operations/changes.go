package operations

import (
	"fmt"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func objectOf(ref kube.Ref) protocol.Object {
	return protocol.Object{APIVersion: ref.APIVersion(), Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

// reportChanges adds steps to the result, and sums the result up in its message.
func (r *run) reportChanges(steps []*apply.Step) {
	changes := r.outcome.Result.Changes
	if changes == nil {
		changes = make([]protocol.Change, 0, len(steps))
	}
	for _, step := range steps {
		change := protocol.Change{Object: objectOf(step.Ref), Action: string(step.Action), Fields: []protocol.Field{}}
		if step.Live != nil {
			change.UID = string(step.Live.GetUID())
		}
		if step.Refusal != nil {
			change.Refusal = r.Redact(step.Refusal.Error())
		}
		for _, difference := range step.Fields {
			change.Fields = append(change.Fields, protocol.Field{
				Path:    difference.Path.String(),
				Live:    r.redactor.Value(difference.Before),
				Desired: r.redactor.Value(difference.After),
			})
		}
		changes = append(changes, change)
	}
	r.outcome.Result.Changes, r.outcome.Message = changes, countActions(changes)
}

func countActions(changes []protocol.Change) string {
	counts := map[apply.Action]int{}
	for _, change := range changes {
		counts[apply.Action(change.Action)]++
	}
	var parts []string
	for _, action := range []apply.Action{apply.Create, apply.Update, apply.Replace, apply.Delete, apply.Keep, apply.Unchanged} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", action, counts[action]))
		}
	}
	return strings.Join(parts, ", ")
}
