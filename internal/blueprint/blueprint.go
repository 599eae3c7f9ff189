// Package blueprint reads a Cloudify blueprint, DSL 1_3 to 1_5, into nodes in
// dependency order, and evaluates its intrinsic functions.
package blueprint

import (
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Blueprint is a parsed blueprint with its functions left unevaluated. It
// survives a round trip through JSON, so that a deployment outlives its files.
type Blueprint struct {
	// Dir is the absolute path of the folder that holds the main file.
	Dir string `json:"dir"`
	// File is the main file's name in Dir.
	File        string  `json:"file"`
	DSLVersion  string  `json:"dsl_version"`
	Description string  `json:"description,omitempty"`
	Inputs      []Input `json:"inputs,omitempty"`
	// Nodes holds every node after the targets of its relationships.
	Nodes   []*Node  `json:"nodes"`
	Outputs []Output `json:"outputs,omitempty"`
	// Capabilities are the outputs that are meant for other deployments.
	Capabilities []Output `json:"capabilities,omitempty"`
	// Labels holds, for each key, a list of texts and functions.
	Labels *ordered.Map `json:"labels,omitempty"`
	// Settings holds the display_name of deployment_settings.
	Settings *ordered.Map `json:"settings,omitempty"`
	Groups   []Group      `json:"groups,omitempty"`
	// DataTypes declares the data types that Inputs need.
	DataTypes *ordered.Map `json:"data_types,omitempty"`
	// Manifests is set if the blueprint stands for the files of an apply.
	Manifests *Manifests `json:"manifests,omitempty"`
	// Warnings tells of what loaded but has no effect. The caller shows them.
	Warnings []dsltype.Problem `json:"-"`
}

// Node is a node template, merged with its type.
type Node struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// TypeHierarchy runs from the root type to Type.
	TypeHierarchy []string       `json:"type_hierarchy"`
	Properties    *ordered.Map   `json:"properties"`
	Relationships []Relationship `json:"relationships,omitempty"`
	// Operations holds the mapped operations by full name, such as
	// "cloudify.interfaces.lifecycle.create".
	Operations map[string]Operation `json:"operations,omitempty"`
	// Instances is the count in each instance of its container and groups.
	Instances int `json:"instances"`
	// Scaling holds the scaling properties if one is a function. Scaled then sets Instances.
	Scaling *ordered.Map `json:"scaling,omitempty"`
	// Groups names the scaling groups of which it is a member, the outermost first.
	Groups []string `json:"groups,omitempty"`
}

// Relationship leads from a node to one that it depends on.
type Relationship struct {
	Type          string   `json:"type"`
	TypeHierarchy []string `json:"type_hierarchy"`
	Target        string   `json:"target"`
	// AllToOne leads every instance to the target's first.
	AllToOne bool `json:"all_to_one,omitempty"`
}

// Operation is a task of the Kubernetes or the Helm plugin; Load refuses any other.
type Operation struct {
	// Plugin is the plugin's key, "kubernetes" or "helm".
	Plugin string `json:"plugin"`
	// Task is the path after the key: "cloudify_kubernetes.tasks.resource_create".
	Task   string       `json:"task"`
	Inputs *ordered.Map `json:"inputs,omitempty"`
	// MaxRetries is nil if the blueprint leaves it to the host; -1 is no limit.
	MaxRetries *int `json:"max_retries,omitempty"`
	// RetryInterval is in seconds, and nil if the blueprint leaves it to the host.
	RetryInterval *float64 `json:"retry_interval,omitempty"`
	// Timeout is the seconds that one attempt may take, or 0 for no limit.
	Timeout int `json:"timeout,omitempty"`
	// TimeoutRecoverable allows a retry after Timeout.
	TimeoutRecoverable bool `json:"timeout_recoverable,omitempty"`
}

// Input is a declared input. json.go gives it, and Output, their stored form.
type Input struct {
	Name        string
	Type        string
	Description string
	Default     any
	HasDefault  bool
	Required    bool
	// ItemType is the type of a list's elements.
	ItemType string
	// Constraints holds maps of one operator each.
	Constraints []*ordered.Map
}

// Output is a named value, for Evaluate.
type Output struct {
	Name        string
	Value       any
	Description string
}

// Instance is what get_attribute sees of a node instance.
type Instance struct {
	ID                string
	Index             int
	RuntimeProperties *ordered.Map
	Place             Place
}

// Scope holds what functions read. Any of its own functions may be nil.
type Scope struct {
	// Inputs is the result of ResolveInputs.
	Inputs    *ordered.Map
	Secret    func(name string) (string, bool)
	Instances func(nodeID string) []Instance
	// Self is the id of the node that SELF names, and empty for an output.
	Self string
	// SelfInstance is the id of that node's instance.
	SelfInstance string
	SelfPlace    Place
	DeploymentID string
	Labels       Labels
	// Capability returns a capability of another deployment, evaluated.
	Capability func(deploymentID, name string) (any, error)
	// SecretCapability reports whether that capability is made from a secret.
	SecretCapability func(deploymentID, name string) bool
	// MadeOfSecret, if set, is told each text that a string_ function makes of a secret.
	MadeOfSecret func(texts ...string)
}

// Node returns the node with the given id, or nil.
func (b *Blueprint) Node(id string) *Node {
	for _, node := range b.Nodes {
		if node.ID == id {
			return node
		}
	}
	return nil
}
