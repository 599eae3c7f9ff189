package operations

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/ready"
)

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
