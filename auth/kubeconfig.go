package auth

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

func (c *connection) fromKubeconfig(ctx context.Context, source property, file *kubeconfig) (*rest.Config, error) {
	chosen, err := file.choose(source, c.selection)
	if err != nil {
		return nil, err
	}
	return c.fromChoice(ctx, chosen)
}

func (c *connection) fromChoice(ctx context.Context, chosen choice) (*rest.Config, error) {
	c.host.ContextNamespace(chosen.namespace)
	c.selected, c.user = true, chosen.user.value
	if c.method != nil && c.method.yields && hasTokenOrCertificate(c.user) {
		c.method = nil
	}
	config, err := c.clusterConfig(ctx, chosen.cluster)
	if err != nil {
		return nil, err
	}
	config.Impersonate = rest.ImpersonationConfig{
		UserName: c.user.Impersonate, UID: c.user.ImpersonateUID,
		Groups: c.user.ImpersonateGroups, Extra: c.user.ImpersonateUserExtra,
	}
	switch {
	case c.method != nil:
		return config, nil
	case chosen.missingUser != nil:
		return nil, chosen.missingUser
	}
	return config, c.addUser(ctx, config, chosen)
}

func hasTokenOrCertificate(user clientcmdv1.AuthInfo) bool {
	return user.Token != "" || user.TokenFile != "" || user.ClientCertificate != "" || len(user.ClientCertificateData) > 0
}

func (c *connection) clusterConfig(ctx context.Context, cluster entry[clientcmdv1.Cluster]) (*rest.Config, error) {
	value := cluster.value
	config := &rest.Config{Host: value.Server, DisableCompression: value.DisableCompression}
	config.Insecure, config.ServerName = value.InsecureSkipTLSVerify, value.TLSServerName
	c.serverName = cluster.at.field("server").name
	authority := cluster.pem("certificate-authority", value.CertificateAuthorityData, value.CertificateAuthority)
	if config.Insecure && authority.given() {
		return nil, cluster.at.invalid("has both a certificate authority and insecure-skip-tls-verify; remove insecure-skip-tls-verify to verify the server, or the authority not to")
	}
	if err := c.useProxy(config, cluster.at.child("proxy-url", value.ProxyURL)); err != nil {
		return nil, err
	}
	var err error
	config.CAData, err = loadCA(ctx, authority)
	return config, err
}

// useProxy overrides HTTPS_PROXY and NO_PROXY, which client-go otherwise follows.
func (c *connection) useProxy(config *rest.Config, source property) error {
	address, err := source.text()
	if err != nil || address == "" {
		return err
	}
	proxy, err := url.Parse(address)
	if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
		return source.invalid("must be an http, https or socks5 URL")
	}
	password, _ := proxy.User.Password()
	c.host.Secret(password)
	config.Proxy = http.ProxyURL(proxy)
	return nil
}

// pem prefers the inline form of a field to its path.
func (e entry[T]) pem(field string, data []byte, path string) pemSource {
	if len(data) > 0 {
		return pemSource{e.at.child(field+"-data", string(data)), e.read}
	}
	return pemSource{e.at.child(field, path), e.read}
}

func (c *connection) addUser(ctx context.Context, config *rest.Config, chosen choice) (err error) {
	user, value := chosen.user, chosen.user.value
	if value.TokenFile != "" {
		err = c.useTokenFile(ctx, config, user.at.field("tokenFile"), value.TokenFile, user.origin)
	} else {
		config.BearerToken, err = c.bearerToken(user.at.child("token", value.Token))
	}
	if err != nil {
		return err
	}
	if err := c.useBasicAuth(config, user.at.child("username", value.Username), value.Password); err != nil {
		return err
	}
	err = c.loadClientCertificate(ctx, config,
		user.pem("client-certificate", value.ClientCertificateData, value.ClientCertificate),
		user.pem("client-key", value.ClientKeyData, value.ClientKey))
	// As in kubectl, a static credential comes before a plugin.
	if err != nil || config.BearerToken != "" || config.Username != "" || config.CertData != nil {
		return err
	}
	switch {
	case value.Exec != nil && value.AuthProvider != nil:
		return user.at.invalid("has both exec and auth-provider; remove one")
	case value.Exec != nil:
		return c.useExecPlugin(ctx, config, chosen)
	case value.AuthProvider != nil:
		return c.useAuthProvider(ctx, user)
	}
	return nil
}

func (c *connection) useBasicAuth(config *rest.Config, username property, password string) (err error) {
	if config.Username, err = username.text(); err != nil {
		return err
	}
	switch {
	case config.Username == "" && password != "" && config.BearerToken == "":
		return username.invalid("is missing; a password needs its user name")
	case config.Username == "":
		return nil
	case config.BearerToken != "":
		return username.invalid("is given together with a token; remove one")
	case strings.Contains(config.Username, ":"):
		return username.invalid("must not hold a colon")
	}
	config.Password = password
	// The second is what the header holds, in base64.
	c.host.Secret(password, config.Username+":"+password)
	return nil
}

func (c *connection) useAuthProvider(ctx context.Context, user entry[clientcmdv1.AuthInfo]) (err error) {
	source := user.at.field("auth-provider")
	switch name := user.value.AuthProvider.Name; name {
	case "oidc":
		c.login, err = c.oidcLogin(ctx, source.field("config"), user.value.AuthProvider.Config, user.read)
		return err
	case "gcp", "azure":
		return source.invalid("the %s provider needs an account; set %s", name, builtInAccounts[name])
	default:
		return source.invalid("the provider %q is unknown; use oidc, an exec plugin, a token or a client certificate", name)
	}
}
