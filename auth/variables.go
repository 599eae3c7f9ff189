package auth

import (
	"context"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

// The variables of Terraform's provider that override a part of the connection.
var (
	clusterVariables    = []string{"KUBE_HOST", "KUBE_CLUSTER_CA_CERT_DATA", "KUBE_TLS_SERVER_NAME", "KUBE_PROXY_URL"}
	credentialVariables = []string{"KUBE_TOKEN", "KUBE_USER", "KUBE_PASSWORD", "KUBE_CLIENT_CERT_DATA", "KUBE_CLIENT_KEY_DATA"}
)

func (h Host) firstVariable(names []string) property {
	for _, name := range names {
		if variable := h.variable(name); variable.given() {
			return variable
		}
	}
	return property{}
}

// overridingVariable returns the first such variable that is set. None counts
// for a node that chooses from the kubeconfig: they may be another cluster's.
func (c *connection) overridingVariable() (property, error) {
	insecure, err := c.host.variable("KUBE_INSECURE").boolean(false)
	if err != nil {
		return property{}, err
	}
	override := c.host.firstVariable(slices.Concat(clusterVariables, credentialVariables))
	if insecure && !override.given() {
		override = c.host.variable("KUBE_INSECURE")
	}
	selector, selects := c.selection.first()
	switch {
	case !selects || !override.given():
		return override, nil
	case override.name == "KUBE_HOST" && selector.name == c.selection.user.name:
		return property{}, selector.invalid("a kubeconfig's user is not sent to KUBE_HOST; set context too, or unset KUBE_HOST")
	}
	c.host.Warn(override.name + " is ignored, because " + selector.name + " chooses from the kubeconfig")
	return property{}, nil
}

// fromVariables lays the variables over a kubeconfig's choice, if there is one.
func (c *connection) fromVariables(ctx context.Context, chosen *choice) (*rest.Config, error) {
	server := strings.TrimSpace(c.host.Getenv("KUBE_HOST"))
	ownCredentials := c.host.firstVariable(credentialVariables).given()
	insecure, err := c.host.variable("KUBE_INSECURE").boolean(false)
	if err != nil {
		return nil, err
	}
	authority := c.pemVariable("KUBE_CLUSTER_CA_CERT_DATA")
	if insecure && authority.given() {
		return nil, authority.invalid("is set together with KUBE_INSECURE; unset KUBE_INSECURE to verify the server, or this not to")
	}
	if chosen == nil {
		chosen = &choice{}
	} else if server != "" && !sameServer(server, chosen.cluster.value.Server) {
		if !ownCredentials && c.method == nil {
			return nil, c.host.variable("KUBE_HOST").invalid("is not the server of %s, whose credentials are not sent elsewhere; "+
				"unset it, or set KUBE_TOKEN or a client certificate too", chosen.cluster.at.name)
		}
		chosen.cluster.value.TLSServerName, chosen.cluster.value.InsecureSkipTLSVerify = "", false
	}
	if ownCredentials {
		user := chosen.user.value
		chosen.missingUser, chosen.user.value = nil, clientcmdv1.AuthInfo{
			Impersonate: user.Impersonate, ImpersonateUID: user.ImpersonateUID,
			ImpersonateGroups: user.ImpersonateGroups, ImpersonateUserExtra: user.ImpersonateUserExtra,
		}
	}
	if cluster := &chosen.cluster.value; insecure || authority.given() {
		cluster.InsecureSkipTLSVerify, cluster.CertificateAuthority, cluster.CertificateAuthorityData = insecure, "", nil
	}
	config, err := c.fromChoice(ctx, *chosen)
	if err != nil {
		return nil, err
	}
	if server != "" {
		config.Host, c.serverName = server, "KUBE_HOST"
	}
	if name := strings.TrimSpace(c.host.Getenv("KUBE_TLS_SERVER_NAME")); name != "" {
		config.ServerName = name
	}
	if authority.given() {
		if config.CAData, err = loadCA(ctx, authority); err != nil {
			return nil, err
		}
	}
	if config.Proxy == nil {
		err = c.useProxy(config, c.host.variable("KUBE_PROXY_URL"))
	}
	if err != nil || !ownCredentials || c.method != nil {
		return config, err
	}
	return config, c.addVariableCredentials(ctx, config)
}

func (c *connection) addVariableCredentials(ctx context.Context, config *rest.Config) (err error) {
	if config.BearerToken, err = c.bearerToken(c.host.variable("KUBE_TOKEN")); err != nil {
		return err
	}
	if err := c.useBasicAuth(config, c.host.variable("KUBE_USER"), c.host.Getenv("KUBE_PASSWORD")); err != nil {
		return err
	}
	return c.loadClientCertificate(ctx, config, c.pemVariable("KUBE_CLIENT_CERT_DATA"), c.pemVariable("KUBE_CLIENT_KEY_DATA"))
}

func (c *connection) pemVariable(name string) pemSource {
	return pemSource{c.host.variable(name), func(_ context.Context, path string) ([]byte, error) { return c.host.readHostFile(path) }}
}

func sameServer(a, b string) bool {
	plain := func(address string) string {
		return strings.TrimSuffix(strings.TrimPrefix(strings.TrimRight(address, "/"), "https://"), ":443")
	}
	return plain(a) == plain(b)
}
