// Package store keeps deployments from one command to the next.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Format is the version of the records that this program writes, and the
// newest that it reads.
const Format = 1

// ErrNotFound is wrapped by Load when no deployment has the id.
var ErrNotFound = errors.New("no deployment")

// ErrLeftovers is ErrNotFound where a killed run has left something that the next Lock clears away.
var ErrLeftovers = fmt.Errorf("%w", ErrNotFound)

// Store keeps deployments. Every write is atomic, and durable once it returns.
// Writers hold the lock; Load needs none.
type Store interface {
	// Lock reserves a deployment, or fails at once with a *LockedError.
	Lock(ctx context.Context, id string, holder Holder) (unlock func(), err error)
	// Load returns a deployment and those of its instances that were saved.
	Load(ctx context.Context, id string) (*Deployment, []Instance, error)
	// SaveDeployment writes a deployment, and leaves its instances alone.
	SaveDeployment(ctx context.Context, deployment *Deployment) error
	// SaveInstance writes one instance, at a cost that does not depend on the others.
	SaveInstance(ctx context.Context, id string, instance Instance) error
	// RemoveInstance forgets one instance.
	RemoveInstance(ctx context.Context, id, instanceID string) error
	// Remove forgets a deployment and all its instances.
	Remove(ctx context.Context, id string) error
	// List returns the ids of all deployments, sorted. With the error Unreadable
	// it still returns the others.
	List(ctx context.Context) ([]string, error)
	// SaveJournal replaces the account of a deployment's last workflow. It does
	// nothing if there is no such deployment.
	SaveJournal(ctx context.Context, id string, journal json.RawMessage) error
	// LoadJournal returns that account, or nil if there is none.
	LoadJournal(ctx context.Context, id string) (json.RawMessage, error)
}

// Unreadable holds an error for each deployment whose id List could not read.
type Unreadable []error

func (u Unreadable) Error() string { return errors.Join(u...).Error() }

func (u Unreadable) orNil() error {
	if len(u) == 0 {
		return nil
	}
	return u
}

// Confirm fails if the run has lost a lock, as only one that expires can be lost.
func Confirm(ctx context.Context, keeper Store, id string) error {
	if leased, expires := keeper.(*Secrets); expires {
		return leased.Confirm(ctx, id)
	}
	return nil
}

// Deployment is all that a workflow needs but the instances and the secrets.
type Deployment struct {
	ID string `json:"id"`
	// Blueprint is the parsed blueprint, so that uninstall outlives its files.
	Blueprint *blueprint.Blueprint `json:"blueprint"`
	// Inputs holds those that were given; defaults stay in the blueprint.
	Inputs  *ordered.Map `json:"inputs"`
	Cluster Cluster      `json:"cluster"`
	// Labels holds the blueprint's labels, evaluated, and those that were given.
	Labels      blueprint.Labels `json:"labels,omitempty"`
	GivenLabels blueprint.Labels `json:"given_labels,omitempty"`
	// Former is there only while an update is unfinished.
	Former []Revision `json:"former,omitempty"`
}

func (d *Deployment) lacksBlueprint() bool {
	return !d.Blueprint.Intact() || slices.ContainsFunc(d.Former, func(revision Revision) bool { return !revision.Blueprint.Intact() })
}

// Revision is an earlier blueprint, kept for as long as an instance needs it to be uninstalled.
type Revision struct {
	Blueprint *blueprint.Blueprint `json:"blueprint"`
	Inputs    *ordered.Map         `json:"inputs"`
	Cluster   Cluster              `json:"cluster"`
	Labels    blueprint.Labels     `json:"labels,omitempty"`
	// Instances holds the ids of those that need it.
	Instances []string `json:"instances"`
}

// Cluster says where nodes that name no cluster go. It holds no credential.
type Cluster struct {
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Context    string `json:"context,omitempty"`
}

// State says how far an instance has come. A workflow that fails or is killed
// leaves Creating or Deleting.
type State string

// The states, in Cloudify's words.
const (
	Uninitialized State = "uninitialized"
	Creating      State = "creating"
	Started       State = "started"
	Deleting      State = "deleting"
	Deleted       State = "deleted"
)

// Instance is one instance of a node.
type Instance struct {
	ID                string          `json:"id"`
	NodeID            string          `json:"node_id"`
	Index             int             `json:"index"`
	State             State           `json:"state"`
	RuntimeProperties json.RawMessage `json:"runtime_properties"`
}

// Holder describes the run that holds a lock.
type Holder struct {
	Workflow string    `json:"workflow"`
	Host     string    `json:"host"`
	PID      int       `json:"pid"`
	Since    time.Time `json:"since"`
}

func (h Holder) String() string {
	if h.PID == 0 {
		return "another run"
	}
	return fmt.Sprintf("%s (process %d on %s, since %s)", h.Workflow, h.PID, h.Host, h.Since.Format(time.RFC3339))
}

// LockedError says that another run is at work on a deployment.
type LockedError struct {
	ID string
	// Holder is zero if that run has not yet described itself.
	Holder Holder
}

func (e *LockedError) Error() string {
	return fmt.Sprintf("deployment %q is locked by %s; wait for it to end", e.ID, e.Holder)
}
