package kube

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// client-go's discovery package would double our start-up time, so the few
// documents that we need are read by hand.
type discoveryCache struct {
	mutex     sync.Mutex
	resources map[string][]Resource
	version   string
}

// discover reads a discovery document, and leaves into empty if the server has none at that path.
func (c *Client) discover(ctx context.Context, urlPath string, into runtime.Object) error {
	const alwaysServed = "/apis"
	what := "read " + urlPath
	body, err := c.send(ctx, what, func() *rest.Request { return c.rest.Get().AbsPath(urlPath) })
	switch {
	case IsNotFound(err) && (urlPath == alwaysServed || urlPath == "/api/v1"):
		return notAnAPIServer(what)
	case IsNotFound(err):
		// A proxy that has lost its backend answers 404 too, and that would pass for "deleted".
		return c.discover(ctx, alwaysServed, &metav1.APIGroupList{})
	case err != nil:
		return err
	}
	if err := decode(what, body, into); err != nil || into.GetObjectKind().GroupVersionKind().Kind == "" {
		return notAnAPIServer(what)
	}
	return nil
}

// Resources returns the kinds of one group version, or none if it is not
// served. The answer is remembered until ForgetResources.
func (c *Client) Resources(ctx context.Context, group, version string) ([]Resource, error) {
	c.discovery.mutex.Lock()
	defer c.discovery.mutex.Unlock()
	key := groupVersionPath(group, version)
	if resources, known := c.discovery.resources[key]; known {
		return resources, nil
	}
	resources, err := c.readResources(ctx, group, version, "")
	if err != nil {
		return nil, err
	}
	if c.discovery.resources == nil {
		c.discovery.resources = map[string][]Resource{}
	}
	c.discovery.resources[key] = resources
	return resources, nil
}

// ForgetResources drops what Resources has remembered.
func (c *Client) ForgetResources() {
	c.discovery.mutex.Lock()
	defer c.discovery.mutex.Unlock()
	c.discovery.resources = nil
}

// DeletableResources returns the kinds of one group version whose objects can be deleted.
func (c *Client) DeletableResources(ctx context.Context, group, version string) ([]Resource, error) {
	return c.readResources(ctx, group, version, "delete")
}

func (c *Client) readResources(ctx context.Context, group, version, verb string) ([]Resource, error) {
	var list metav1.APIResourceList
	if err := c.discover(ctx, groupVersionPath(group, version), &list); err != nil {
		return nil, err
	}
	var resources []Resource
	for _, served := range list.APIResources {
		isSubresource := strings.Contains(served.Name, "/")
		if !isSubresource && (verb == "" || slices.Contains(served.Verbs, verb)) {
			resources = append(resources, Resource{group, version, served.Kind, served.Name, served.Namespaced})
		}
	}
	return resources, nil
}

// Versions returns the served versions of a group, the preferred one first.
func (c *Client) Versions(ctx context.Context, group string) ([]string, error) {
	if group == "" {
		return []string{"v1"}, nil
	}
	var served metav1.APIGroup
	if err := c.discover(ctx, path.Join("/apis", group), &served); err != nil {
		return nil, err
	}
	return versionsOf(served), nil
}

// Groups returns the versions of every served group, as Versions does for one.
func (c *Client) Groups(ctx context.Context) (map[string][]string, error) {
	var list metav1.APIGroupList
	if err := c.discover(ctx, "/apis", &list); err != nil {
		return nil, err
	}
	groups := map[string][]string{"": {"v1"}}
	for _, group := range list.Groups {
		groups[group.Name] = versionsOf(group)
	}
	return groups, nil
}

func versionsOf(group metav1.APIGroup) []string {
	var versions []string
	for _, served := range group.Versions {
		if served.Version == group.PreferredVersion.Version {
			versions = slices.Insert(versions, 0, served.Version)
		} else {
			versions = append(versions, served.Version)
		}
	}
	return versions
}

// FindKind returns a kind under any served version of its group.
func (c *Client) FindKind(ctx context.Context, group, kind string) (resource Resource, found bool, err error) {
	versions, err := c.Versions(ctx, group)
	if err != nil {
		return Resource{}, false, err
	}
	for _, version := range versions {
		resources, err := c.Resources(ctx, group, version)
		if err != nil {
			return Resource{}, false, err
		}
		if at := slices.IndexFunc(resources, func(r Resource) bool { return r.Kind == kind }); at >= 0 {
			return resources[at], true, nil
		}
	}
	return Resource{}, false, nil
}
