package charts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// index is the part of index.yaml that finds a chart. Helm's reader takes only a file on disk.
type index struct {
	APIVersion string `yaml:"apiVersion"`
	Entries    map[string][]indexEntry
}

type indexEntry struct {
	Version, Digest string
	URLs            []string
}

func (l *loading) repoNamed(name string) (found release.Repo, known bool, err error) {
	for _, repo := range l.source.Repos {
		switch {
		case repo.Name != name:
		case !known:
			found, known = repo, true
		case strings.TrimRight(repo.URL, "/") != strings.TrimRight(found.URL, "/"):
			err = fault.Permanent(fault.InvalidProperty, "two Repo nodes have the name %q and different URLs; rename one", name)
		}
	}
	return found, known, err
}

// repoAccess returns the flags of the Repo node whose URL is closest above a location.
func (l *loading) repoAccess(location string) release.Access {
	access, longest := release.Access{Secret: l.source.Access.Secret}, 0
	for _, repo := range l.source.Repos {
		if prefix := strings.TrimRight(repo.URL, "/") + "/"; strings.HasPrefix(location+"/", prefix) && len(prefix) > longest {
			access, longest = repo.Access, len(prefix)
		}
	}
	return access
}

// splitRepo returns a repository's address as a folder, and moves a login in it to the access.
func splitRepo(repo release.Repo) (*url.URL, release.Access, error) {
	address, err := url.Parse(repo.URL)
	if err != nil || !download.IsURL(repo.URL) || address.Host == "" {
		return nil, repo.Access, fault.Permanent(fault.InvalidProperty, "a repository's URL is malformed; write http(s)://HOST/PATH, and percent-encode special characters")
	}
	if password, _ := address.User.Password(); password != "" && repo.Access.Username == "" {
		repo.Access.Username, repo.Access.Password = address.User.Username(), password
		address.User = nil
	}
	if address.Path == "" {
		address.Path = "/"
	}
	return address.JoinPath("/"), repo.Access, nil
}

func (l *loading) readIndex(ctx context.Context, address *url.URL, access release.Access) (*index, error) {
	location := address.JoinPath("index.yaml").String()
	if known := l.indexes[location]; known != nil {
		return known, nil
	}
	content, err := l.get(ctx, location, access, maxIndexBytes)
	if err != nil {
		return nil, err
	}
	var parsed index
	if content, err = yamltext.Text(content); err == nil {
		if json.Valid(content) {
			err = json.Unmarshal(content, &parsed)
		} else {
			err = yaml.Unmarshal(content, &parsed)
		}
	}
	if err != nil || parsed.APIVersion == "" {
		return nil, fault.Permanent(fault.DownloadFailed, "%s is no chart repository's index; check the URL", download.Shown(location))
	}
	l.indexes[location] = &parsed
	return &parsed, nil
}

func (l *loading) fromRepo(ctx context.Context, repo release.Repo, name, wanted string) (*chart.Chart, error) {
	address, access, err := splitRepo(repo)
	if err != nil {
		return nil, err
	}
	listed, err := l.readIndex(ctx, address, access)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(listed.Entries[name]), func(entry indexEntry) bool { return len(entry.URLs) == 0 })
	if len(entries) == 0 {
		return nil, fault.Permanent(fault.FileNotFound, "the repository at %s has no chart %q%s",
			download.Shown(repo.URL), name, dsltype.Suggest(name, slices.Sorted(maps.Keys(listed.Entries))))
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	version, err := chooseVersion(versions, wanted, l.source.Devel)
	if err != nil {
		return nil, err
	}
	entry := entries[slices.Index(versions, version)]
	link, err := url.Parse(entry.URLs[0])
	if err != nil {
		return nil, fault.Permanent(fault.DownloadFailed, "the index gives a malformed URL for version %s", version)
	}
	target := address.ResolveReference(link)
	if !link.IsAbs() && link.Host == "" && link.RawQuery == "" {
		target.RawQuery = address.RawQuery
	}
	downgrade := address.Scheme == "https" && target.Scheme == "http"
	if !sameOrigin(address, target) && (!access.PassCredentials || downgrade) {
		access = withoutLogin(access)
	}
	if target.Scheme == "oci" {
		// Such an entry's digest may be the manifest's; the registry's own digests are checked.
		return l.fromRegistry(ctx, target.String(), version, access)
	}
	return l.fromURL(ctx, target.String(), access, entry.Digest)
}

func (l *loading) fromURL(ctx context.Context, location string, access release.Access, digest string) (*chart.Chart, error) {
	packed, err := l.get(ctx, location, access, maxArchiveBytes)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(packed)
	if digest != "" && !strings.EqualFold(strings.TrimPrefix(digest, "sha256:"), hex.EncodeToString(sum[:])) {
		return nil, fault.Permanent(fault.DownloadFailed, "%s does not have the digest that the index gives; ask the repository's owner to index it again", download.Shown(location))
	}
	loaded, err := l.fromArchive(packed)
	if err != nil && location != l.source.Reference {
		err = fmt.Errorf("%s: %w", download.Shown(location), err)
	}
	return loaded, err
}
