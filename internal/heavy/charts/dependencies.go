package charts

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/release"
)

// complete adds the dependencies that charts/ lacks. Helm would leave a missing subchart's objects out.
func (l *loading) complete(ctx context.Context, parent *chart.Chart, folder string, depth int) error {
	if depth > maxNesting {
		return tooDeep()
	}
	packed := slices.Clone(parent.Dependencies())
	for _, needed := range parent.Metadata.Dependencies {
		named := func(held *chart.Chart) bool { return held.Name() == needed.Name }
		fetched := func(held *chart.Chart) bool { return named(held) && meets(held, needed.Version) }
		if slices.ContainsFunc(packed, named) || slices.ContainsFunc(parent.Dependencies(), fetched) {
			continue
		}
		if !l.source.FetchDependencies {
			return invalid("its dependency %s is missing from charts/; run `helm dependency build`, or add the flag dependency-update", needed.Name)
		}
		child, childFolder, err := l.fetchDependency(ctx, needed.Name, needed.Repository, lockedVersion(parent, needed), folder)
		if err == nil && !fetched(child) {
			err = invalid("its repository gives %s %s, and Chart.yaml asks for the version %q", child.Name(), child.Metadata.Version, needed.Version)
		}
		if err == nil && childFolder != "" {
			err = l.complete(ctx, child, childFolder, depth+1)
		}
		if err != nil {
			return fmt.Errorf("dependency %s: %w", needed.Name, err)
		}
		parent.AddDependency(child)
	}
	return nil
}

func meets(held *chart.Chart, constraint string) bool {
	_, err := chooseVersion([]string{held.Metadata.Version}, constraint, true)
	return err == nil
}

// lockedVersion prefers Chart.lock, unless Chart.yaml has moved past it.
func lockedVersion(parent *chart.Chart, needed *chart.Dependency) string {
	if parent.Lock == nil {
		return needed.Version
	}
	var locked []string
	for _, entry := range parent.Lock.Dependencies {
		if entry != nil && entry.Name == needed.Name {
			locked = append(locked, entry.Version)
		}
	}
	if version, err := chooseVersion(locked, needed.Version, true); err == nil {
		return version
	}
	return needed.Version
}

// fetchDependency uses the logins of Repo and Registry nodes alone: the chart, not the blueprint, names the server.
func (l *loading) fetchDependency(ctx context.Context, name, repository, version, parentFolder string) (loaded *chart.Chart, folder string, err error) {
	hidden := release.Access{Secret: l.source.Access.Secret}
	hidden.HideURL(repository)
	relative, isLocal := strings.CutPrefix(repository, "file://")
	alias := strings.TrimPrefix(strings.TrimPrefix(repository, "@"), "alias:")
	switch {
	case strings.HasPrefix(repository, ociScheme):
		loaded, err = l.fromRegistry(ctx, strings.TrimRight(repository, "/")+"/"+name, version, hidden)
	case download.IsURL(repository):
		loaded, err = l.fromRepo(ctx, release.Repo{URL: repository, Access: l.repoAccess(repository)}, name, version)
	case isLocal && parentFolder != "" && !path.IsAbs(relative):
		folder = path.Join(parentFolder, relative)
		loaded, err = l.fromFolder(ctx, folder)
	case alias != repository:
		repo, known, ambiguous := l.repoNamed(alias)
		if err = ambiguous; !known {
			err = invalid("no Repo node has the name %q; add one", alias)
		}
		if err == nil {
			loaded, err = l.fromRepo(ctx, repo, name, version)
		}
	default:
		err = invalid("its repository is no URL, @NAME or file:// folder of the blueprint; put the chart in charts/")
	}
	return loaded, folder, err
}
