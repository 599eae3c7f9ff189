package charts

import (
	"context"

	"oras.land/oras-go/v2/registry/remote"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/resource"
)

// Servers is the release.ChartServers of cfy-kube-render.
type Servers struct{}

// CheckRepo reads a repository's index, and counts its charts.
func (Servers) CheckRepo(ctx context.Context, repo release.Repo, files resource.Files) (int, error) {
	address, access, err := splitRepo(repo)
	if err != nil {
		return 0, err
	}
	listed, err := (&loading{files: files, indexes: map[string]*index{}}).readIndex(ctx, address, access)
	if err != nil {
		return 0, err
	}
	return len(listed.Entries), nil
}

// CheckRegistry tries a login as `helm registry login` does, and stores nothing.
func (Servers) CheckRegistry(ctx context.Context, registry release.Registry, files resource.Files) error {
	inTime, cancel := context.WithTimeout(ctx, download.DefaultTimeout)
	defer cancel()
	server, err := remote.NewRegistry(registry.Host)
	if err != nil {
		return fault.Permanent(fault.InvalidProperty, "resource_config.host must be the registry's HOST or HOST:PORT")
	}
	client, err := (&loading{files: files}).registryClient(inTime, registry.Host, registry.Access)
	if err != nil {
		return err
	}
	defer client.Client.CloseIdleConnections()
	server.Client, server.PlainHTTP = client, registry.Access.PlainHTTP
	if err := server.Ping(inTime); err != nil {
		return timed(ctx, inTime, download.DefaultTimeout, registryError(registry.Host, err))
	}
	return nil
}
