// Package apimapping finds the API resource of an object: from a node's
// api_mapping, a built-in table, or the server's list for one group version.
// It converts an object whose version the server no longer serves.
package apimapping

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Resolver resolves kinds on one server. It is safe for concurrent use.
type Resolver struct {
	client *kube.Client
	warn   func(string)

	mutex    sync.Mutex
	declared []kube.Resource
}

// New returns a resolver that reports each conversion to warn, which may be nil.
func New(client *kube.Client, warn func(string)) *Resolver {
	if warn == nil {
		warn = func(string) {}
	}
	return &Resolver{client: client, warn: warn}
}

// Resolve returns the resource of an object, and sets the object's apiVersion
// and kind to match. A removed version is converted in place.
func (r *Resolver) Resolve(ctx context.Context, object map[string]any, hints Hints) (kube.Resource, error) {
	want, err := newRequest(object, hints)
	if err != nil {
		return kube.Resource{}, err
	}
	var resource kube.Resource
	switch {
	case want.apiVersion != "":
		resource, err = r.atVersion(ctx, want, object)
	case want.group != "":
		resource, err = r.inGroup(ctx, want)
	default:
		resource, err = r.usual(ctx, want, object)
	}
	if err != nil {
		if fault.Is(err, fault.UnknownKind) {
			// A caller that waits for a CRD must see it arrive.
			r.client.ForgetResources()
		}
		return kube.Resource{}, err
	}
	object["apiVersion"], object["kind"] = resource.APIVersion(), resource.Kind
	return resource, nil
}

func (r *Resolver) atVersion(ctx context.Context, want request, object map[string]any) (kube.Resource, error) {
	resource, found, err := r.served(ctx, want.apiVersion, want)
	if at := split(want.apiVersion); kube.IsForbidden(err) && want.plural != "" && want.kind != "" {
		resource = kube.Resource{Group: at.Group, Version: at.Version, Kind: want.kind, Plural: want.plural, Namespaced: !want.clusterScoped}
		if row, isBuiltin := rowAt(want.apiVersion, want.kind); isBuiltin {
			resource.Namespaced = row.has(namespaced)
		}
		return resource, nil
	}
	if found || err != nil {
		return resource, err
	}
	row, isBuiltin := rowAt(want.apiVersion, want.kind)
	if !isBuiltin || row.apiVersion == want.apiVersion {
		return kube.Resource{}, r.unknown(ctx, want)
	}
	if row.apiVersion == "" {
		return kube.Resource{}, withoutSuccessor(row.kind)
	}
	if resource, found, err = r.served(ctx, row.apiVersion, want); err != nil {
		return kube.Resource{}, err
	} else if !found {
		return kube.Resource{}, r.unknown(ctx, want)
	}
	name := row.kind
	if own := text(child(object, "metadata"), "name"); own != "" {
		name += " " + own
	}
	if err := convert(object, row.kind, want.apiVersion); err != nil {
		return kube.Resource{}, fault.Permanent(fault.RemovedAPI, "%s: this server no longer serves %s; rewrite the definition for %s, which replaced it: %w",
			name, want.apiVersion, row.apiVersion, err)
	}
	r.warn(fmt.Sprintf("%s: this server no longer serves %s, so the definition was converted to %s", name, want.apiVersion, row.apiVersion))
	return resource, nil
}

func (r *Resolver) inGroup(ctx context.Context, want request) (kube.Resource, error) {
	if declared := r.declarations(want); len(declared) > 0 {
		return declared[0], nil
	}
	resource, found, err := r.client.FindKind(ctx, want.group, want.kind)
	if !found && err == nil {
		err = r.unknown(ctx, want)
	}
	return resource, err
}

// usual finds the newest served version of a kind that came without one.
func (r *Resolver) usual(ctx context.Context, want request, object map[string]any) (kube.Resource, error) {
	row, isBuiltin := usualRow(want.kind)
	versions := row.versions()
	switch {
	case !isBuiltin:
		if declared := r.declarations(want); len(declared) > 0 {
			if slices.ContainsFunc(declared, func(other kube.Resource) bool { return other.Group != declared[0].Group }) {
				return kube.Resource{}, fault.Permanent(fault.InvalidDefinition, "several groups define the kind %s; write its apiVersion as GROUP/VERSION", want.kind)
			}
			return declared[0], nil
		}
		versions = []string{"v1"}
	case want.kind == "HorizontalPodAutoscaler" && child(object, "spec")["targetCPUUtilizationPercentage"] != nil:
		versions = []string{"autoscaling/v1"}
	}
	for _, apiVersion := range versions {
		if resource, found, err := r.served(ctx, apiVersion, want); found || err != nil {
			return resource, err
		}
	}
	if isBuiltin && row.apiVersion == "" {
		return kube.Resource{}, withoutSuccessor(row.kind)
	}
	return kube.Resource{}, r.unknown(ctx, want)
}

// served asks the server only when neither the table nor a declared CRD can tell.
func (r *Resolver) served(ctx context.Context, apiVersion string, want request) (resource kube.Resource, found bool, err error) {
	if row, _ := rowAt(apiVersion, want.kind); row.apiVersion == apiVersion && row.has(stable) {
		return row.resource(), true, nil
	}
	for _, declared := range r.declarations(want) {
		if declared.APIVersion() == apiVersion {
			return declared, true, nil
		}
	}
	at := split(apiVersion)
	resources, err := r.client.Resources(ctx, at.Group, at.Version)
	if err != nil {
		return kube.Resource{}, false, fmt.Errorf("look up the kind %s: %w", want.name(), err)
	}
	for _, candidate := range resources {
		if want.matches(candidate.Kind, candidate.Plural) {
			return candidate, true, nil
		}
	}
	return kube.Resource{}, false, nil
}

// Declare makes the kind of a CustomResourceDefinition, v1 or v1beta1, resolve
// before the server knows it. What is malformed is left for the server to refuse.
func (r *Resolver) Declare(crd map[string]any) {
	spec := child(crd, "spec")
	names := child(spec, "names")
	resource := kube.Resource{Group: text(spec, "group"), Kind: text(names, "kind"), Plural: text(names, "plural"), Namespaced: spec["scope"] != "Cluster"}
	var served []kube.Resource
	for _, version := range crdVersions(spec) {
		resource.Version = text(version, "name")
		switch {
		case version["served"] != true || !isAPIName(resource.Group) || !isAPIName(resource.Version) || !isAPIName(resource.Plural):
		case version["storage"] == true:
			served = slices.Insert(served, 0, resource)
		default:
			served = append(served, resource)
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.declared = append(r.declared, served...)
}

// declarations returns the declared versions of a kind, the stored one first.
func (r *Resolver) declarations(want request) []kube.Resource {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	group := cmp.Or(want.group, groupOf(want.apiVersion))
	return slices.DeleteFunc(slices.Clone(r.declared), func(declared kube.Resource) bool {
		return !want.matches(declared.Kind, declared.Plural) || group != "" && declared.Group != group
	})
}
