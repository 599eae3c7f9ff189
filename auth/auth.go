// Package auth turns a node's connection properties into a client-go
// configuration. Credentials stay in memory: none is written to a file.
package auth

import (
	"context"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

// Settings are a node's connection properties, as plain JSON data.
type Settings struct {
	Configuration  map[string]any
	Authentication map[string]any
	// Property prefixes the names in errors, for example "client_config". It may be empty.
	Property string
	// TokenReplacesUser lets api_options that hold only api_key replace a kubeconfig's user, as Helm blueprints expect.
	TokenReplacesUser bool
}

// Host is what the package needs from its surroundings. Any function may be
// nil. Secret, Debug and Warn are also called later, by concurrent requests.
type Host struct {
	// ReadBlueprintFile reports a missing file as fault.FileNotFound.
	ReadBlueprintFile func(ctx context.Context, path string) ([]byte, error)
	// Ambient allows the environment's own cluster when the settings name none.
	Ambient bool
	Getenv  func(string) string
	// Secret is told every credential as soon as it is read or minted.
	Secret func(values ...string)
	Debug  func(message string)
	Warn   func(message string)
	// AtEnd is handed what to run once the configuration is no longer used, such as a logout.
	AtEnd func(release func(context.Context))
	// ContextNamespace is told the namespace of the kubeconfig context that is used; empty if it names none.
	ContextNamespace func(namespace string)
	// ExecTimeout bounds one run of an exec plugin. Zero means 30 seconds.
	ExecTimeout time.Duration
	// ServiceAccountDir holds a Pod's token and ca.crt. Empty means where Kubernetes mounts them.
	ServiceAccountDir string
}

// RESTConfig resolves settings, and sends no request to the cluster. The result
// names no file: the CA is in CAData, unless verification is off.
func RESTConfig(ctx context.Context, settings Settings, host Host) (*rest.Config, error) {
	root := property{name: settings.Property}
	configuration := root.child("configuration", settings.Configuration)
	host = host.withDefaults()
	method, err := chooseMethod(host, root.child("authentication", settings.Authentication))
	if err != nil {
		return nil, err
	}
	c := &connection{host: host, method: method, selection: selectionOf(configuration), loginTimeout: mintTimeout, tokenReplacesUser: settings.TokenReplacesUser}
	config, err := c.locate(ctx, configuration)
	if err != nil {
		return nil, err
	}
	if selector, ok := selectionOf(configuration).first(); ok && !c.selected {
		return nil, selector.invalid("chooses from a kubeconfig, and this connection has none; remove it")
	}
	debug, err := configuration.field("api_options").field("debug").boolean(false)
	if err != nil {
		return nil, err
	}
	server, err := c.checkServer(config)
	if err != nil {
		return nil, err
	}
	if c.method != nil {
		if c.login, err = c.method.login(c, config); err != nil {
			return nil, err
		}
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &serverOnly{server: server, next: next} })
	if debug {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &debugLog{log: host.Debug, next: next} })
	}
	if c.login != nil {
		config.Wrap(newTokenCache(c.login, c.loginTimeout, host).wrap)
	}
	if config.Insecure {
		host.Warn("the certificate of " + server.Host + " is not verified; give the cluster's CA certificate and turn verification on")
	}
	return config, nil
}

// connection is one resolution in progress.
type connection struct {
	host          Host
	configuration property
	// method, when set, replaces the credentials that the configuration holds.
	method *method
	// user is the kubeconfig's own, from which a method may take hints.
	user clientcmdv1.AuthInfo
	// login, when set, gives the tokens.
	login        mintToken
	loginTimeout time.Duration
	// selection chooses from a kubeconfig, and selected says that it did.
	selection selection
	selected  bool
	// serverName says where the server's address was written.
	serverName        string
	tokenReplacesUser bool
}

func (h Host) withDefaults() Host {
	if h.Getenv == nil {
		h.Getenv = func(string) string { return "" }
	}
	if h.Secret == nil {
		h.Secret = func(...string) {}
	}
	if h.Debug == nil {
		h.Debug = func(string) {}
	}
	if h.Warn == nil {
		h.Warn = func(string) {}
	}
	if h.ContextNamespace == nil {
		h.ContextNamespace = func(string) {}
	}
	if h.AtEnd == nil {
		h.AtEnd = func(func(context.Context)) {}
	}
	return h
}
