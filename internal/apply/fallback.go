package apply

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// This file stands in for server-side apply where the server has none: it
// creates by POST, changes by merge patch, and keeps in an annotation what
// managed fields would.

// Released versions have left this on users' objects: it must never change.
const recordPrefix = "fields.cfy-kube.io/"

const (
	recordVersion = 1
	// An object's annotations may take 256 KiB in all.
	maxRecordBytes = 64 << 10
)

// record names the fields that a holder has set. It holds none of their values.
type record struct {
	Version int `json:"version"`
	// Digest tells a changed definition from a hand edit. A Secret has none, since it would confirm a guess.
	Digest string   `json:"digest,omitempty"`
	Fields fieldSet `json:"fields"`
}

func isRecord(annotation string, _ any) bool { return strings.HasPrefix(annotation, recordPrefix) }

// recordsOf maps holders' IDs to their records.
func recordsOf(live *kube.Object) map[string]record {
	records := map[string]record{}
	for annotation, text := range live.GetAnnotations() {
		var found record
		if id, ok := strings.CutPrefix(annotation, recordPrefix); ok && json.Unmarshal([]byte(text), &found) == nil && found.Version == recordVersion {
			records[id] = found
		}
	}
	return records
}

// recordedFields parts the recorded fields into ours, with those of holders that have left, and the rest.
func (e *Engine) recordedFields(step *Step) (ours, theirs fieldSet) {
	ours, theirs = fieldSet{}, fieldSet{}
	for id, recorded := range recordsOf(step.Live) {
		if e.isRival(step, id) {
			theirs.add(recorded.Fields)
		} else {
			ours.add(recorded.Fields)
		}
	}
	return ours, theirs
}

func (e *Engine) isRival(step *Step, id string) bool {
	return slices.ContainsFunc(e.rivals(step), func(rival Holder) bool { return rival.id == id })
}

func digestOf(step *Step) string {
	if step.Ref.Is("", "Secret") {
		return ""
	}
	text, _ := json.Marshal(step.Object)
	return hash(string(text))
}

// addRecord notes in object the fields of desired.
func (e *Engine) addRecord(step *Step, object, desired map[string]any) {
	if !step.Held {
		return
	}
	text, _ := json.Marshal(record{recordVersion, digestOf(step), declaredFields(step.Ref, desired)})
	if len(text) > maxRecordBytes {
		e.Report.Warn("%s has too many fields to record on a server without server-side apply; one that leaves the definition will stay", step.Ref)
		text, _ = json.Marshal(record{recordVersion, digestOf(step), fieldSet{}})
	}
	field.Keys("metadata", "annotations", recordPrefix+e.Holder.id).Set(object, string(text))
}

// createByPost is createFrom without an apply.
func (e *Engine) createByPost(ctx context.Context, step *Step, write kube.Write) (*kube.Object, error) {
	desired := e.desired(step)
	object := field.Copy(desired)
	e.addRecord(step, object, desired)
	field.Keys("metadata", "resourceVersion").Set(object, nil)
	stored, err := e.Client.Post(ctx, step.Ref, object, write)
	if err == nil && !write.DryRun {
		e.warnOfDiscarded(step, desired, stored)
	}
	return stored, err
}

// patched works out the object that an apply would leave.
func (e *Engine) patched(step *Step, desired map[string]any) map[string]any {
	ours, theirs := e.recordedFields(step)
	target := field.Copy(step.Live.Object)
	ours.removeUndeclared(target, desired, theirs)
	mergeDeclared(step.Ref, nil, target, field.Copy(desired))
	keepAllocated(step, target)
	maps.DeleteFunc(mapAt(target, field.Keys("metadata", "annotations")), func(annotation string, text any) bool {
		return isRecord(annotation, text) && !e.isRival(step, strings.TrimPrefix(annotation, recordPrefix))
	})
	if step.Giver != nil {
		delete(mapAt(target, field.Keys("metadata", "labels")), step.Giver.mark())
	}
	e.addRecord(step, target, desired)
	return target
}

// applyByPatch is applyTo without an apply. It holds only while Live is the stored version.
func (e *Engine) applyByPatch(ctx context.Context, step *Step, write kube.Write) (*kube.Object, error) {
	step.byPatch = true
	desired := e.desired(step)
	target := e.patched(step, desired)
	stored, err := e.Client.Merge(ctx, step.Ref, step.Live, field.MergePatch(step.Live.Object, target), write)
	if leftovers := pathsWithLeftovers(err); len(leftovers) > 0 {
		for _, keys := range leftovers {
			overwriteAt(target, desired, keys)
		}
		again, againErr := e.Client.Merge(ctx, step.Ref, step.Live, field.MergePatch(step.Live.Object, target), write)
		if !fault.Is(againErr, kube.ReasonInvalid) {
			stored, err = again, againErr
		}
	}
	if err != nil {
		return nil, err
	}
	if write.DryRun {
		e.warnOfDiscarded(step, desired, stored)
	} else if len(recordsOf(step.Live)) == 0 {
		e.Report.Warn("%s has no record of who set its fields, and the server has no server-side apply; those that the definition lacks stay", step.Ref)
	}
	return stored, nil
}

// checkRecords refuses to change what another holder has set, as the server would refuse an apply.
func (e *Engine) checkRecords(step *Step, predicted *kube.Object) error {
	records := recordsOf(step.Live)
	if digest := records[e.Holder.id].Digest; digest != "" && digest == digestOf(step) {
		// The holders agreed when we last wrote this very definition, so what differs is a hand edit.
		return nil
	}
	for _, rival := range e.rivals(step) {
		contested := slices.DeleteFunc(differencesOf(step.Live, predicted), func(difference field.Difference) bool {
			return difference.Before == nil || !records[rival.id].Fields.reaches(step.Live.Object, difference.Path)
		})
		if len(contested) > 0 {
			return e.contest(step, listPaths(contested), rival)
		}
	}
	return nil
}

// warnOfDiscarded is for unknown fields, which an apply refuses and other writes drop in silence.
func (e *Engine) warnOfDiscarded(step *Step, desired map[string]any, stored *kube.Object) {
	discarded := slices.DeleteFunc(field.Diff(comparablePart(desired), comparablePart(stored.Object)), func(difference field.Difference) bool {
		return difference.After != nil || isZero(difference.Before)
	})
	if len(discarded) > 0 {
		e.Report.Warn("%s: the server discards %s; check the spelling, and whether this release of Kubernetes has the field", step.Ref, listPaths(discarded))
	}
}

// isZero reports a value that the server leaves out of what it returns.
func isZero(value any) bool {
	return field.IsEmpty(value) || value == "" || value == false || value == int64(0) || value == float64(0)
}
