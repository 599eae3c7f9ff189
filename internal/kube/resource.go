// Package kube talks to one API server: requests by name, the resource list of
// one group version, and the class of each error. It knows nothing of Cloudify.
package kube

import (
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is any object of the API.
type Object = unstructured.Unstructured

// Resource is one served kind.
type Resource struct {
	Group      string
	Version    string
	Kind       string
	Plural     string
	Namespaced bool
}

// APIVersion gives "group/version", or "version" for the core group.
func (r Resource) APIVersion() string {
	return schema.GroupVersion{Group: r.Group, Version: r.Version}.String()
}

// GroupKind names the kind whatever its version.
func (r Resource) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

// Is reports whether the resource is the given kind of the given group.
func (r Resource) Is(group, kind string) bool { return r.Group == group && r.Kind == kind }

// Ref is the address of one object.
type Ref struct {
	Resource
	Namespace string
	Name      string
}

// ID is an object's identity: never its version, file or position.
type ID struct {
	Group, Kind, Namespace, Name string
}

// ID returns the identity of the object at this address.
func (r Ref) ID() ID { return ID{r.Group, r.Kind, r.Namespace, r.Name} }

// String gives "Kind namespace/name", or "Kind name" outside a namespace.
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

func groupVersionPath(group, version string) string {
	if group == "" {
		return path.Join("/api", version)
	}
	return path.Join("/apis", group, version)
}
