// Package protocol holds the wire types of `cfy-kube rpc` and a client for Go
// hosts. docs/protocol.md describes the conversation.
//
// Properties, inputs and runtime properties are raw JSON objects, so that
// integers stay exact and maps keep their order.
package protocol

import "encoding/json"

// Version is the protocol number that describe reports.
const Version = 1

// Methods that a host calls.
const (
	MethodDescribe                 = "describe"
	MethodCreate                   = "create"
	MethodRead                     = "read"
	MethodUpdate                   = "update"
	MethodUpdateResourceDefinition = "update_resource_definition"
	MethodDelete                   = "delete"
	MethodPlan                     = "plan"
	MethodCheckDrift               = "check_drift"
	MethodHeal                     = "heal"
	MethodCheckStatus              = "check_status"
	MethodDoctor                   = "doctor"
)

// Methods that the plugin sends to its host.
const (
	MethodLog           = "log"
	MethodProgress      = "progress"
	MethodCheckpoint    = "checkpoint"
	MethodGetResource   = "get_resource"
	MethodListResources = "list_resources"
)

// Params are the parameters of every operation.
type Params struct {
	DeploymentID  string          `json:"deployment_id"`
	Node          Node            `json:"node"`
	Instance      Instance        `json:"instance"`
	Relationships []Relationship  `json:"relationships,omitempty"`
	Inputs        json.RawMessage `json:"inputs,omitempty"`
	BlueprintDir  string          `json:"blueprint_dir,omitempty"`
	Tenant        string          `json:"tenant,omitempty"`
	WorkflowID    string          `json:"workflow_id,omitempty"`
	RetryNumber   int             `json:"retry_number,omitempty"`
	Host          Host            `json:"host"`
}

// Node is a node template, with its intrinsic functions evaluated.
type Node struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// TypeHierarchy lists the node's types, root first.
	TypeHierarchy []string        `json:"type_hierarchy,omitempty"`
	Properties    json.RawMessage `json:"properties,omitempty"`
}

// Instance is one instance of a node, with its stored state.
type Instance struct {
	ID                string          `json:"id"`
	RuntimeProperties json.RawMessage `json:"runtime_properties,omitempty"`
}

// Relationship leads from the operation's instance to another.
type Relationship struct {
	Type          string   `json:"type"`
	TypeHierarchy []string `json:"type_hierarchy,omitempty"`
	Target        Target   `json:"target"`
}

// Target is the far end of a relationship.
type Target struct {
	Node     Node     `json:"node"`
	Instance Instance `json:"instance"`
}

// DefaultWaitSeconds applies when a host leaves wait_seconds out.
const DefaultWaitSeconds = 60

// Host says what the calling program offers and allows.
type Host struct {
	// WaitSeconds bounds how long one call waits before it answers retry.
	// Zero looks once; nil means DefaultWaitSeconds.
	WaitSeconds        *float64 `json:"wait_seconds,omitempty"`
	Checkpoint         bool     `json:"checkpoint,omitempty"`
	GetResource        bool     `json:"get_resource,omitempty"`
	ListResources      bool     `json:"list_resources,omitempty"`
	AmbientCredentials bool     `json:"ambient_credentials,omitempty"`
}

// Description is the result of describe.
type Description struct {
	Protocol int      `json:"protocol"`
	Version  string   `json:"version"`
	Methods  []string `json:"methods"`
}

// Levels of a Log.
const (
	LevelDebug   = "debug"
	LevelInfo    = "info"
	LevelWarning = "warning"
	LevelError   = "error"
)

// Log is the notification that carries one log line.
type Log struct {
	Level   string `json:"level"`
	Message string `json:"message"`
}

// Progress is the notification that says how far a phase has come.
type Progress struct {
	Phase   string `json:"phase"`
	Done    int    `json:"done"`
	Total   int    `json:"total"`
	Message string `json:"message"`
	// Objects holds those whose state or message has changed since the last notification.
	Objects []ObjectProgress `json:"objects,omitempty"`
}

// ObjectProgress says how far one object has come.
type ObjectProgress struct {
	Object
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
}

// PhaseWait is the phase of a Progress that waits. The others count what has been written.
const PhaseWait = "wait"

// States of an ObjectProgress.
const (
	ObjectApplied = "applied"
	ObjectWaiting = "waiting"
	ObjectReady   = "ready"
	ObjectFailed  = "failed"
	ObjectDeleted = "deleted"
	ObjectKept    = "kept"
)

// Checkpoint asks the host to store runtime properties before it answers.
type Checkpoint struct {
	RuntimeProperties json.RawMessage `json:"runtime_properties"`
}

// ResourceRequest asks the host for a file of the blueprint, or for the files in a folder.
type ResourceRequest struct {
	Path string `json:"path"`
}

// ResourceContent answers a ResourceRequest.
type ResourceContent struct {
	Content []byte `json:"content_base64"`
}

// ResourceList names the files in a folder and its subfolders, as paths from that folder.
type ResourceList struct {
	Paths []string `json:"paths"`
}

// Inputs with which a host steers plan and update across several nodes.
const (
	// InputDeferPrune, if true, makes update leave its pruning to a later call.
	InputDeferPrune = "defer_prune"
	// InputMoved is a list of Move: objects that this instance takes from others.
	InputMoved = "moved"
	// InputRemoved, if true, makes plan say what deleting the whole instance would do.
	InputRemoved = "removed"
	// InputReportRefusals, if true, makes plan put refusals into its changes instead of failing.
	InputReportRefusals = "report_refusals"
	// InputAllowDataLoss stands in for the property of that name, for one call.
	InputAllowDataLoss = "allow_data_loss"
)

// Move names an object, and the instance of the same deployment that gives it up.
type Move struct {
	Object
	From string `json:"from"`
}
