package kube

import (
	"context"
	"encoding/json"

	"k8s.io/client-go/rest"
)

// ServerVersion returns the server's release, such as "v1.34.3". The answer is remembered.
func (c *Client) ServerVersion(ctx context.Context) (string, error) {
	c.discovery.mutex.Lock()
	defer c.discovery.mutex.Unlock()
	if c.discovery.version != "" {
		return c.discovery.version, nil
	}
	const what = "read /version"
	body, err := c.send(ctx, what, func() *rest.Request { return c.rest.Get().AbsPath("/version") })
	if err != nil {
		return "", err
	}
	var version struct {
		GitVersion string `json:"gitVersion"`
	}
	if decode(what, body, &version) != nil || version.GitVersion == "" {
		return "", notAnAPIServer(what)
	}
	c.discovery.version = version.GitVersion
	return version.GitVersion, nil
}

// Identity is a user as the server knows it.
type Identity struct {
	Name   string   `json:"username"`
	Groups []string `json:"groups"`
}

// Identity asks who we are. Servers before 1.28 do not tell; the name is then
// the one in the token or certificate, if there is any.
func (c *Client) Identity(ctx context.Context) (Identity, error) {
	var status struct {
		User Identity `json:"userInfo"`
	}
	err := c.review(ctx, Resource{Group: "authentication.k8s.io", Version: "v1", Kind: "SelfSubjectReview", Plural: "selfsubjectreviews"}, nil, &status)
	if IsNotFound(err) || IsForbidden(err) {
		return Identity{Name: c.credential().subject}, nil
	}
	return status.User, err
}

// Allowed asks whether we may use a verb. Without a name, the question is for every object.
func (c *Client) Allowed(ctx context.Context, verb string, ref Ref) (bool, error) {
	var status struct {
		Allowed bool `json:"allowed"`
	}
	err := c.review(ctx, Resource{Group: "authorization.k8s.io", Version: "v1", Kind: "SelfSubjectAccessReview", Plural: "selfsubjectaccessreviews"},
		map[string]any{"resourceAttributes": map[string]string{
			"verb": verb, "group": ref.Group, "resource": ref.Plural, "namespace": ref.Namespace, "name": ref.Name,
		}}, &status)
	return status.Allowed, err
}

// review posts a question, which the server answers and does not store.
func (c *Client) review(ctx context.Context, resource Resource, spec map[string]any, status any) error {
	question := map[string]any{"apiVersion": resource.APIVersion(), "kind": resource.Kind}
	if spec != nil {
		question["spec"] = spec
	}
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	what := "ask for a " + resource.Kind
	answer, err := c.send(ctx, what, func() *rest.Request {
		return address(c.rest.Post(), resource, "", "").SetHeader("Content-Type", "application/json").Body(body)
	})
	if err != nil {
		return err
	}
	return decode(what, answer, &struct {
		Status any `json:"status"`
	}{status})
}
