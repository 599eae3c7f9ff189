// Package resource gives an operation the files of its blueprint, from a folder or from its host.
package resource

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

// MaxListed bounds the files of one folder, with its subfolders.
const MaxListed = 20_000

// Files is a tree that no path or link may leave. Paths have slashes, and start at its top.
type Files interface {
	// Read fails with fault.FileNotFound if there is no such file.
	Read(ctx context.Context, path string) ([]byte, error)
	// List returns the files in a folder and its subfolders, sorted, as paths from
	// that folder. It fails with fault.FileNotFound if there is no such folder.
	List(ctx context.Context, folder string) ([]string, error)
}

// Folder is the Files under a folder on disk.
type Folder string

// Read reads a regular file.
func (f Folder) Read(_ context.Context, path string) ([]byte, error) {
	return manifest.ReadFile(string(f), path)
}

// List leaves out .git, and names a link as a file, whatever it leads to.
func (f Folder) List(ctx context.Context, folder string) ([]string, error) {
	if err := manifest.CheckPath(folder); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, fault.Permanent(fault.FileNotFound, "list %s: the blueprint's folder cannot be opened: %w", folder, err)
	}
	defer func() { _ = root.Close() }()
	top := path.Clean(folder)
	if info, err := root.Stat(top); err != nil || !info.IsDir() {
		return nil, fault.Permanent(fault.FileNotFound, "%s is no folder inside the blueprint's", folder)
	}
	var names []string
	err = fs.WalkDir(root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fault.Permanent(fault.InvalidProperty, "list %s: %w", folder, err)
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir():
			names = append(names, strings.TrimPrefix(name, top+"/"))
		}
		return errors.Join(ctx.Err(), checkCount(folder, names))
	})
	slices.Sort(names)
	return names, err
}

func checkCount(folder string, names []string) error {
	if len(names) > MaxListed {
		return fault.Permanent(fault.LimitExceeded, "%s holds more than the limit of %d files; name a smaller folder", folder, MaxListed)
	}
	return nil
}

// Hosted is the Files that a host serves. Names is nil if it cannot list them.
type Hosted struct {
	Content func(ctx context.Context, path string) ([]byte, error)
	Names   func(ctx context.Context, folder string) ([]string, error)
}

// Read asks the host for a file.
func (h Hosted) Read(ctx context.Context, path string) ([]byte, error) {
	if err := manifest.CheckPath(path); err != nil {
		return nil, err
	}
	return h.Content(ctx, path)
}

// List asks the host for a folder's files.
func (h Hosted) List(ctx context.Context, folder string) ([]string, error) {
	if err := manifest.CheckPath(folder); err != nil {
		return nil, err
	}
	if h.Names == nil {
		return nil, fault.Permanent(fault.FileNotFound, "%s cannot be read as a folder, since the host does not serve list_resources; name its files", folder)
	}
	names, err := h.Names(ctx, path.Clean(folder))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := manifest.CheckPath(name); err != nil {
			return nil, err
		}
	}
	return slices.Sorted(slices.Values(names)), checkCount(folder, names)
}
