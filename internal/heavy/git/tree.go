package git

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/resource"
)

const (
	maxLinks      = 40
	maxPathLength = 4096
	lfsPointer    = "version https://git-lfs.github.com/spec/v1"
)

// tree is the resource.Files of a commit. Nothing is checked out.
type tree struct {
	top   *node
	links []*node
	// reading guards go-git's storage.
	reading sync.Mutex
}

// node is a file, a link, a submodule or a folder.
type node struct {
	object.TreeEntry
	path     string
	stored   *object.Tree // holds the entry
	parent   *node
	children map[string]*node
	target   string // of a link
}

func newTree(ctx context.Context, commit *object.Commit, maxFiles int) (*tree, error) {
	stored, err := commit.Tree()
	if err != nil {
		return nil, err
	}
	t := &tree{top: &node{TreeEntry: object.TreeEntry{Mode: filemode.Dir}}}
	count := 0
	err = t.fill(t.top, stored, func() error {
		if count++; count > maxFiles {
			return fault.Permanent(fault.LimitExceeded, "it holds more than the limit of %d files and folders; use a smaller repository", maxFiles)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	for _, link := range t.links {
		if _, err := t.resolve(link.path); fault.Is(err, fault.InvalidProperty) {
			return nil, err
		}
	}
	return t, nil
}

func (t *tree) fill(folder *node, stored *object.Tree, admit func() error) error {
	folder.children = make(map[string]*node, len(stored.Entries))
	for _, entry := range stored.Entries {
		if err := admit(); err != nil {
			return err
		}
		child := &node{TreeEntry: entry, path: path.Join(folder.path, entry.Name), stored: stored, parent: folder}
		if !isPlainName(entry.Name) || folder.children[entry.Name] != nil || len(child.path) > maxPathLength {
			return fault.Permanent(fault.InvalidProperty, "the name %.100q in %.100q leaves the repository's folder, or is one that git forbids", entry.Name, "/"+folder.path)
		}
		folder.children[entry.Name] = child
		switch entry.Mode {
		case filemode.Dir:
			below, err := stored.Tree(entry.Name)
			if err != nil {
				return err
			}
			if err := t.fill(child, below, admit); err != nil {
				return err
			}
		case filemode.Symlink:
			target, err := child.content(maxPathLength)
			if err != nil {
				return err
			}
			child.target, t.links = string(target), append(t.links, child)
		}
	}
	return nil
}

func isPlainName(name string) bool {
	return name != "" && name != "." && !strings.EqualFold(name, ".git") && !strings.Contains(name, "/") &&
		!slices.Contains(strings.Split(name, `\`), "..")
}

func (n *node) content(limit int64) ([]byte, error) {
	file, err := n.stored.TreeEntryFile(&n.TreeEntry)
	if err != nil {
		return nil, err
	}
	if file.Size > limit {
		return nil, fault.Permanent(fault.LimitExceeded, "%s is larger than the limit of %d bytes", n.path, limit)
	}
	reader, err := file.Reader()
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	return io.ReadAll(reader)
}

// resolve follows a path as a file system would. Only a path that leaves the tree is an InvalidProperty.
func (t *tree) resolve(name string) (*node, error) {
	leaves := fault.Permanent(fault.InvalidProperty, "the path or link %q leaves the repository's folder", name)
	if path.IsAbs(name) {
		return nil, leaves
	}
	at, parts, links := t.top, strings.Split(name, "/"), 0
	for len(parts) > 0 {
		part := parts[0]
		parts = parts[1:]
		next := at.children[part]
		switch {
		case part == "" || part == ".":
		case part == "..":
			if at = at.parent; at == nil {
				return nil, leaves
			}
		case next == nil:
			if rest := path.Join(at.path, part, path.Join(parts...)); rest == ".." || strings.HasPrefix(rest, "../") {
				return nil, leaves
			}
			return nil, fault.Permanent(fault.FileNotFound, "%s is not in the repository at this commit", name)
		case next.Mode == filemode.Submodule:
			return nil, errSubmodule(next)
		case next.Mode != filemode.Symlink:
			at = next
		case path.IsAbs(next.target):
			return nil, leaves
		default:
			if links++; links > maxLinks {
				return nil, fault.Permanent(fault.InvalidDefinition, "the links at %s lead in a circle", name)
			}
			parts = append(strings.Split(next.target, "/"), parts...)
		}
	}
	return at, nil
}

func errSubmodule(at *node) error {
	return fault.Permanent(fault.InvalidDefinition, "%s is a git submodule, and those are not fetched; name its own repository, or a folder without it", at.path)
}

func (t *tree) Read(_ context.Context, name string) ([]byte, error) {
	file, err := t.resolve(name)
	if err != nil {
		return nil, err
	}
	if file.Mode == filemode.Dir {
		return nil, fault.Permanent(fault.FileNotFound, "%s is a folder of the repository, and no file", name)
	}
	t.reading.Lock()
	defer t.reading.Unlock()
	content, err := file.content(manifest.MaxFileSize)
	if fault.Is(err, fault.Internal) {
		return nil, fault.Permanent(fault.DownloadFailed, "read %s from the repository: %w", name, err)
	}
	if bytes.HasPrefix(content, []byte(lfsPointer)) {
		return nil, fault.Permanent(fault.InvalidDefinition, "%s is kept in Git LFS, which is not fetched; commit the file itself", name)
	}
	return content, err
}

func (t *tree) List(_ context.Context, folder string) ([]string, error) {
	top, err := t.resolve(folder)
	if err != nil {
		return nil, err
	}
	if top.Mode != filemode.Dir {
		return nil, fault.Permanent(fault.FileNotFound, "%s is no folder of the repository", folder)
	}
	var names []string
	visited := 0
	var walk func(prefix string, trail []*node) error
	walk = func(prefix string, trail []*node) error {
		for name, child := range trail[len(trail)-1].children {
			if visited++; visited > resource.MaxListed {
				return fault.Permanent(fault.LimitExceeded, "%s holds more than the limit of %d files; name a smaller folder", folder, resource.MaxListed)
			}
			switch target, err := t.resolve(child.path); {
			case fault.Is(err, fault.FileNotFound), err == nil && target.Mode != filemode.Dir:
				names = append(names, prefix+name)
			case err != nil:
				return err
			case !slices.Contains(trail, target):
				if err := walk(prefix+name+"/", append(trail, target)); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if err := walk("", []*node{top}); err != nil {
		return nil, err
	}
	slices.Sort(names)
	return names, nil
}
