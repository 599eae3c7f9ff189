package state

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	exactjson "k8s.io/apimachinery/pkg/util/json"
)

// Legacy is what we know of an object that the Python plugin recorded.
type Legacy struct {
	// Unverified holds until the record has been checked against the cluster. Such a record has no Plural.
	Unverified bool `json:"unverified,omitempty"`
	// GenerateName is the prefix from which the server made the name.
	GenerateName string `json:"generateName,omitempty"`
	// InsteadOf is the default namespace that the object missed, when it landed in an earlier document's.
	InsteadOf string `json:"insteadOf,omitempty"`
	// MountsToken marks a ServiceAccount that leaves automountServiceAccountToken unset: that plugin never sent false.
	MountsToken bool `json:"mountsToken,omitempty"`
}

// The Python plugin leaves this behind when an operation fails.
const legacyFlagProperty = "__perform_task"

// readLegacy turns the Python plugin's two properties into unverified records.
// Either may be stale or empty, so an object counts if it is in one of them.
func (s *State) readLegacy(mirrorJSON, definitionsJSON json.RawMessage) {
	var definitions []any
	var shown map[string]any
	// What cannot be read names no object.
	_ = exactjson.Unmarshal(definitionsJSON, &definitions)
	_ = exactjson.Unmarshal(mirrorJSON, &shown)
	for _, definition := range definitions {
		if record, whole := legacyRecord(definition); whole {
			s.put(record)
		}
	}
	if _, inline := legacyRecord(shown); inline {
		shown = map[string]any{InlineKey: shown}
	}
	for _, key := range slices.Sorted(maps.Keys(shown)) {
		record, whole := legacyRecord(shown[key])
		// A file that has lost a document leaves its last object under two keys.
		if earlier, known := s.entries[record.Ref().ID()]; !whole || known && earlier.Key != "" && earlier.UID == record.UID {
			continue
		}
		record.Key = key
		s.put(record)
		s.entries[record.Ref().ID()].mirror, _ = shown[key].(map[string]any)
	}
	delete(s.foreign, legacyFlagProperty)
}

func legacyRecord(value any) (record Record, whole bool) {
	object, _ := value.(map[string]any)
	metadata, _ := object["metadata"].(map[string]any)
	// Built-in kinds are in snake case, and custom ones are not.
	text := func(from map[string]any, spellings ...string) string {
		for _, key := range spellings {
			if found, _ := from[key].(string); found != "" {
				return found
			}
		}
		return ""
	}
	record = Record{
		APIVersion: text(object, "api_version", "apiVersion"),
		Kind:       text(object, "kind"),
		Namespace:  text(metadata, "namespace"),
		Name:       text(metadata, "name"),
		UID:        types.UID(text(metadata, "uid")),
		Legacy:     &Legacy{Unverified: true, GenerateName: text(metadata, "generate_name", "generateName")},
	}
	return record, record.isWhole()
}

// Unverified reports a record of the Python plugin's that has not been checked against the cluster.
func (r Record) Unverified() bool { return r.Legacy != nil && r.Legacy.Unverified }
