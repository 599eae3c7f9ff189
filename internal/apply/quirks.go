package apply

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// This file makes up for the faults of old servers that do have server-side apply.

// spellOut rewrites an object whose apply an old server has refused for a port
// without a protocol or a quantity without quotes. It reports whether that changed anything.
func spellOut(ref kube.Ref, object map[string]any, refusal error) bool {
	if !fault.Is(refusal, kube.ReasonInvalid) {
		return false
	}
	before := field.Copy(object)
	// The server may name only the first of the two.
	omitsProtocol := strings.Contains(refusal.Error(), `omits key field "protocol"`)
	if omitsProtocol {
		addProtocols(object["spec"])
	}
	if (omitsProtocol || strings.Contains(refusal.Error(), "expected string")) && !IsCustom(ref.Resource) && !isCRD(ref) {
		addProtocols(object["spec"])
		quoteQuantities(object["spec"], false)
	}
	return !reflect.DeepEqual(before, object)
}

// Every number at or under these keys is a quantity.
var quantityKeys = []string{
	"limits", "requests", "hard", "capacity", "overhead", "sizeLimit", "divisor", "averageValue", "targetValue", "targetAverageValue",
}

func quoteQuantities(value any, isQuantity bool) any {
	switch typed := value.(type) {
	case map[string]any:
		for key, item := range typed {
			typed[key] = quoteQuantities(item, isQuantity || slices.Contains(quantityKeys, key))
		}
	case []any:
		for i, item := range typed {
			typed[i] = quoteQuantities(item, isQuantity)
		}
	case int64, float64:
		if isQuantity {
			return fmt.Sprint(typed)
		}
	}
	return value
}

// addProtocols gives each port the protocol that the server would.
func addProtocols(value any) {
	switch typed := value.(type) {
	case map[string]any:
		ports, _ := typed["ports"].([]any)
		for _, item := range ports {
			if port, isMap := item.(map[string]any); isMap && port["protocol"] == nil {
				port["protocol"] = "TCP"
			}
		}
		for _, item := range typed {
			addProtocols(item)
		}
	case []any:
		for _, item := range typed {
			addProtocols(item)
		}
	}
}

// defaultProtocols is addProtocols for the kinds whose default we know.
func defaultProtocols(ref kube.Ref, object map[string]any) {
	if !IsCustom(ref.Resource) && !isCRD(ref) {
		addProtocols(object["spec"])
	}
}

// keepsDropped reports that an apply would leave in place a field that has left
// the definition. Before 1.19 it removes only the items of lists and maps.
func (e *Engine) keepsDropped(ctx context.Context, step *Step, predicted *kube.Object) (bool, error) {
	ours, theirs := e.splitFields(step)
	desired, without := e.desired(step), field.Copy(predicted.Object)
	defaultProtocols(step.Ref, desired)
	ours.removeUndeclared(without, desired, theirs)
	if !slices.ContainsFunc(field.Diff(predicted.Object, without), func(difference field.Difference) bool {
		_, declared := difference.Path.Get(desired)
		return difference.After == nil && !declared
	}) {
		return false, nil
	}
	// On later servers, what stays is a default.
	text, err := e.Client.ServerVersion(ctx)
	if kube.IsForbidden(err) {
		return false, nil
	}
	release, _ := version.ParseGeneric(text)
	return release != nil && release.LessThan(version.MajorMinor(1, 19)), err
}

// withoutDropped works out the object that a later server's apply would leave.
func (e *Engine) withoutDropped(step *Step) map[string]any {
	target := field.Copy(step.Live.Object)
	ours, theirs := e.splitFields(step)
	ours.claimContainers(nil)
	desired := e.desired(step)
	defaultProtocols(step.Ref, desired)
	ours.removeUndeclared(target, desired, theirs)
	mergeDeclared(step.Ref, nil, target, desired)
	keepAllocated(step, target)
	return target
}

func (s fieldSet) claimContainers(path []string) {
	for key := range s {
		child, _ := s.child(key)
		child.claimContainers(append(slices.Clip(path), strings.TrimPrefix(key, "f:")))
	}
	if len(s) > 0 && !isCommonGround(path) {
		s["."] = map[string]any{}
	}
}

// keepAllocated gives a Service back its address and node ports, as later servers do by themselves.
func keepAllocated(step *Step, target map[string]any) {
	spec, liveSpec := mapAt(target, field.Keys("spec")), mapAt(step.Live.Object, field.Keys("spec"))
	if !step.Ref.Is("", "Service") || spec == nil || spec["type"] == "ExternalName" {
		return
	}
	keep := func(into, from any, key string) {
		path := field.Keys(key)
		value, had := path.Get(from)
		if object, isMap := into.(map[string]any); isMap && had && object[key] == nil {
			object[key] = value
		}
	}
	keep(spec, liveSpec, "clusterIP")
	if spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local" {
		keep(spec, liveSpec, "healthCheckNodePort")
	}
	if spec["type"] == "NodePort" || spec["type"] == "LoadBalancer" {
		ports, _ := spec["ports"].([]any)
		for i, key := range itemKeys(step.Ref, []string{"spec", "ports"}, ports) {
			livePort, _ := member(liveSpec["ports"], key)
			keep(ports[i], livePort, "nodePort")
		}
	}
}

// refusesDryRun reports a webhook that has not declared itself free of side effects, as was the default before 1.22.
func refusesDryRun(err error) bool {
	return err != nil && strings.Contains(err.Error(), "does not support dry run")
}

// guess stands in for a dry run that the server refuses. It knows no defaults.
func (e *Engine) guess(step *Step) (*kube.Object, error) {
	e.Report.Warn("%s: an admission webhook forbids dry runs, so the comparison is rough and may show a difference that is none; "+
		"set `sideEffects: None` on the webhook if that is true", step.Ref)
	if step.byPatch {
		guessed := &kube.Object{Object: e.patched(step, e.desired(step))}
		return guessed, e.checkRecords(step, guessed)
	}
	target := e.withoutDropped(step)
	step.repair = field.MergePatch(step.Live.Object, target)
	if len(e.rivals(step)) > 0 {
		// A patch would pass over their fields, where the apply stops.
		step.repair = nil
	}
	return &kube.Object{Object: target}, nil
}
