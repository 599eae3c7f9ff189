package state

import (
	"bytes"
	"encoding/json"

	exactjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/state/mirror"
)

// The runtime properties that are ours.
const (
	inventoryProperty   = "__cfy_kube"
	mirrorProperty      = "kubernetes"
	definitionsProperty = "__resource_definitions"
)

// Open reads runtime properties. It refuses an inventory that it cannot read
// whole, since acting on part of one would orphan the rest.
func Open(runtimeProperties json.RawMessage) (*State, error) {
	s := &State{stored: runtimeProperties, entries: map[kube.ID]*entry{}, byKey: map[string]*entry{}}
	if len(bytes.TrimSpace(runtimeProperties)) > 0 && json.Unmarshal(runtimeProperties, &s.foreign) != nil {
		return nil, fault.Permanent(fault.InvalidParams, "instance.runtime_properties must be a map")
	}
	if s.foreign == nil {
		s.stored, s.foreign = json.RawMessage("{}"), map[string]json.RawMessage{}
	}
	stored, err := readInventory(s.foreign[inventoryProperty])
	if err != nil {
		return nil, err
	}
	s.cluster, s.clock, s.unfinished, s.releases = stored.Cluster, stored.Clock, stored.Unfinished, stored.Releases
	for _, record := range stored.Objects {
		s.put(record)
	}
	if s.hadInventory = stored.Version > 0; !s.hadInventory {
		s.readLegacy(s.foreign[mirrorProperty], s.foreign[definitionsProperty])
	} else {
		s.readMirror(s.foreign[mirrorProperty])
	}
	for _, ours := range []string{inventoryProperty, mirrorProperty, definitionsProperty} {
		delete(s.foreign, ours)
	}
	return s, nil
}

func readInventory(raw json.RawMessage) (inventory, error) {
	var stored inventory
	if len(raw) == 0 || string(raw) == "null" {
		return stored, nil
	}
	err := json.Unmarshal(raw, &stored)
	if stored.Version > formatVersion {
		return stored, fault.Permanent(fault.InvalidState,
			"the runtime property %s has format %d, and this release reads up to %d; use a newer cfy-kube", inventoryProperty, stored.Version, formatVersion)
	}
	if err != nil || !stored.isWhole() {
		return stored, fault.Permanent(fault.InvalidState,
			"the runtime property %s is damaged; restore it, or remove it to let the objects be found again by their marks", inventoryProperty)
	}
	return stored, nil
}

func (i inventory) isWhole() bool {
	// Of two records of one object, either might hold the right UID.
	seen := make(map[kube.ID]bool, len(i.Objects))
	for _, record := range i.Objects {
		id := record.Ref().ID()
		if seen[id] || !record.isWhole() {
			return false
		}
		seen[id] = true
	}
	for _, release := range i.Releases {
		if release.Namespace == "" || release.Name == "" {
			return false
		}
	}
	// Some times can be read but not written, which would fail every checkpoint.
	_, err := i.Clock.Start.MarshalJSON()
	return err == nil && i.Version > 0
}

func (r Record) isWhole() bool {
	for _, edit := range r.Edits {
		if edit.Anchor < 0 || edit.Anchor > len(edit.Path) || !json.Valid([]byte(edit.Value)) {
			return false
		}
	}
	return r.Ref().Version != "" && r.Kind != "" && (r.Plural != "" || r.Unverified()) && r.Name != ""
}

func (s *State) readMirror(raw json.RawMessage) {
	var shown map[string]any
	// Anyone may have edited the mirror. It decides nothing, and the next read restores it.
	if len(s.byKey) == 0 || exactjson.Unmarshal(raw, &shown) != nil {
		return
	}
	if inline := s.soleInline(); inline != nil {
		inline.mirror = shown
		return
	}
	for key, entry := range s.byKey {
		entry.mirror, _ = shown[key].(map[string]any)
	}
}

func (s *State) soleInline() *entry {
	if len(s.byKey) != 1 {
		return nil
	}
	return s.byKey[InlineKey]
}

// Foreign returns the runtime properties that are not ours, as a JSON object.
func (s *State) Foreign() (json.RawMessage, error) { return json.Marshal(s.foreign) }

// JSON returns the whole runtime properties.
func (s *State) JSON() (json.RawMessage, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.changed {
		return s.stored, nil
	}
	properties := map[string]any{}
	for key, value := range s.foreign {
		properties[key] = value
	}
	stored := inventory{Version: formatVersion, Clock: s.clock}
	shown := map[string]any{}
	var definitions []any
	for _, entry := range s.inOrder() {
		stored.Cluster, stored.Unfinished, stored.Objects = s.cluster, s.unfinished, append(stored.Objects, entry.Record)
		if entry.Key != "" && entry.mirror != nil {
			shown[entry.Key] = entry.mirror
			definitions = append(definitions, mirror.Definition(entry.mirror))
		}
	}
	if len(s.releases) > 0 {
		stored.Cluster, stored.Unfinished, stored.Releases = s.cluster, s.unfinished, s.releases
	}
	if len(stored.Objects)+len(stored.Releases) > 0 || stored.Clock.Operation != "" {
		properties[inventoryProperty] = stored
	}
	if len(stored.Objects) == 0 {
		delete(properties, gitSourcesProperty)
	}
	if len(shown) > 0 {
		properties[mirrorProperty], properties[definitionsProperty] = shown, definitions
		if inline := s.soleInline(); inline != nil {
			properties[mirrorProperty] = inline.mirror
		}
	}
	encoded, err := json.Marshal(properties)
	if err == nil {
		s.stored, s.changed = encoded, false
	}
	return s.stored, err
}
