package state

import (
	"bytes"
	"encoding/json"

	exactjson "k8s.io/apimachinery/pkg/util/json"
)

// ResponseSuffix turns the Key of a SharedCluster's object into the runtime property that shows it.
const ResponseSuffix = "_response"

// ReadLegacyResponses adds unverified records for the objects of a SharedCluster
// that the Python plugin installed. It does nothing once there is an inventory.
func (s *State) ReadLegacyResponses(keys ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.hadInventory {
		return
	}
	for _, key := range keys {
		var response map[string]any
		// What cannot be read names no object.
		_ = exactjson.Unmarshal(s.foreign[key+ResponseSuffix], &response)
		if record, whole := legacyRecord(response); whole {
			record.Key = key
			s.put(record)
			s.entries[record.Ref().ID()].mirror = response
		}
	}
}

// Shown returns what the `kubernetes` property has under a key, or nil. The caller must not change it.
func (s *State) Shown(key string) map[string]any {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if entry, found := s.byKey[key]; found {
		return entry.mirror
	}
	return nil
}

// SetProperty stores plain data as a runtime property of its own; nil removes it.
func (s *State) SetProperty(name string, value any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before, had := s.foreign[name]
	if value == nil {
		delete(s.foreign, name)
		s.changed = s.changed || had
		return
	}
	s.foreign[name], _ = json.Marshal(value) // plain data always encodes
	s.changed = s.changed || !bytes.Equal(before, s.foreign[name])
}
