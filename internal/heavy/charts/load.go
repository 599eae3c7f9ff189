// Package charts loads Helm charts and values, from a blueprint or a server.
// It works in memory, and reads no configuration of Helm's or Docker's.
package charts

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/resource"
)

const (
	maxArchiveBytes = 32 << 20
	maxIndexBytes   = 64 << 20
	// maxUnpackedBytes, maxFiles and timeLimit are for a chart and its dependencies together.
	maxUnpackedBytes = 100 << 20
	maxFiles         = resource.MaxListed
	timeLimit        = 5 * time.Minute
	maxNesting       = 10
)

// loading is the work on one chart, with its dependencies.
type loading struct {
	source  release.Chart
	files   resource.Files
	budget  budget
	indexes map[string]*index
}

// Load returns a chart that can be installed, with all its dependencies.
func Load(ctx context.Context, source release.Chart, files resource.Files) (*chart.Chart, error) {
	inTime, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	l := &loading{source: source, files: files, indexes: map[string]*index{}}
	loaded, folder, err := l.locate(inTime)
	if err == nil && loaded.Metadata.Type == "library" {
		err = invalid("it is a library chart, which cannot be installed; name a chart that uses it")
	}
	if err == nil {
		err = l.complete(inTime, loaded, folder, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("chart %s: %w", source, timed(ctx, inTime, timeLimit, err))
	}
	return loaded, nil
}

// locate also returns the chart's folder in the blueprint, if it has one.
func (l *loading) locate(ctx context.Context) (loaded *chart.Chart, folder string, err error) {
	source, reference := l.source, l.source.Reference
	repoName, name, inRepo := strings.Cut(reference, "/")
	repo, known, repoErr := l.repoNamed(repoName)
	switch {
	case strings.HasPrefix(reference, ociScheme):
		loaded, err = l.fromRegistry(ctx, reference, source.Version, source.Access)
	case download.IsURL(reference):
		loaded, err = l.fromURL(ctx, reference, overlay(l.repoAccess(reference), source.Access), "")
	case strings.Contains(reference, "://"):
		err = fault.Permanent(fault.InvalidProperty, "a chart's URL must start with https://, http:// or oci://")
	case strings.HasPrefix(source.RepoURL, ociScheme):
		loaded, err = l.fromRegistry(ctx, strings.TrimRight(source.RepoURL, "/")+"/"+reference, source.Version, source.Access)
	case source.RepoURL != "":
		repo := release.Repo{URL: source.RepoURL, Access: overlay(l.repoAccess(source.RepoURL), source.Access)}
		loaded, err = l.fromRepo(ctx, repo, reference, source.Version)
	case strings.HasSuffix(reference, ".tgz"), strings.HasSuffix(reference, ".tar.gz"):
		var packed []byte
		if packed, err = l.files.Read(ctx, reference); err == nil {
			loaded, err = l.fromArchive(packed)
		}
	case strings.HasSuffix(reference, ".zip"):
		err = fault.Permanent(fault.InvalidProperty, "Helm reads no zip archive; name the chart's folder, or the .tgz that `helm package` makes")
	case inRepo && repoErr != nil:
		err = repoErr
	case inRepo && known:
		repo.Access = overlay(repo.Access, source.Access)
		loaded, err = l.fromRepo(ctx, repo, name, source.Version)
	default:
		folder = reference
		loaded, err = l.fromFolder(ctx, folder)
		if fault.Is(err, fault.FileNotFound) && inRepo && repoName != "." {
			err = fmt.Errorf("%w; if it means REPO/CHART, add a Repo node with the name %q, or the flag repo", err, repoName)
		}
	}
	return loaded, folder, err
}

func invalid(format string, args ...any) error {
	return fault.Permanent(fault.InvalidDefinition, format, args...)
}

// timed tells the end of our own time limit from that of the caller's context.
func timed(outer, inTime context.Context, limit time.Duration, err error) error {
	if outer.Err() == nil && errors.Is(inTime.Err(), context.DeadlineExceeded) {
		return fault.Transient(fault.DownloadFailed, "it took longer than the limit of %s", limit)
	}
	return err
}
