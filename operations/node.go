package operations

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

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

func (n *node) readOptions() error {
	options := n.properties.Child("options")
	if n.namespace = options.Text("namespace"); n.namespace == "" {
		n.namespace = metav1.NamespaceDefault
	}
	if given := options.Get("namespace"); given != nil && given != "" && (given != n.namespace || validation.IsDNS1123Label(n.namespace) != nil) {
		return invalidProperty("options.namespace", "must be the name of a namespace: a string of lower-case letters, digits and '-'")
	}
	if grace, given := options.Get("grace_period_seconds").(int64); given {
		if grace < 0 {
			return invalidProperty("options.grace_period_seconds", "must not be negative")
		}
		n.policy.Deletion.GracePeriodSeconds = &grace
	}
	if given := options.Get("propagation_policy"); given != nil && given != "" {
		policies := []metav1.DeletionPropagation{metav1.DeletePropagationForeground, metav1.DeletePropagationBackground, metav1.DeletePropagationOrphan}
		at := slices.IndexFunc(policies, func(policy metav1.DeletionPropagation) bool {
			return strings.EqualFold(string(policy), options.Text("propagation_policy"))
		})
		if at < 0 {
			return invalidProperty("options.propagation_policy", "must be Foreground, Background or Orphan")
		}
		n.policy.Deletion.Propagation = policies[at]
	}
	return nil
}

func (n *node) readLimits() error {
	concurrency, _ := n.properties.Get("concurrency").(int64)
	if concurrency < 1 || concurrency > maxConcurrency {
		return invalidProperty("concurrency", "must be from 1 to %d", maxConcurrency)
	}
	n.concurrency = int(concurrency)
	timeout, _ := n.properties.Get("timeout").(float64)
	if whole, isInteger := n.properties.Get("timeout").(int64); isInteger {
		timeout = float64(whole)
	}
	if timeout < 0 {
		return invalidProperty("timeout", "must not be negative")
	}
	n.timeout = seconds(timeout)
	return nil
}

func (n *node) readRules() error {
	entries, _ := n.properties.Get("wait_for").([]any)
	for i, item := range entries {
		property := fmt.Sprintf("wait_for[%d]", i)
		entry, err := textEntry(property, item, "kind", "name", "condition", "jsonpath", "value")
		if err != nil {
			return err
		}
		rule := ready.Rule{Kind: entry["kind"], Name: entry["name"], Condition: entry["condition"], JSONPath: entry["jsonpath"]}
		if value, given := entry["value"]; given {
			rule.Value = &value
		}
		if err := rule.Check(); err != nil {
			return fmt.Errorf("%s: %w", property, err)
		}
		n.rules = append(n.rules, rule)
	}
	return nil
}

// textEntry reads a list's entry: a map of scalars under the given keys.
func textEntry(property string, item any, keys ...string) (map[string]string, error) {
	entry, isMap := item.(*ordered.Map)
	if !isMap {
		return nil, invalidProperty(property, "must be a map with the keys %s, not %s", strings.Join(keys, ", "), ordered.Describe(item))
	}
	texts := map[string]string{}
	for key, value := range entry.All() {
		if !slices.Contains(keys, key) {
			return nil, invalidProperty(property, "has no key %q%s", key, dsltype.Suggest(key, keys))
		}
		switch value.(type) {
		case nil:
		case *ordered.Map, []any:
			return nil, invalidProperty(property+"."+key, "must be a single value, not %s", ordered.Describe(value))
		default:
			texts[key] = fmt.Sprint(value)
		}
	}
	return texts, nil
}

func invalidProperty(property, format string, args ...any) error {
	return fault.Permanent(fault.InvalidProperty, "%s %s", property, fmt.Sprintf(format, args...))
}
