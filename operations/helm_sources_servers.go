package operations

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/auth"
	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	helmRepoType     = "cloudify.nodes.helm.Repo"
	helmRegistryType = "cloudify.nodes.helm.Registry"
	helmBinaryType   = "cloudify.nodes.helm.Binary"
)

func hasType(given protocol.Node, name string) bool {
	return given.Type == name || slices.Contains(given.TypeHierarchy, name)
}

// These flags steer only the helm program's own files and output.
var idleServerFlags = []string{"force-update", "no-update", "allow-deprecated-repos", "fail-on-repo-update-fail", "debug"}

func (c *Call) readRepo(given protocol.Node, inputFlags any) (release.Repo, error) {
	config, err := resourceConfigOf(given)
	if err != nil {
		return release.Repo{}, err
	}
	repo := release.Repo{Name: config.Text("name"), URL: strings.TrimSpace(config.Text("repo_url"))}
	if repo.Access, err = c.readAccess(config, inputFlags); err != nil {
		return repo, err
	}
	repo.Access.HideURL(repo.URL)
	switch address, err := url.Parse(repo.URL); {
	case repo.Name == "" || strings.Contains(repo.Name, "/"):
		return repo, invalidProperty("resource_config.name", "must be the repository's name, a string without '/'")
	case strings.HasPrefix(repo.URL, "oci://"):
		return repo, invalidProperty("resource_config.repo_url", "names an OCI registry, which has no index; give the Release the chart oci://HOST/PATH, and put the login in a Registry node")
	case err != nil || !download.IsURL(repo.URL) || address.Host == "":
		return repo, invalidProperty("resource_config.repo_url", "must be an http(s) URL, with special characters percent-encoded")
	}
	return repo, nil
}

func (c *Call) readRegistry(given protocol.Node, inputFlags any) (release.Registry, error) {
	config, err := resourceConfigOf(given)
	if err != nil {
		return release.Registry{}, err
	}
	var registry release.Registry
	if registry.Access, err = c.readAccess(config, inputFlags); err != nil {
		return registry, err
	}
	host := strings.TrimSpace(config.Text("host"))
	if settings, _ := ordered.Plain(config.Get("ecr")).(map[string]any); len(settings) > 0 {
		ecr, err := auth.ReadECR("resource_config.ecr", settings, auth.Host{Secret: c.redactor.Add})
		if err != nil {
			return registry, err
		}
		host, registry.Access.Login = cmp.Or(host, ecr.Host), ecr.Login
	}
	if !strings.Contains(host, "://") {
		host = "oci://" + host
	}
	registry.Access.HideURL(host)
	address, err := url.Parse(host)
	if err != nil || address.Host == "" || address.User != nil {
		return registry, invalidProperty("resource_config.host", "must be the registry's HOST or HOST:PORT; the login goes in the flags username and password")
	}
	registry.Host = address.Host
	return registry, nil
}

// readAccess reads the flags of a Repo or Registry, and then those of its operation.
func (c *Call) readAccess(config *ordered.Map, inputFlags any) (release.Access, error) {
	access := release.Access{Secret: c.redactor.Add}
	err := cmp.Or(
		takeServerFlags(&access, "resource_config.flags", config.Get("flags")),
		takeServerFlags(&access, "the input flags", inputFlags),
	)
	// ECR gives the password, and blueprints name its user AWS all the same.
	if err == nil && config.Child("ecr").Len() == 0 && (access.Username == "") != (access.Password == "") {
		err = invalidProperty("resource_config.flags", "must have both username and password, or neither")
	}
	return access, err
}

func takeServerFlags(access *release.Access, property string, list any) error {
	entries, err := namedEntries(property, list)
	for i, entry := range entries {
		property := fmt.Sprintf("%s[%d]", property, i)
		// A name written as password=... must not be quoted whole.
		name, _, hasValue := strings.Cut(entry.Text("name"), "=")
		if hasValue {
			return invalidProperty(property+".name", "holds '='; put the value of %s under the key value", name)
		}
		var value string
		switch given := entry.Get("value").(type) {
		case nil:
		case *ordered.Map, []any, float64:
			return invalidProperty(property+".value", "must be a string, not %s; put it in quotes", ordered.Describe(given))
		default:
			value = fmt.Sprint(given)
		}
		// helm registry login has a shorter name for this one.
		if name == "insecure" {
			name = "insecure-skip-tls-verify"
		}
		taken, err := access.TakeFlag(name, value)
		if err != nil {
			return fmt.Errorf("%s: %w", property, err)
		}
		if !taken && !slices.Contains(idleServerFlags, name) {
			known := release.AccessFlags()
			return invalidProperty(property, "is the unknown flag %q%s", name, cmp.Or(dsltype.Suggest(name, known), "; use one of "+strings.Join(known, ", ")))
		}
	}
	return err
}
