package kustomize

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/source"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const (
	// top is where kustomize sees the tree.
	top = "/source-root"
	// Repeats count, since bases that share bases multiply the work.
	maxReads = 20_000
	maxBytes = 64 << 20
)

// role is the set of uses that kustomizations have for a file.
type role int

const (
	asYAML role = 1 << iota
	asEnv
	asBytes
	asSecret
)

// view is the file system of one build. Kustomize calls only CleanedAbs and
// ReadFile; the rest is an empty file system in memory. No folder is ever
// listed, so a host that serves single files is enough.
type view struct {
	filesys.FileSystem
	ctx context.Context
	git source.Git

	mounts         map[string]resource.Files
	repositories   map[source.GitRequest]resource.Files
	roles          map[string]role
	contents       map[string][]byte // nil for an absent file
	kustomizations map[string][]byte // as vetted
	reads, bytes   int
	ownSchema      bool
	secrets        secrets
	// failure is kept here because kustomize flattens errors, and takes some for an absent file.
	failure error
}

func (v *view) fail(err error) error {
	if v.failure == nil {
		v.failure = err
	}
	return err
}

// locate returns the innermost mount that holds a path, and the path inside it.
func (v *view) locate(name string) (files resource.Files, inside string) {
	for at := name; at != "/" && at != "."; at = path.Dir(at) {
		if files, found := v.mounts[at]; found {
			return files, path.Clean("." + name[len(at):])
		}
	}
	return nil, ""
}

func shown(name string) string { return path.Clean("." + strings.TrimPrefix(name, top)) }

// read returns nil for an absent file.
func (v *view) read(name string) ([]byte, error) {
	if err := cmp.Or(v.failure, v.ctx.Err()); err != nil {
		return nil, v.fail(err)
	}
	content, known := v.contents[name]
	if files, inside := v.locate(name); !known && files != nil {
		data, err := files.Read(v.ctx, inside)
		if err == nil {
			content = append([]byte{}, data...)
		} else if !fault.Is(err, fault.FileNotFound) && !isNoFile(err) {
			return nil, v.fail(err)
		}
		v.contents[name] = content
	}
	return content, nil
}

// isNoFile recognises the read of a folder on disk, which has no reason of its own, and may have crossed the protocol.
func isNoFile(err error) bool {
	return !fault.Of(err).Retryable && strings.Contains(err.Error(), "is not a regular file")
}

// spend counts a file towards the limits.
func (v *view) spend(content []byte) error {
	v.reads, v.bytes = v.reads+1, v.bytes+len(content)
	if v.reads > maxReads || v.bytes > maxBytes {
		return v.fail(fault.Permanent(fault.LimitExceeded, "it reads more than the limit of %d files or %d MiB; split it", maxReads, maxBytes>>20))
	}
	return nil
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// kustomizationsIn returns the paths of a folder's kustomization files. Anything else has none.
func (v *view) kustomizationsIn(folder string) (names []string) {
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		if content, _ := v.read(path.Join(folder, base)); content != nil {
			names = append(names, path.Join(folder, base))
		}
	}
	return names
}

// isFolder tells the only folders that matter, kustomizations, from files.
func (v *view) isFolder(name string) bool {
	if v.roles[name] != 0 || isKustomization(name) {
		return false
	}
	if source.IsManifest(name) {
		if content, _ := v.read(name); content != nil {
			return false
		}
	}
	return len(v.kustomizationsIn(name)) > 0
}

func (v *view) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = filepath.Clean(name)
	slashed := filepath.ToSlash(name)
	if v.isFolder(slashed) {
		return filesys.ConfirmedDir(name), "", nil
	}
	content, err := v.read(slashed)
	switch {
	case err != nil:
		return "", "", err
	case content != nil:
		return filesys.ConfirmedDir(filepath.Dir(name)), filepath.Base(name), nil
	case isKustomization(slashed):
		return "", "", fs.ErrNotExist
	}
	return "", "", v.fail(errAbsent(slashed))
}

func errAbsent(name string) error {
	return fault.Permanent(fault.FileNotFound, "%s is neither a file nor a folder with a kustomization.yaml", shown(name))
}

func (v *view) ReadFile(name string) ([]byte, error) {
	name = filepath.ToSlash(filepath.Clean(name))
	content, err := v.read(name)
	if err != nil {
		return nil, err
	}
	if content == nil {
		return nil, fs.ErrNotExist
	}
	if err := v.spend(content); err != nil {
		return nil, err
	}
	if content, err = v.prepare(name, content); err != nil {
		return nil, v.fail(err)
	}
	return content, nil
}

func (v *view) prepare(name string, content []byte) ([]byte, error) {
	uses := v.roles[name]
	switch {
	case isKustomization(name):
		return v.vetKustomization(name, content)
	case uses&asBytes != 0:
		if uses&asSecret != 0 {
			v.secrets.add(string(content))
		}
		return content, nil
	case uses&asEnv != 0:
		text, err := yamltext.Text(content)
		if err != nil {
			return nil, fault.Permanent(fault.InvalidDefinition, "%s: %w", shown(name), err)
		}
		if uses&asSecret != 0 {
			v.secrets.addPairs(strings.Split(string(text), "\n"))
		}
		return text, nil
	}
	return cleanYAML(name, content)
}

// cleanYAML applies the decoding and limits of any manifest, whose errors name the line and quote no value.
func cleanYAML(name string, content []byte) ([]byte, error) {
	documents, err := yamltext.Documents(shown(name), content)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		if _, _, err := yamltext.Manifest(shown(name), document); err != nil {
			return nil, err
		}
	}
	return yamltext.Text(content)
}
