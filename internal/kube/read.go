package kube

import (
	"context"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// address points a request at a collection, or at one object if name is given.
func address(request *rest.Request, resource Resource, namespace, name string) *rest.Request {
	request = request.AbsPath(groupVersionPath(resource.Group, resource.Version)).
		NamespaceIfScoped(namespace, namespace != "").Resource(resource.Plural)
	if name != "" {
		request = request.Name(name)
	}
	return request
}

// Get reads one object. It returns nil, nil only when the server says that this
// very object does not exist; see IsNotServed for the other 404.
func (c *Client) Get(ctx context.Context, ref Ref) (*Object, error) {
	object, err := c.sendForObject(ctx, "read "+ref.String(), func() *rest.Request {
		return address(c.rest.Get(), ref.Resource, ref.Namespace, ref.Name)
	})
	if IsGone(err) {
		return nil, nil
	}
	return object, err
}

func (c *Client) sendForObject(ctx context.Context, what string, build func() *rest.Request) (*Object, error) {
	body, err := c.send(ctx, what, build)
	if err != nil {
		return nil, err
	}
	object := &Object{}
	if err := decode(what, body, &object.Object); err != nil {
		return nil, err
	}
	if object.GetKind() == "" || object.GetAPIVersion() == "" {
		return nil, notAnAPIServer(what)
	}
	return object, nil
}

// Query narrows a List or a Watch. An empty Namespace means all of them.
type Query struct {
	Namespace     string
	LabelSelector string
	FieldSelector string
	// ResourceVersion is where a Watch starts.
	ResourceVersion string
	// Limit and Continue page a List.
	Limit    int
	Continue string
	// MetadataOnly makes a List leave out everything else.
	MetadataOnly bool
}

// Page is one answer to a List.
type Page struct {
	Items           []*Object
	ResourceVersion string
	Continue        string
}

const acceptMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

// List reads one page of a collection.
func (c *Client) List(ctx context.Context, resource Resource, query Query) (Page, error) {
	what := "list " + resource.Plural
	body, err := c.send(ctx, what, func() *rest.Request {
		request := address(c.rest.Get(), resource, query.Namespace, "")
		setParam(request, "labelSelector", query.LabelSelector)
		setParam(request, "fieldSelector", query.FieldSelector)
		setParam(request, "continue", query.Continue)
		if query.Limit > 0 {
			request.Param("limit", strconv.Itoa(query.Limit))
		}
		if query.MetadataOnly {
			// Such a list is our own survey, and its deprecation warnings are not the user's business.
			request.SetHeader("Accept", acceptMetadataList).WarningHandler(rest.NoWarnings{})
		}
		return request
	})
	if err != nil {
		return Page{}, err
	}
	var list struct {
		Kind     string           `json:"kind"`
		Metadata metav1.ListMeta  `json:"metadata"`
		Items    []map[string]any `json:"items"`
	}
	if err := decode(what, body, &list); err != nil {
		return Page{}, err
	}
	if list.Kind == "" {
		return Page{}, notAnAPIServer(what)
	}
	page := Page{ResourceVersion: list.Metadata.ResourceVersion, Continue: list.Metadata.Continue}
	for _, item := range list.Items {
		// Items of a built-in kind come without these two.
		item["apiVersion"], item["kind"] = resource.APIVersion(), resource.Kind
		page.Items = append(page.Items, &Object{Object: item})
	}
	return page, nil
}

func setParam(request *rest.Request, name, value string) {
	if value != "" {
		request.Param(name, value)
	}
}

// Watch opens one watch, whose events hold *Object. It does not retry: the
// caller's loop must reopen a watch anyway.
func (c *Client) Watch(ctx context.Context, resource Resource, query Query) (watch.Interface, error) {
	collection := schema.GroupVersionResource{Group: resource.Group, Version: resource.Version, Resource: resource.Plural}
	watcher, err := dynamic.New(c.rest).Resource(collection).Namespace(query.Namespace).Watch(ctx, metav1.ListOptions{
		LabelSelector:   query.LabelSelector,
		FieldSelector:   query.FieldSelector,
		ResourceVersion: query.ResourceVersion,
	})
	if err != nil {
		return nil, fmt.Errorf("watch %s: %w", resource.Plural, c.classify(err))
	}
	return watcher, nil
}
