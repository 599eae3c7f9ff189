package kube

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const discoveryLag = 500 * time.Millisecond

// Locate is Get for an object whose version may have been retired. One and the
// same 404 answers for a deleted CRD and for a retired version, under which the
// object lives on. It returns the address that it read, and nil if there is no object.
func (c *Client) Locate(ctx context.Context, ref Ref) (Ref, *Object, error) {
	object, err := c.Get(ctx, ref)
	if !IsNotServed(err) {
		return ref, object, err
	}
	for pause := firstBackoff; ; pause *= 2 {
		served, found, err := c.findServed(ctx, ref.Resource)
		if err != nil || !found {
			return ref, nil, err
		}
		moved := Ref{Resource: served, Namespace: ref.Namespace, Name: ref.Name}
		if object, err = c.Get(ctx, moved); !IsNotServed(err) {
			return moved, object, err
		}
		// Serving lags behind a change to a CRD.
		if pause > maxBackoff {
			return ref, nil, fault.Transient(fault.UnknownKind, "%s is listed but not served: %w", served.APIVersion(), err)
		}
		if err := Sleep(ctx, pause); err != nil {
			return ref, nil, err
		}
	}
}

// findServed does not take discovery's first no: while a CRD moves to another
// version, there is a moment when discovery lists the kind under neither.
func (c *Client) findServed(ctx context.Context, resource Resource) (served Resource, found bool, err error) {
	c.ForgetResources()
	if served, found, err = c.FindKind(ctx, resource.Group, resource.Kind); err != nil || found {
		return served, found, err
	}
	definition, err := c.Get(ctx, Ref{
		Resource: Resource{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition", Plural: "customresourcedefinitions"},
		Name:     resource.Plural + "." + resource.Group,
	})
	if err != nil {
		if err := Sleep(ctx, discoveryLag); err != nil {
			return served, false, err
		}
		c.ForgetResources()
		return c.FindKind(ctx, resource.Group, resource.Kind)
	}
	if definition == nil {
		return served, false, nil
	}
	// A CRD whose names were never accepted has no objects.
	if accepted, _, _ := unstructured.NestedString(definition.Object, "status", "acceptedNames", "kind"); accepted != resource.Kind {
		return served, false, nil
	}
	versions, _, _ := unstructured.NestedSlice(definition.Object, "spec", "versions")
	for _, item := range versions {
		if version, _ := item.(map[string]any); version["served"] == true {
			resource.Version, _ = version["name"].(string)
			return resource, true, nil
		}
	}
	return served, false, fault.Permanent(fault.UnknownKind,
		"CustomResourceDefinition %s serves no version, so its objects cannot be reached; set `served: true` on one", definition.GetName())
}
