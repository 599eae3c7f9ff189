package operations

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// connectTo connects, and returns the address that resource, namespace and name give.
func (r *run) connectTo(ctx context.Context, in *verbInputs) (kube.Ref, error) {
	if err := r.connect(ctx); err != nil {
		return kube.Ref{}, err
	}
	resource, err := r.findResource(ctx, in.text("resource"))
	ref := kube.Ref{Resource: resource, Name: in.name}
	if resource.Namespaced {
		ref.Namespace = in.namespace
	}
	return ref, err
}

// findResource takes a kind, a plural or a short name. A custom one needs its
// ".group", so that a new CRD never changes what a name deletes.
func (r *run) findResource(ctx context.Context, given string) (kube.Resource, error) {
	name, group, grouped := strings.Cut(strings.ToLower(given), ".")
	name = cmp.Or(shortNames()[name], name)
	served, err := r.client.Groups(ctx)
	if err != nil {
		return kube.Resource{}, err
	}
	groups := []string{group}
	if !grouped {
		groups = slices.DeleteFunc(slices.Sorted(maps.Keys(served)), func(group string) bool {
			return apply.IsCustom(kube.Resource{Group: group}) || group == "metrics.k8s.io"
		})
	}
	for _, group := range groups {
		for _, version := range served[group] {
			resources, err := r.client.Resources(ctx, group, version)
			if err != nil {
				return kube.Resource{}, err
			}
			for _, resource := range resources {
				if resource.Plural == name || strings.ToLower(resource.Kind) == name {
					return resource, nil
				}
			}
		}
	}
	return kube.Resource{}, fault.Permanent(fault.UnknownKind,
		"the server has no resource %q; give one kind, such as deployment, or a custom one with its group, such as widgets.example.com", given)
}

func shortNames() map[string]string {
	return map[string]string{
		"cj": "cronjobs", "cm": "configmaps", "crd": "customresourcedefinitions", "deploy": "deployments", "ds": "daemonsets",
		"ep": "endpoints", "hpa": "horizontalpodautoscalers", "ing": "ingresses", "netpol": "networkpolicies", "ns": "namespaces",
		"pdb": "poddisruptionbudgets", "po": "pods", "pv": "persistentvolumes", "pvc": "persistentvolumeclaims",
		"rc": "replicationcontrollers", "rs": "replicasets", "sa": "serviceaccounts", "sc": "storageclasses",
		"sts": "statefulsets", "svc": "services",
	}
}

// hintForAbsent is for scripts from the time when kubectl run made a ReplicationController.
func hintForAbsent(ref kube.Ref) string {
	if ref.Is("", "ReplicationController") {
		return "; kube_run makes a Deployment, so try resource=deployment"
	}
	return ""
}
