package protocol

import "encoding/json"

// Statuses of a Reply.
const (
	StatusDone  = "done"
	StatusRetry = "retry"
)

// Reply is the result of an operation that did not fail.
type Reply struct {
	Status  string `json:"status"`
	Message string `json:"message"`
	// RetryAfter is in seconds, and comes with StatusRetry.
	RetryAfter        float64         `json:"retry_after,omitempty"`
	RuntimeProperties json.RawMessage `json:"runtime_properties"`
	Result            Result          `json:"result"`
}

// Result holds what the method found or did. Each method fills its own fields.
type Result struct {
	Changes []Change       `json:"changes,omitzero"`
	Drift   *bool          `json:"drift,omitempty"`
	Healthy *bool          `json:"healthy,omitempty"`
	Objects []ObjectStatus `json:"objects,omitzero"`
	Access  *Access        `json:"access,omitempty"`
}

// Object names one object of a cluster.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// String gives "Kind namespace/name", or "Kind name" outside a namespace.
func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Actions of a Change.
const (
	ActionCreate    = "create"
	ActionUpdate    = "update"
	ActionReplace   = "replace"
	ActionDelete    = "delete"
	ActionKeep      = "keep"
	ActionUnchanged = "unchanged"
)

// Change says what happened, or would happen, to one object.
type Change struct {
	Object
	Action string  `json:"action"`
	Fields []Field `json:"fields"`
	// UID tells the object from one of the same name on another cluster. It is empty if there is no object.
	UID string `json:"uid,omitempty"`
	// Pruned marks an object that the definition no longer holds.
	Pruned bool `json:"pruned,omitempty"`
	// Refusal says why update would fail on this object.
	Refusal string `json:"refusal,omitempty"`
}

// Field is one value that differs. Null means absent; Secret values are masked.
type Field struct {
	Path    string `json:"path"`
	Live    any    `json:"live"`
	Desired any    `json:"desired"`
}

// ObjectStatus is the readiness of one object.
type ObjectStatus struct {
	Object
	Ready   bool   `json:"ready"`
	Message string `json:"message"`
}

// Error codes beside JSON-RPC's own.
const (
	// CodeRetryable means that trying again may help.
	CodeRetryable = -32001
	// CodePermanent means that it will not.
	CodePermanent = -32002
)

// Error is the reply of an operation that failed.
type Error struct {
	Code    int       `json:"code"`
	Message string    `json:"message"`
	Data    ErrorData `json:"data"`
}

// ErrorData carries the reason of an Error, and the state to store.
type ErrorData struct {
	Reason            string          `json:"reason"`
	RetryAfter        float64         `json:"retry_after,omitempty"`
	RuntimeProperties json.RawMessage `json:"runtime_properties,omitempty"`
}

func (e *Error) Error() string { return e.Message }
