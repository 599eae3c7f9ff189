package release

import (
	"context"
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// Chart says where a release's chart comes from. It holds credentials: only its String may be shown or stored.
type Chart struct {
	// Reference is a path in the blueprint, a URL, oci://HOST/PATH, REPO/CHART, or a chart's name beside RepoURL.
	Reference string
	// Version is a version or a constraint.
	Version string
	RepoURL string
	Devel   bool
	// FetchDependencies allows the download of what the chart's charts/ folder lacks.
	FetchDependencies bool
	// Access is for the server that Reference or RepoURL names.
	Access     Access
	Repos      []Repo
	Registries []Registry
}

// Repo is a chart repository that a node has named.
type Repo struct {
	Name, URL string
	Access    Access
}

// Registry is an OCI registry that a node has a login for.
type Registry struct {
	Host   string
	Access Access
}

// Access is how one server is reached.
type Access struct {
	Username, Password string
	// Login, if set, gives the username and password when they are first needed.
	Login func(context.Context) (username, password string, err error)
	// Each file is a path in the blueprint, or PEM text.
	CAFile, CertFile, KeyFile string
	SkipTLSVerify, PlainHTTP  bool
	// PassCredentials lets a repository's credentials go to any host that its index names.
	PassCredentials bool
	// Secret, if set, is told every credential.
	Secret func(values ...string)
}

// String names the chart without credentials.
func (c Chart) String() string {
	if strings.Contains(c.Reference, "://") {
		return download.Shown(c.Reference)
	}
	return c.Reference
}

// AccessFlags lists the flags that Access.TakeFlag takes.
func AccessFlags() []string {
	return []string{"username", "password", "ca-file", "cert-file", "key-file", "insecure-skip-tls-verify", "plain-http", "pass-credentials"}
}

// ChartFlags lists the flags that Chart.TakeFlag takes.
func ChartFlags() []string {
	return slices.Concat([]string{"version", "repo", "devel", "dependency-update"}, AccessFlags())
}

// TakeFlag takes a helm flag if it concerns the chart's source. The last of two equal flags wins.
func (c *Chart) TakeFlag(name, value string) (taken bool, err error) {
	switch name {
	case "version":
		return true, takeText(&c.Version, name, value)
	case "repo":
		c.Access.HideURL(value)
		return true, takeText(&c.RepoURL, name, value)
	case "devel":
		return true, takeSwitch(&c.Devel, name, value)
	case "dependency-update":
		return true, takeSwitch(&c.FetchDependencies, name, value)
	}
	return c.Access.TakeFlag(name, value)
}

// TakeFlag takes a helm flag if it concerns a login or TLS.
func (a *Access) TakeFlag(name, value string) (taken bool, err error) {
	switch name {
	case "username":
		err = takeText(&a.Username, name, value)
		a.HideLogin(a.Username, a.Password)
	case "password":
		err = takeText(&a.Password, name, value)
		a.HideLogin(a.Username, a.Password)
	case "ca-file":
		err = takeText(&a.CAFile, name, value)
	case "cert-file":
		err = takeText(&a.CertFile, name, value)
	case "key-file":
		if IsPEM(value) {
			a.Hide(value)
		}
		err = takeText(&a.KeyFile, name, value)
	case "insecure-skip-tls-verify":
		err = takeSwitch(&a.SkipTLSVerify, name, value)
	case "plain-http":
		err = takeSwitch(&a.PlainHTTP, name, value)
	case "pass-credentials":
		err = takeSwitch(&a.PassCredentials, name, value)
	default:
		return false, nil
	}
	return true, err
}

// IsPEM tells the content of a certificate or key file from its path.
func IsPEM(text string) bool { return strings.Contains(text, "-----BEGIN") }

// Hide keeps credentials out of messages.
func (a Access) Hide(values ...string) {
	if a.Secret != nil {
		a.Secret(values...)
	}
}

// HideLogin hides a password, also as an Authorization header spells it.
func (a Access) HideLogin(username, password string) {
	if password != "" {
		a.Hide(password, base64.StdEncoding.EncodeToString([]byte(username+":"+password)))
	}
}

// HideURL hides the credentials in a URL's user and query.
func (a Access) HideURL(location string) {
	parsed, err := url.Parse(location)
	if err != nil || parsed.Host == "" {
		return
	}
	if password, given := parsed.User.Password(); given {
		a.HideLogin(parsed.User.Username(), password)
	}
	a.Hide(parsed.User.String(), parsed.RawQuery)
}

func takeText(into *string, name, value string) error {
	if value == "" {
		return fault.Permanent(fault.InvalidProperty, "the flag %s needs a value", name)
	}
	*into = value
	return nil
}

func takeSwitch(into *bool, name, value string) error {
	on, err := strconv.ParseBool(value)
	if err != nil && value != "" {
		return fault.Permanent(fault.InvalidProperty, "the flag %s takes true, false or no value", name)
	}
	*into = on || value == ""
	return nil
}
