// Package runner runs workflows on stored deployments. It reaches operations
// only over the protocol, in one fresh process for each call.
package runner

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// The workflows.
const (
	WorkflowInstall                  = "install"
	WorkflowPlan                     = "plan"
	WorkflowUpdate                   = "update"
	WorkflowHeal                     = "heal"
	WorkflowCheckStatus              = "check_status"
	WorkflowCheckDrift               = "check_drift"
	WorkflowUninstall                = "uninstall"
	WorkflowUpdateResourceDefinition = "update_resource_definition"
)

// Runner holds what all workflows share. Every field must be set, but Outputs
// and Instances need only Store.
type Runner struct {
	Store store.Store
	// Plugin is the command that starts the plugin, and Env its environment.
	Plugin, Env []string
	Reporter    Reporter
	// Watcher may be nil.
	Watcher Watcher
	// Parallel bounds the operations that run at once.
	Parallel int
	// Timeout bounds a whole workflow.
	Timeout time.Duration
	// UnreachableTimeout bounds the retries on a cluster or source that does not answer.
	UnreachableTimeout time.Duration
}

// Request names a deployment, and holds what a command adds to its stored settings.
type Request struct {
	DeploymentID string
	// Inputs beat the stored ones, and later ones beat earlier ones.
	Inputs  []Input
	Secrets map[string]string
	// SecretVariables give way to Secrets, and fit every name with the same VariableName.
	SecretVariables map[string]string
	// Labels replace, key by key, those that were given before.
	Labels  map[string][]string
	Cluster store.Cluster
	// MadeOfSecret, if set, is told of further texts to mask. Operations call it in parallel.
	MadeOfSecret func(texts ...string)
}

// Input is a value for an input of the blueprint.
type Input struct {
	Name string
	// Value is ordered data, or Text.
	Value any
	// Variable says that Name fits the input with the same VariableName.
	Variable bool
	// Ambient marks a variable that may be meant for another blueprint.
	Ambient bool
}

// Text is an input as typed on a command line. It takes the input's declared type.
type Text string

// Result is what a workflow did.
type Result struct {
	DeploymentID string   `json:"deployment_id"`
	Workflow     string   `json:"workflow"`
	Changes      []Change `json:"changes"`
	// Outputs comes with install and update.
	Outputs *ordered.Map `json:"outputs,omitempty"`
}

// Change is what an instance's operation did to one object.
type Change struct {
	InstanceID string `json:"node_instance_id"`
	protocol.Change
	// MovedFrom and MovedTo name the instance that, in a plan, gives or takes the object.
	MovedFrom string `json:"moved_from,omitempty"`
	MovedTo   string `json:"moved_to,omitempty"`
}

// Reporter is told what a workflow does, from many goroutines at once.
type Reporter interface {
	Report(Event)
}

// Event is one step of an instance. Its message may come from the cluster or
// hold a secret: a Reporter cleans it before showing it.
type Event struct {
	Kind       EventKind
	NodeID     string
	InstanceID string
	Message    string
}

// EventKind says what an Event is about.
type EventKind string

// The kinds of Event.
const (
	EventBegan    EventKind = "began"
	EventLog      EventKind = "log"
	EventWarning  EventKind = "warning"
	EventProgress EventKind = "progress"
	EventRetry    EventKind = "retry"
	EventDone     EventKind = "done"
	EventFailed   EventKind = "failed"
	EventSkipped  EventKind = "skipped"
)

func (r *Runner) lock(ctx context.Context, id, workflow string) (unlock func(), err error) {
	host, _ := os.Hostname()
	return r.Store.Lock(ctx, id, store.Holder{Workflow: workflow, Host: host, PID: os.Getpid(), Since: time.Now()})
}

// open reads a stored deployment, without its lock.
func (r *Runner) open(ctx context.Context, request Request) (*deployment, error) {
	record, saved, err := r.Store.Load(ctx, request.DeploymentID)
	if err != nil {
		return nil, err
	}
	d, err := newDeployment(r.Store, record, saved, request)
	if err != nil {
		return nil, err
	}
	return d, d.resolveInputs(request.Inputs)
}

// openLocked reads a stored deployment for a workflow that changes it.
func (r *Runner) openLocked(ctx context.Context, request Request, workflow string) (d *deployment, unlock func(), err error) {
	// Look before locking, so that a mistyped id or folder leaves no files behind.
	if _, _, err = r.Store.Load(ctx, request.DeploymentID); err != nil && !errors.Is(err, store.ErrLeftovers) {
		return nil, nil, err
	}
	if unlock, err = r.lock(ctx, request.DeploymentID, workflow); err != nil {
		return nil, nil, err
	}
	if d, err = r.open(ctx, request); err != nil {
		unlock()
		return nil, nil, err
	}
	return d, unlock, nil
}

// Outputs evaluates the outputs on the stored state.
func (r *Runner) Outputs(ctx context.Context, request Request) (*ordered.Map, error) {
	d, err := r.open(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := d.requireSecrets(d.outputValues()); err != nil {
		return nil, err
	}
	return d.outputs()
}

// Instances returns a deployment's instances, each after those that it depends on.
func (r *Runner) Instances(ctx context.Context, id string) ([]store.Instance, error) {
	d, err := r.open(ctx, Request{DeploymentID: id})
	if err != nil {
		return nil, err
	}
	records := make([]store.Instance, len(d.instances))
	for i, instance := range d.instances {
		records[i] = instance.snapshot()
	}
	return records, nil
}
