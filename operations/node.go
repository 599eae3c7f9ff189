package operations

import (
	"fmt"
	"slices"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/ready"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	typePrefix     = "cloudify.nodes.kubernetes.resources."
	masterType     = "cloudify.nodes.kubernetes.Master"
	maxConcurrency = 256
)

// node is a node's properties and an operation's inputs, completed and checked.
type node struct {
	hierarchy  []string
	properties *ordered.Map
	inputs     *ordered.Map
	// fromInputs says that the inputs, not the properties, define the objects.
	fromInputs bool

	namespace   string
	policy      apply.Policy
	concurrency int
	timeout     time.Duration
	rules       []ready.Rule
	ignored     []ignoredField
	givers      map[kube.ID]*apply.Holder
}

// Inputs that beat the property of the same name.
var definingInputs = []string{"definition", "file", "files"}

func readNode(params protocol.Params, needs []string) (*node, error) {
	inputs, err := ordered.DecodeMap(params.Inputs)
	if err != nil {
		return nil, fault.Permanent(fault.InvalidParams, "inputs: %w", err)
	}
	if hasType(params.Node, helmReleaseType) {
		return readReleaseNode(params, inputs, needs)
	}
	n := &node{inputs: inputs}
	n.fromInputs = slices.ContainsFunc(definingInputs, func(name string) bool { return inputs.Get(name) != nil })
	if n.hierarchy, n.properties, err = completed(params.Node, needs); err != nil {
		return nil, err
	}
	if n.is("SharedCluster") {
		n.fromInputs = false
	} else if !n.is("ResourceBase") {
		return nil, fault.Permanent(fault.InvalidParams,
			"node.type %s is not a Kubernetes resource type; use one of %s*, or send the type_hierarchy of a type derived from one", params.Node.Type, typePrefix)
	}
	n.policy = apply.Policy{
		External:           n.flag("use_external_resource"),
		CreateIfMissing:    n.flag("create_if_missing"),
		TakeOwnership:      n.flag("take_ownership"),
		ReplaceOnImmutable: n.flag("replace_on_immutable"),
		AllowDataLoss:      n.value(protocol.InputAllowDataLoss) == true,
		SiblingsStay:       params.WorkflowID != "" && params.WorkflowID != "uninstall",
	}
	if n.properties.Get("use_if_exists") == false {
		n.policy.RefuseExisting = "use_if_exists is false; choose another name, or allow its use"
	}
	for _, read := range []func() error{n.readOptions, n.readLimits, n.readRules, n.readIgnoredFields} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return n, n.readMoves(params)
}

// completed returns a node's type hierarchy, and its properties with their defaults.
func completed(given protocol.Node, needs []string) ([]string, *ordered.Map, error) {
	types, err := dsltype.Plugin()
	if err != nil {
		return nil, nil, err
	}
	hierarchy := hierarchyOf(types, given)
	properties, err := ordered.DecodeMap(given.Properties)
	if err != nil {
		return nil, nil, fault.Permanent(fault.InvalidParams, "the properties of node %s: %w", given.ID, err)
	}
	for name := range properties.All() {
		if needs != nil && !slices.Contains(needs, name) {
			properties.Delete(name)
		}
	}
	if properties, err = types.Complete(hierarchy, properties); err != nil {
		return nil, nil, fmt.Errorf("node %s: %w", given.ID, err)
	}
	return hierarchy, properties, nil
}

// hierarchyOf fills in the ancestors of the known types that a host names.
func hierarchyOf(types *dsltype.Set, given protocol.Node) []string {
	var hierarchy []string
	for _, name := range append(slices.Clone(given.TypeHierarchy), given.Type) {
		for _, ancestor := range append(slices.Clone(types.Hierarchy(name)), name) {
			if !slices.Contains(hierarchy, ancestor) {
				hierarchy = append(hierarchy, ancestor)
			}
		}
	}
	return hierarchy
}

func (n *node) is(shortType string) bool { return slices.Contains(n.hierarchy, typePrefix+shortType) }

func (n *node) flag(name string) bool { return n.properties.Get(name) == true }

// value returns an input, or else the property of that name.
func (n *node) value(name string) any {
	if input := n.inputs.Get(name); input != nil {
		return input
	}
	return n.properties.Get(name)
}

func invalidProperty(property, format string, args ...any) error {
	return fault.Permanent(fault.InvalidProperty, "%s %s", property, fmt.Sprintf(format, args...))
}
