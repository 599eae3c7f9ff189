package auth

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

// selectorKeys choose among a kubeconfig's entries.
var selectorKeys = []string{"context", "context_cluster", "context_user"}

func (c *connection) fromKubeconfig(ctx context.Context, source property, file *kubeconfig) (*rest.Config, error) {
	names := slices.Sorted(maps.Keys(file.contexts))
	current := file.current
	switch {
	case len(names) == 0:
		return nil, source.invalid("the kubeconfig has no contexts; add one that names a cluster and a user")
	case current == "" && len(names) == 1:
		current = names[0]
	case current == "":
		return nil, source.invalid("the kubeconfig has no current-context; set it to one of %q", names)
	}
	chosen, ok := file.contexts[current]
	if !ok {
		return nil, source.invalid("the kubeconfig has no context %q; it has %q", current, names)
	}
	cluster, ok := file.clusters[chosen.value.Cluster]
	if !ok {
		return nil, chosen.at.invalid("names the cluster %q, which is not defined", chosen.value.Cluster)
	}
	config, err := c.clusterConfig(ctx, cluster)
	if err != nil {
		return nil, err
	}
	user, ok := file.users[chosen.value.AuthInfo]
	if c.user = user.value; ok {
		config.Impersonate = rest.ImpersonationConfig{
			UserName: user.value.Impersonate, UID: user.value.ImpersonateUID,
			Groups: user.value.ImpersonateGroups, Extra: user.value.ImpersonateUserExtra,
		}
	}
	switch {
	case c.method != nil, !ok && chosen.value.AuthInfo == "":
		return config, nil
	case !ok:
		return nil, chosen.at.invalid("names the user %q, which is not defined", chosen.value.AuthInfo)
	}
	return config, c.addUser(ctx, config, user)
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
	if value.ProxyURL != "" {
		proxy, err := url.Parse(value.ProxyURL)
		if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
			return nil, cluster.at.field("proxy-url").invalid("must be an http, https or socks5 URL")
		}
		password, _ := proxy.User.Password()
		c.host.Secret(password)
		config.Proxy = http.ProxyURL(proxy)
	}
	var err error
	config.CAData, err = loadCA(ctx, authority)
	return config, err
}

// pem prefers the inline form of a field to its path.
func (e entry[T]) pem(field string, data []byte, path string) pemSource {
	if len(data) > 0 {
		return pemSource{e.at.child(field+"-data", string(data)), e.read}
	}
	return pemSource{e.at.child(field, path), e.read}
}

func (c *connection) addUser(ctx context.Context, config *rest.Config, user entry[clientcmdv1.AuthInfo]) (err error) {
	value := user.value
	token := user.at.child("token", value.Token)
	if value.TokenFile != "" {
		token = user.at.field("tokenFile")
		data, err := user.read(ctx, value.TokenFile)
		if err != nil {
			return token.unreadable(err)
		}
		if token.value = string(data); !token.given() {
			return token.invalid("the file is empty")
		}
	}
	if config.BearerToken, err = c.bearerToken(token); err != nil {
		return err
	}
	config.Username, config.Password = value.Username, value.Password
	if config.BearerToken != "" && config.Username != "" {
		return user.at.invalid("has both a token and a username; remove one")
	}
	err = c.loadClientCertificate(ctx, config,
		user.pem("client-certificate", value.ClientCertificateData, value.ClientCertificate),
		user.pem("client-key", value.ClientKeyData, value.ClientKey))
	// As in kubectl, a static credential comes before a plugin.
	if err != nil || config.BearerToken != "" || config.Username != "" || config.CertData != nil {
		return err
	}
	const instead = "are not supported; use a token, a client certificate or authentication.gcp_service_account"
	switch {
	case value.Exec != nil:
		return user.at.field("exec").invalid("exec plugins " + instead)
	case value.AuthProvider != nil:
		return user.at.field("auth-provider").invalid("auth providers " + instead)
	}
	return nil
}
