package auth

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

// method is an account that the authentication property names.
type method struct {
	// locate, if set, finds the cluster when the configuration names none.
	locate func(context.Context, *connection) (*rest.Config, error)
	// login runs once the cluster is known. Its tokens replace the configuration's own credentials.
	login func(*connection, *rest.Config) (mintToken, error)
	// yields keeps a kubeconfig user's own token or client certificate, and drops the method.
	yields bool
	// recognizes, if set, tells a kubeconfig user that this kind of cluster's own tool wrote.
	recognizes func(clientcmdv1.AuthInfo) bool
}

// chooseMethod returns the method that the authentication property asks for, or nil.
func chooseMethod(host Host, authentication property) (*method, error) {
	known := []string{"gcp_service_account", "azure_service_account", "openshift"}
	if err := authentication.allowOnly(append(known, awsKeys...)...); err != nil {
		return nil, err
	}
	given := slices.DeleteFunc(authentication.keys(), func(key string) bool { return slices.Contains(awsKeys, key) })
	hasAWS := len(given) < len(authentication.keys())
	switch {
	case len(given) > 1, hasAWS && len(given) > 0:
		return nil, authentication.invalid("names more than one account (%s); keep one", strings.Join(authentication.keys(), ", "))
	case hasAWS:
		return awsMethod(host, authentication)
	case len(given) == 0:
		return nil, nil
	}
	build := map[string]func(Host, property) (*method, error){
		"gcp_service_account": gcpMethod, "azure_service_account": azureMethod, "openshift": openShiftMethod,
	}
	return build[given[0]](host, authentication.field(given[0]))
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
	if err := configuration.allowOnly(slices.Concat(variantKeys, selectorKeys, kubeconfigKeys)...); err != nil {
		return nil, err
	}
	c.configuration = configuration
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
	if len(variants) == 0 && c.method != nil && c.method.locate != nil {
		return c.method.locate(ctx, c)
	} else if len(variants) == 0 {
		return c.fromAmbient(ctx, configuration)
	}
	if c.tokenReplacesUser && len(variants) > 1 && namesOnlyAUser(options) {
		if err := c.replaceUser(options.field("api_key")); err != nil {
			return nil, err
		}
		variants = variants[:len(variants)-1]
	}
	first := variants[0]
	for _, other := range variants[1:] {
		c.host.Warn(fmt.Sprintf("%s is ignored, because %s names the cluster", other.property.name, first.property.name))
	}
	return first.load(ctx, first.property)
}
