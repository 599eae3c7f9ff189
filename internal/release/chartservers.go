package release

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/resource"
)

// ChartServers checks the servers that charts come from. cfy-kube-render provides it.
type ChartServers interface {
	// CheckRepo reads a repository's index, and counts its charts.
	CheckRepo(ctx context.Context, repo Repo, files resource.Files) (charts int, err error)
	// CheckRegistry tries a registry's login.
	CheckRegistry(ctx context.Context, registry Registry, files resource.Files) error
}
