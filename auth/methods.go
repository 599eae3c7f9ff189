package auth

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/rest"
)

// chooseLogin returns the method that the authentication property asks for, or nil.
func chooseLogin(host Host, authentication property) (mintToken, error) {
	var login mintToken
	for _, key := range authentication.keys() {
		var err error
		switch method := authentication.field(key); key {
		case "gcp_service_account":
			login, err = gcpLogin(host, method)
		default:
			err = method.invalid("this authentication method is not supported; use gcp_service_account, or a token or client certificate under configuration")
		}
		if err != nil {
			return nil, err
		}
	}
	return login, nil
}

// variant is one way to name a cluster.
type variant struct {
	property property
	given    bool
	load     func(context.Context, property) (*rest.Config, error)
}

// locate uses the first variant that is given. When that one is broken it does
// not try the next, which might be another cluster.
func (c *connection) locate(ctx context.Context, configuration property) (*rest.Config, error) {
	kubeconfigKeys := []string{"apiVersion", "kind", "clusters", "contexts", "users", "current-context", "preferences", "extensions"}
	variantKeys := []string{"blueprint_file_name", "manager_file_path", "file_content", "api_options"}
	if err := configuration.allowOnly(append(variantKeys, kubeconfigKeys...)...); err != nil {
		return nil, err
	}
	named := func(key string, load func(context.Context, property) (*rest.Config, error)) variant {
		return variant{configuration.field(key), configuration.field(key).given(), load}
	}
	isKubeconfig := slices.ContainsFunc(configuration.keys(), func(key string) bool { return slices.Contains(kubeconfigKeys, key) })
	options := configuration.field("api_options")
	variants := slices.DeleteFunc([]variant{
		named("blueprint_file_name", c.fromBlueprintFile),
		named("manager_file_path", c.fromManagerFile),
		named("file_content", c.fromContent),
		{configuration, isKubeconfig, c.fromContent},
		{options, options.given() && !slices.Equal(options.keys(), []string{"debug"}), c.fromAPIOptions},
	}, func(v variant) bool { return !v.given })
	if len(variants) == 0 {
		return c.fromAmbient(ctx, configuration)
	}
	first := variants[0]
	for _, other := range variants[1:] {
		c.host.Warn(fmt.Sprintf("%s is ignored, because %s names the cluster", other.property.name, first.property.name))
	}
	return first.load(ctx, first.property)
}
