package source

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/resource"
)

// GitRequest names one commit of a repository, and how to reach it. Only URL is required.
type GitRequest struct {
	// URL is http(s)://, ssh://, USER@HOST:PATH or file://. Ref is a branch, a tag or a commit.
	URL, Ref string
	// Username and Token are for http(s).
	Username, Token string
	// SSHKey, KnownHosts and CACert hold content, not the names of files.
	SSHKey, Passphrase, KnownHosts, CACert string
}

// Git fetches repositories. cfy-kube-render provides it.
type Git interface {
	// Fetch returns the files of a commit, held in memory, and its full hash.
	Fetch(ctx context.Context, request GitRequest) (files resource.Files, commit string, err error)
}

// Kustomize builds kustomizations. cfy-kube-render provides it.
type Kustomize interface {
	// Build returns the YAML of the kustomization in folder, whose bases may lie anywhere in files.
	Build(ctx context.Context, files resource.Files, folder string) ([]byte, error)
}
