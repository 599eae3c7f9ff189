package auth

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

const (
	// aksServerID is the audience of every cluster with managed Entra ID, in every cloud.
	aksServerID = "6dae42f8-4368-4678-94ff-3960e28e3630"
	// azureCLIClientID is the public client that a user with no application of their own signs in to.
	azureCLIClientID = "04b07795-8ddb-461a-bbee-02f9e1bf7b46"
)

// azureMethod fetches an AKS cluster's kubeconfig, and stands in for kubelogin.
func azureMethod(host Host, source property) (*method, error) {
	account, err := parseAzureAccount(host, source)
	if err != nil {
		return nil, err
	}
	return &method{locate: account.locate, login: account.clusterLogin, yields: true}, nil
}

func (a *azureAccount) clusterLogin(c *connection, _ *rest.Config) (mintToken, error) {
	hint := func(flag, short, key string) string { return kubeloginHint(c.user, flag, short, key) }
	cloud := cmp.Or(a.cloud, azureCloudNamed(hint("--environment", "-e", "environment")), &azureClouds[0])
	return a.minter(cloud, cmp.Or(a.tenant, hint("--tenant-id", "-t", "tenant-id")),
		cmp.Or(hint("--server-id", "", "apiserver-id"), aksServerID))
}

// kubeloginHint reads a setting from a kubelogin command or from the older azure provider.
func kubeloginHint(user clientcmdv1.AuthInfo, flag, short, key string) string {
	if user.AuthProvider != nil && user.AuthProvider.Name == "azure" {
		return user.AuthProvider.Config[key]
	}
	if user.Exec == nil || !slices.Contains(user.Exec.Args, "get-token") {
		return ""
	}
	for i, arg := range user.Exec.Args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case name == "" || name != flag && name != short:
		case joined:
			return value
		case i+1 < len(user.Exec.Args):
			return user.Exec.Args[i+1]
		}
	}
	return ""
}

// minter asks Entra ID for tokens for one audience.
func (a *azureAccount) minter(cloud *azureCloud, tenant, audience string) (mintToken, error) {
	config := &clientcredentials.Config{
		ClientID: a.clientID, ClientSecret: a.clientSecret,
		Scopes: []string{audience + "/.default"}, AuthStyle: oauth2.AuthStyleInParams,
	}
	if a.username != "" {
		tenant, config.ClientID = cmp.Or(tenant, "organizations"), cmp.Or(a.clientID, azureCLIClientID)
		config.EndpointParams = url.Values{"grant_type": {"password"}, "username": {a.username}, "password": {a.password}}
	}
	segment, err := a.pathSegment("tenant_id", tenant)
	if err != nil {
		return nil, err
	}
	config.TokenURL = cmp.Or(a.login, cloud.login) + "/" + segment + "/oauth2/v2.0/token"
	return func(ctx context.Context) (*oauth2.Token, error) { return exchange(ctx, a.source, config.TokenSource) }, nil
}

// pathSegment refuses what a server might read as another path, even when it is escaped.
func (a *azureAccount) pathSegment(key, value string) (string, error) {
	if value == "" {
		return "", a.source.field(key).invalid("is missing")
	}
	if strings.Trim(value, ".") == "" || strings.ContainsAny(value, `/\`) {
		return "", a.source.field(key).invalid("must be a name or an id, not a path")
	}
	return url.PathEscape(value), nil
}
