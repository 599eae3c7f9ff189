// Package state keeps an instance's runtime properties: our private inventory,
// the public mirror of its objects, and other plugins' keys, untouched.
package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// State is safe for concurrent use.
type State struct {
	mutex      sync.Mutex
	stored     json.RawMessage
	changed    bool
	foreign    map[string]json.RawMessage
	cluster    Cluster
	clock      clock
	unfinished string
	entries    map[kube.ID]*entry
	byKey      map[string]*entry
	added      int
	releases   []Release
	// hadInventory is false for a new instance, and for one of the Python plugin's.
	hadInventory bool
}

type entry struct {
	Record
	position int
	mirror   map[string]any
}

// Records returns the inventory, oldest first.
func (s *State) Records() []Record {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	records := make([]Record, 0, len(s.entries))
	for _, entry := range s.inOrder() {
		records = append(records, entry.Record)
	}
	return records
}

func (s *State) inOrder() []*entry {
	return slices.SortedFunc(maps.Values(s.entries), func(a, b *entry) int { return cmp.Compare(a.position, b.position) })
}

// Find returns the record of one object.
func (s *State) Find(id kube.ID) (Record, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if entry, found := s.entries[id]; found {
		return entry.Record, true
	}
	return Record{}, false
}

// Put adds or replaces a record. Another record that had its Key loses it.
func (s *State) Put(record Record) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.changed = true
	s.put(record)
}

func (s *State) put(record Record) {
	id := record.Ref().ID()
	current, known := s.entries[id]
	if !known {
		current = &entry{position: s.added}
		s.entries[id] = current
		s.added++
	}
	delete(s.byKey, current.Key)
	current.Record = record
	if record.Key != "" {
		if displaced, taken := s.byKey[record.Key]; taken {
			displaced.Key = ""
		}
		s.byKey[record.Key] = current
	}
}

// Show sets what the `kubernetes` property shows of a recorded object; nil for nothing.
func (s *State) Show(id kube.ID, mirrored map[string]any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if entry, found := s.entries[id]; found {
		entry.mirror, s.changed = mirrored, true
	}
}

// Drop removes a record.
func (s *State) Drop(id kube.ID) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if entry, found := s.entries[id]; found {
		delete(s.byKey, entry.Key)
		delete(s.entries, id)
		s.changed = true
	}
}

// Cluster returns the cluster of the records; the zero value if there are none.
func (s *State) Cluster() Cluster {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.cluster
}

// SetCluster names the cluster that is stored with the records.
func (s *State) SetCluster(cluster Cluster) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.changed = s.changed || cluster != s.cluster && len(s.entries)+len(s.releases) > 0
	s.cluster = cluster
}

// StartClock returns when the operation began: now, unless this is a retry of one that has a clock.
func (s *State) StartClock(operation string, isRetry bool, now time.Time) time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !isRetry || s.clock.Operation != operation {
		s.clock, s.changed = clock{operation, now.UTC()}, true
	}
	return s.clock.Start
}

// StopClock forgets the start of an operation that has ended.
func (s *State) StopClock() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.changed = s.changed || s.clock.Operation != ""
	s.clock = clock{}
}

// Unfinished names the operation on record as begun and not succeeded; empty if there is none.
func (s *State) Unfinished() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.unfinished
}

// SetUnfinished puts an operation on that record, or clears it.
func (s *State) SetUnfinished(operation string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.changed = s.changed || s.unfinished != operation && len(s.entries)+len(s.releases) > 0
	s.unfinished = operation
}
