package auth

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const execGroup = "client.authentication.k8s.io/"

// execPlugin gets credentials from a kubeconfig's command. client-go's own
// runs it with no time limit, and quotes its output in errors.
type execPlugin struct {
	command *pluginCommand
	entry   *clientcmdv1.ExecConfig
	cluster clientcmdv1.Cluster
	// config is read only once it is complete, at the first request.
	config *rest.Config
	// certified presents the latest client certificate, if the plugin gave one.
	certified atomic.Pointer[http.RoundTripper]
}

func (c *connection) useExecPlugin(ctx context.Context, config *rest.Config, chosen choice) error {
	source, entry := chosen.user.at.field("exec"), chosen.user.value.Exec
	instead := builtInInstead(entry.Command)
	forbidden, err := c.host.variable("CFY_KUBE_NO_EXEC").boolean(false)
	switch {
	case err != nil:
		return err
	case forbidden:
		return source.invalid("CFY_KUBE_NO_EXEC forbids exec plugins on this host; use a token or a client certificate%s", instead)
	case entry.APIVersion == execGroup+"v1alpha1":
		return source.field("apiVersion").invalid("v1alpha1 was removed in Kubernetes 1.24; update the plugin and write %sv1beta1%s", execGroup, instead)
	case entry.APIVersion != execGroup+"v1" && entry.APIVersion != execGroup+"v1beta1":
		return source.field("apiVersion").invalid("must be %[1]sv1 or %[1]sv1beta1", execGroup)
	case entry.InteractiveMode == clientcmdv1.AlwaysExecInteractiveMode:
		return source.field("interactiveMode").invalid("is Always, and an operation has no terminal; use a login that does not prompt%s", instead)
	}
	command, err := findCommand(ctx, c.host, source, entry, chosen.user.origin)
	if err != nil {
		return err
	}
	plugin := &execPlugin{command: command, entry: entry, cluster: chosen.cluster.value, config: config}
	c.login, c.loginTimeout = plugin.mint, 2*command.timeout
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &certificateSwitch{plugin, next} })
	return nil
}

// request is the ExecCredential that the plugin finds in KUBERNETES_EXEC_INFO.
func (p *execPlugin) request() ([]byte, error) {
	type cluster struct {
		Server             string          `json:"server"`
		ServerName         string          `json:"tls-server-name,omitempty"`
		Insecure           bool            `json:"insecure-skip-tls-verify,omitempty"`
		CA                 []byte          `json:"certificate-authority-data,omitempty"`
		ProxyURL           string          `json:"proxy-url,omitempty"`
		DisableCompression bool            `json:"disable-compression,omitempty"`
		Config             json.RawMessage `json:"config,omitempty"`
	}
	spec := map[string]any{"interactive": false}
	if config := p.config; p.entry.ProvideClusterInfo {
		info := cluster{config.Host, config.ServerName, config.Insecure, config.CAData, p.cluster.ProxyURL, config.DisableCompression, nil}
		for _, extension := range p.cluster.Extensions {
			if extension.Name == execGroup+"exec" {
				info.Config = extension.Extension.Raw
			}
		}
		spec["cluster"] = info
	}
	return json.Marshal(map[string]any{"apiVersion": p.entry.APIVersion, "kind": "ExecCredential", "spec": spec})
}

// mint gives a token with no text when the plugin gives only a certificate.
func (p *execPlugin) mint(ctx context.Context) (*oauth2.Token, error) {
	request, err := p.request()
	if err != nil {
		return nil, err
	}
	output, err := p.command.run(ctx, "KUBERNETES_EXEC_INFO="+string(request))
	if err != nil {
		return nil, err
	}
	var reply struct {
		APIVersion, Kind string
		Status           struct {
			Token, ClientCertificateData, ClientKeyData string
			ExpirationTimestamp                         time.Time
		}
	}
	if text, err := yamltext.Text(output); err != nil || json.Unmarshal(text, &reply) != nil || reply.Kind != "ExecCredential" {
		return nil, p.badReply("is not an ExecCredential in JSON")
	}
	status := reply.Status
	p.command.host.Secret(status.Token, status.ClientKeyData)
	token := &oauth2.Token{AccessToken: strings.TrimSpace(status.Token), Expiry: status.ExpirationTimestamp}
	switch {
	case reply.APIVersion != p.entry.APIVersion:
		return nil, p.badReply("does not have the apiVersion " + p.entry.APIVersion + "; update the plugin, or write its version in the kubeconfig")
	case token.AccessToken != "" && !isToken(token.AccessToken):
		return nil, p.badReply("holds a token that is not one word of printable ASCII")
	case status.ClientCertificateData != "" || status.ClientKeyData != "":
		return token, p.present(token, []byte(status.ClientCertificateData), []byte(status.ClientKeyData))
	case token.AccessToken == "":
		return nil, p.badReply("holds no token and no client certificate")
	}
	p.certified.Store(nil)
	return token, nil
}

func (p *execPlugin) badReply(problem string) error {
	return fault.Permanent(fault.TokenFailed, "%s: the output of %s %s", p.command.source.name, p.entry.Command, problem)
}

// present starts new connections for a certificate, since an open one keeps the old.
func (p *execPlugin) present(token *oauth2.Token, certificate, key []byte) error {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return p.badReply("holds a client certificate and key that do not form a pair")
	}
	if !strings.HasPrefix(p.config.Host, "https://") {
		return p.badReply("is a client certificate, which needs an https:// server")
	}
	if token.Expiry.IsZero() || pair.Leaf.NotAfter.Before(token.Expiry) {
		token.Expiry = pair.Leaf.NotAfter
	}
	config := &rest.Config{TLSClientConfig: p.config.TLSClientConfig, Proxy: p.config.Proxy, DisableCompression: p.config.DisableCompression}
	config.CertData, config.KeyData = certificate, key
	transport, err := rest.TransportFor(config)
	if err != nil {
		return p.badReply("holds a client certificate that cannot be used")
	}
	p.certified.Store(&transport)
	return nil
}

// certificateSwitch must be the innermost wrapper, since it may bypass the next.
type certificateSwitch struct {
	plugin *execPlugin
	next   http.RoundTripper
}

func (s *certificateSwitch) RoundTrip(request *http.Request) (*http.Response, error) {
	return s.WrappedRoundTripper().RoundTrip(request)
}

func (s *certificateSwitch) WrappedRoundTripper() http.RoundTripper {
	if certified := s.plugin.certified.Load(); certified != nil {
		return *certified
	}
	return s.next
}
