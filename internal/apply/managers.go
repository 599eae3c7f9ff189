package apply

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// managedEntry is one item of metadata.managedFields.
type managedEntry map[string]any

func (m managedEntry) text(key string) string {
	text, _ := m[key].(string)
	return text
}

func (m managedEntry) manager() string { return m.text("manager") }

func (m managedEntry) fields() fieldSet {
	fields, _ := m["fieldsV1"].(map[string]any)
	return fields
}

// writesObject tells an entry of the object itself from one of its status or scale.
func (m managedEntry) writesObject() bool { return m.text("subresource") == "" }

func (m managedEntry) is(operation metav1.ManagedFieldsOperationType) bool {
	return m.text("operation") == string(operation)
}

func entriesOf(live *kube.Object) []managedEntry {
	value, _ := field.Keys("metadata", "managedFields").Get(live.Object)
	list, _ := value.([]any)
	var entries []managedEntry
	for _, item := range list {
		if entry, ok := item.(map[string]any); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

// hasManager takes any operation if operation is empty.
func hasManager(live *kube.Object, manager string, operation metav1.ManagedFieldsOperationType) bool {
	return slices.ContainsFunc(entriesOf(live), func(entry managedEntry) bool {
		return entry.manager() == manager && (operation == "" || entry.is(operation))
	})
}

// The server gives this manager whatever an object held before its first apply.
const beforeFirstApply = "before-first-apply"

// formerSelves lists the managers whose fields an apply of ours should be able
// to remove: holders that have left, and our own patches.
func (e *Engine) formerSelves(live *kube.Object) []string {
	current := map[string]bool{}
	for _, other := range e.Holder.others(live) {
		current[other.manager()] = true
	}
	var managers []string
	for _, entry := range entriesOf(live) {
		manager := entry.manager()
		if manager == e.Holder.manager() && entry.is(metav1.ManagedFieldsOperationApply) || current[manager] {
			continue
		}
		if (strings.HasPrefix(manager, managerPrefix) || manager == beforeFirstApply) && entry.fields().hasContent() {
			managers = append(managers, manager)
		}
	}
	return managers
}

// authorsOf lists the managers that wrote an object's definition before we took
// it over: the usual creators, and whoever set a field that we set too.
func authorsOf(live *kube.Object, desired map[string]any) []string {
	var authors []string
	for _, entry := range entriesOf(live) {
		manager := entry.manager()
		if !entry.writesObject() || strings.HasPrefix(manager, "kube-") {
			continue
		}
		creator := slices.Contains([]string{"kubectl-create", "kubectl-client-side-apply", beforeFirstApply}, manager)
		if creator || entry.fields().overlaps(desired) {
			authors = append(authors, manager)
		}
	}
	return authors
}

// handedOver returns managedFields in which the givers' fields belong to an apply by the heir.
func handedOver(live *kube.Object, givers []string, heir string) []any {
	inherited := fieldSet{}
	var kept []any
	for _, entry := range entriesOf(live) {
		ownApply := entry.manager() == heir && entry.is(metav1.ManagedFieldsOperationApply)
		if entry.writesObject() && (ownApply || slices.Contains(givers, entry.manager())) {
			inherited.add(entry.fields())
		} else {
			kept = append(kept, map[string]any(entry))
		}
	}
	// Servers that list no subresources keep an object's status in the same entries.
	delete(inherited, "f:status")
	return append(kept, map[string]any{
		"manager":    heir,
		"operation":  string(metav1.ManagedFieldsOperationApply),
		"apiVersion": live.GetAPIVersion(),
		"fieldsType": "FieldsV1",
		"fieldsV1":   map[string]any(inherited),
	})
}

// splitFields parts an object's fields into those that are, or are about to be, ours, and the rest.
func (e *Engine) splitFields(step *Step) (ours, theirs fieldSet) {
	ours, theirs = e.recordedFields(step)
	for _, entry := range entriesOf(step.Live) {
		if entry.writesObject() && (entry.manager() == e.Holder.manager() || slices.Contains(step.authors, entry.manager())) {
			ours.add(entry.fields())
		} else {
			theirs.add(entry.fields())
		}
	}
	delete(ours, "f:status")
	return ours, theirs
}

// rewritten works out the object that an apply would leave if the authors'
// fields were ours, with the lists and maps at overwrite taken whole from the definition.
func (e *Engine) rewritten(step *Step, overwrite [][]string) map[string]any {
	ours, theirs := e.splitFields(step)
	desired := e.desired(step)
	target := field.Copy(step.Live.Object)
	ours.removeUndeclared(target, desired, theirs)
	field.Merge(target, desired)
	for _, keys := range overwrite {
		overwriteAt(target, desired, keys)
	}
	return target
}

// pathsWithLeftovers names the parts of an object in which the server found a
// mix of our fields and others' invalid: a port that was renumbered by hand, or
// a defaulted rollingUpdate beside `type: Recreate`. List positions are left out.
func pathsWithLeftovers(err error) [][]string {
	var paths [][]string
	for _, cause := range kube.Causes(err) {
		var keys []string
		for part := range strings.SplitSeq(cause.Field, ".") {
			key, _, _ := strings.Cut(part, "[")
			keys = append(keys, key)
		}
		if !strings.HasSuffix(cause.Field, "]") {
			keys = keys[:len(keys)-1]
		}
		if len(keys) >= 2 && keys[0] != "metadata" && cause.Type != metav1.CauseTypeFieldManagerConflict {
			paths = append(paths, keys)
		}
	}
	return paths
}

func overwriteAt(target, desired any, keys []string) {
	if list, ok := target.([]any); ok {
		for i, item := range list {
			segment := field.Segment{Index: &i}
			if object, ok := item.(map[string]any); ok {
				if name, named := object["name"].(string); named && name != "" {
					segment = field.Segment{Name: name}
				}
			}
			counterpart, _ := field.Path{segment}.Get(desired)
			overwriteAt(item, counterpart, keys)
		}
		return
	}
	targetMap, _ := target.(map[string]any)
	desiredMap, _ := desired.(map[string]any)
	value, declared := desiredMap[keys[0]]
	switch {
	case targetMap == nil || !declared:
	case len(keys) == 1:
		targetMap[keys[0]] = field.Copy(value)
	default:
		overwriteAt(targetMap[keys[0]], value, keys[1:])
	}
}
