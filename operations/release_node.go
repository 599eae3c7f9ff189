package operations

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	helmReleaseType        = "cloudify.nodes.helm.Release"
	upgradeReleaseWorkflow = "upgrade_release"
	maxReleaseName         = 53
	defaultReleaseTimeout  = 15 * time.Minute
)

// readReleaseNode is readNode for a Release.
func readReleaseNode(params protocol.Params, inputs *ordered.Map, needs []string) (*node, error) {
	types, err := dsltype.HelmPlugin()
	if err != nil {
		return nil, err
	}
	n := &node{inputs: inputs, hierarchy: hierarchyOf(types, params.Node), concurrency: 8}
	if n.properties, err = ordered.DecodeMap(params.Node.Properties); err != nil {
		return nil, fault.Permanent(fault.InvalidParams, "the properties of node %s: %w", params.Node.ID, err)
	}
	// A mistake in a property that a deletion does without must not strand the release.
	if complete, err := types.Complete(n.hierarchy, n.properties); err == nil {
		n.properties = complete
	} else if external := n.properties.Get("use_external_resource"); needs == nil || external != nil && external != true && external != false {
		return nil, fmt.Errorf("node %s: %w", params.Node.ID, err)
	}
	n.policy = apply.Policy{
		External:      n.flag("use_external_resource"),
		TakeOwnership: n.flag("take_ownership"),
		AllowDataLoss: n.value(protocol.InputAllowDataLoss) == true,
		SiblingsStay:  params.WorkflowID != "" && params.WorkflowID != "uninstall",
	}
	return n, n.readMoves(params)
}

// releaseSpec is what a node and an operation's inputs ask of a release.
type releaseSpec struct {
	// address lacks its namespace until connect, unless a flag names that.
	address  release.Address
	settings release.Settings
	chart    release.Chart
	values   release.Values
}

// readReleaseSpec reads all that it can, even if it returns an error.
func (r *run) readReleaseSpec() (releaseSpec, error) { return r.releaseSpecWith(r.node.inputs) }

func (r *run) releaseSpecWith(inputs *ordered.Map) (releaseSpec, error) {
	spec := releaseSpec{settings: release.DefaultSettings(defaultReleaseTimeout)}
	if limit, _ := r.node.properties.Get("max_sleep_time").(int64); limit > 0 {
		spec.settings.Timeout = seconds(float64(limit))
	}
	var sourceErr error
	spec.chart, spec.values, sourceErr = r.chartAndValues(inputs)
	config := r.node.properties.Child("resource_config")
	err := cmp.Or(spec.takeFlags("resource_config.flags", config.Get("flags")), spec.takeFlags("the input flags", inputs.Get("flags")), sourceErr)

	spec.address = release.Address{Namespace: spec.settings.Namespace, Name: config.Text("name")}
	if name := spec.address.Name; len(name) > maxReleaseName || validation.IsDNS1123Subdomain(name) != nil {
		err = invalidProperty("resource_config.name", "must be a release's name: at most %d lower-case letters, digits, '-' and '.'", maxReleaseName)
	}
	return spec, err
}

func (s *releaseSpec) takeFlags(property string, list any) error {
	entries, first := namedEntries(property, list)
	for i, entry := range entries {
		if err := s.takeFlag(entry); err != nil && first == nil {
			first = fmt.Errorf("%s[%d]: %w", property, i, err)
		}
	}
	return first
}

func (s *releaseSpec) takeFlag(entry *ordered.Map) error {
	// A name written as password=... must not be quoted whole.
	name, _, hasValue := strings.Cut(entry.Text("name"), "=")
	if hasValue {
		return invalidProperty("its name", "holds '='; put the value of %s under the key value", name)
	}
	var value string
	switch given := entry.Get("value").(type) {
	case nil:
	case *ordered.Map, []any, float64:
		return invalidProperty("the value of "+name, "must be a string, not %s; put it in quotes", ordered.Describe(given))
	default:
		value = fmt.Sprint(given)
	}
	for _, take := range []func(name, value string) (bool, error){s.settings.TakeFlag, s.chart.TakeFlag, s.values.TakeFlag} {
		if taken, err := take(name, value); taken || err != nil {
			return err
		}
	}
	known := slices.Concat(release.SettingsFlags(), release.ChartFlags(), release.ValuesFlags())
	return fault.Permanent(fault.InvalidProperty, "unknown flag %q%s", name, cmp.Or(dsltype.Suggest(name, known), "; docs/helm.md lists the flags"))
}
