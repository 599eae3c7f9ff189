package state

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// formatVersion numbers the inventory. Every later release must open this one.
const formatVersion = 1

// inventory is the private runtime property.
type inventory struct {
	Version  int       `json:"version"`
	Cluster  Cluster   `json:"cluster,omitzero"`
	Objects  []Record  `json:"objects,omitempty"`
	Releases []Release `json:"releases,omitempty"`
	Clock    clock     `json:"clock,omitzero"`
	// Unfinished names an update or heal that has begun and not succeeded.
	Unfinished string `json:"unfinished,omitempty"`
}

// Cluster tells the cluster of an inventory from any other.
type Cluster struct {
	Server string `json:"server"`
	// CA is a hash of the certificate authority; empty if none was given.
	CA string `json:"ca,omitempty"`
}

// clock remembers when retry 0 of the operation in progress began.
type clock struct {
	Operation string    `json:"operation"`
	Start     time.Time `json:"start"`
}

// InlineKey is the Key of an object that is the whole `kubernetes` property.
const InlineKey = "definition"

// Record is one object of the inventory.
type Record struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Plural     string `json:"plural"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// UID is empty between the intent to write and the server's answer.
	UID types.UID `json:"uid,omitempty"`
	// Held is false for an object that is only used.
	Held bool `json:"held,omitempty"`
	// Key is the object's place in the `kubernetes` property; empty if it has none.
	Key string `json:"key,omitempty"`
	// FromInputs marks an object that the node's properties did not define, so that an update does not prune it.
	FromInputs bool `json:"fromInputs,omitempty"`
	// Ran is the digest of a Job that deletes itself, once it has been created.
	Ran   string `json:"ran,omitempty"`
	Edits []Edit `json:"edits,omitempty"`
	// Legacy is nil unless the Python plugin recorded the object.
	Legacy *Legacy `json:"legacy,omitempty"`
}

// Edit is one field that update_resource_definition has set.
type Edit struct {
	Path field.Path `json:"path"`
	// Value is JSON text, since a manager would evaluate a map that looks like a function.
	Value string `json:"value"`
	// Base is a digest of what the blueprint said there when the edit was made.
	Base string `json:"base"`
	// Withheld says that Value was a Secret's and is not stored, so the field is left as the cluster has it.
	Withheld bool `json:"withheld,omitempty"`
	// Anchor counts the segments of Path that the blueprint must still have.
	Anchor int `json:"anchor,omitempty"`
}

// Ref returns the record's address.
func (r Record) Ref() kube.Ref {
	gvk := schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
	return kube.Ref{
		Resource:  kube.Resource{Group: gvk.Group, Version: gvk.Version, Kind: r.Kind, Plural: r.Plural, Namespaced: r.Namespace != ""},
		Namespace: r.Namespace,
		Name:      r.Name,
	}
}

// At returns the record with its address set.
func (r Record) At(ref kube.Ref) Record {
	r.APIVersion, r.Kind, r.Plural, r.Namespace, r.Name = ref.APIVersion(), ref.Kind, ref.Plural, ref.Namespace, ref.Name
	return r
}
