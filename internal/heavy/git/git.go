// Package git reads one commit of a repository, with no git program.
package git

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/source"
)

// client holds the limits of one fetch.
type client struct {
	maxDownload, maxUnpacked int64
	maxFiles                 int
	timeout                  time.Duration
}

// New returns a Git with the limits that docs/limits.md states.
func New() source.Git {
	return client{maxDownload: 128 << 20, maxUnpacked: 512 << 20, maxFiles: 100_000, timeout: 5 * time.Minute}
}

func (c client) Fetch(ctx context.Context, request source.GitRequest) (resource.Files, string, error) {
	location, err := parseURL(request.URL)
	if err != nil {
		return nil, "", err
	}
	inTime, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	files, commit, err := c.fetch(inTime, location, request)
	switch {
	case err == nil:
		return files, commit, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case inTime.Err() != nil:
		err = fault.Transient(fault.DownloadFailed, "it took longer than the limit of %s", c.timeout)
	case fault.Is(err, fault.Internal):
		err = fault.Permanent(fault.DownloadFailed, "it cannot be read as a git repository: %w", err)
	}
	shown := url.URL{Scheme: location.Scheme, Host: location.Host, Path: location.Path}
	return nil, "", fmt.Errorf("fetch %s: %w", &shown, err)
}

func (c client) fetch(ctx context.Context, location *url.URL, request source.GitRequest) (resource.Files, string, error) {
	var commit *object.Commit
	var err error
	if location.Scheme == "file" {
		commit, err = localCommit(location, request.Ref)
	} else {
		commit, err = c.remoteCommit(ctx, location, request)
	}
	if err != nil {
		return nil, "", err
	}
	files, err := newTree(ctx, commit, c.maxFiles)
	return files, commit.Hash.String(), err
}

// parseURL gives USER@HOST:PATH as an ssh URL. Its errors quote nothing, since a URL may hold a password.
func parseURL(text string) (*url.URL, error) {
	malformed := fault.Permanent(fault.InvalidProperty,
		"a git URL is malformed; write https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or file:///PATH, and percent-encode special characters")
	if !strings.Contains(text, "://") {
		authority, path, _ := strings.Cut(text, ":")
		user, host, found := strings.Cut(authority, "@")
		if !found {
			user, host = "", authority
		}
		if host == "" || path == "" || strings.ContainsAny(authority, `/\ `) || strings.Contains(path, "@") {
			return nil, malformed
		}
		return &url.URL{Scheme: "ssh", User: url.User(user), Host: host, Path: path}, nil
	}
	location, err := url.Parse(text)
	if err != nil || location.RawQuery != "" || location.Fragment != "" {
		return nil, malformed
	}
	switch location.Scheme {
	case "file":
		if location.Path != "" && (location.Host == "" || location.Host == "localhost") {
			return location, nil
		}
	case "http", "https", "ssh":
		// A password with a slash in it passes for a port and a path.
		if location.Hostname() != "" && (location.User != nil || !strings.Contains(location.Path, "@")) {
			return location, nil
		}
	}
	return nil, malformed
}

// localCommit reads the repository in place: go-git's file transport would start git-upload-pack.
func localCommit(location *url.URL, ref string) (*object.Commit, error) {
	folder := location.Path
	if filepath.VolumeName(folder[1:]) != "" {
		folder = folder[1:]
	}
	repository, err := gogit.PlainOpenWithOptions(filepath.FromSlash(folder), &gogit.PlainOpenOptions{EnableDotGitCommonDir: true})
	if errors.Is(err, gogit.ErrRepositoryNotExists) {
		return nil, errNoRepository()
	} else if err != nil {
		return nil, err
	}
	for _, name := range refNames(ref) {
		if found, err := repository.Reference(plumbing.ReferenceName(name), true); err == nil {
			return peel(repository.Storer, found.Hash(), ref)
		}
	}
	return commitByHash(repository.Storer, ref)
}

func errNoRepository() error {
	return fault.Permanent(fault.FileNotFound, "there is no such repository, or it is hidden from these credentials; check the URL")
}

func errNetwork(err error) error {
	if unknown, ok := errors.AsType[*net.DNSError](err); ok {
		return fault.Transient(fault.DownloadFailed, "%w; check the host's name", unknown)
	}
	return fault.Transient(fault.DownloadFailed, "the connection failed: %w", err)
}
