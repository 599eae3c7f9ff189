package source

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/resource"
)

// Form is what a source turns out to be.
type Form int

// The forms of a source.
const (
	File Form = iota
	Folder
	Kustomization
)

// maxFolderFiles bounds the manifests of a folder. Together they may be as large as one file.
const maxFolderFiles = 2000

// Text is a file, or a kustomization's output, before any rendering.
type Text struct {
	Name string
	Data []byte
}

// Content is what a source holds.
type Content struct {
	Form  Form
	Texts []Text
	// Tree is the blueprint or the repository; nil for a URL.
	Tree   resource.Files
	Commit string
	// LeftOut names a folder's subfolders that hold manifests.
	LeftOut []string
}

// IsTemplate says whether the texts are rendered. Only a single file of the
// blueprint is so unasked: other manifests have braces that are meant for other programs.
func (c Content) IsTemplate(address Address, hasVariables bool) bool {
	return hasVariables || address.Place == InBlueprint && c.Form == File
}

// Survey reads the file or folder at an address. It leaves a kustomization unbuilt, with no Texts.
func Survey(ctx context.Context, tree resource.Files, address Address) (Content, error) {
	// A Cloudify manager gives a folder's index to whoever reads it as a file, so the name decides what is tried first.
	first, second := readFolder, readFile
	if IsManifest(address.Path) {
		first, second = readFile, readFolder
	}
	content, err := first(ctx, tree, address)
	// Reading a folder on disk as a file is an InvalidProperty.
	absent := fault.Is(err, fault.FileNotFound) || IsManifest(address.Path) && fault.Is(err, fault.InvalidProperty)
	if !absent || content.Form == Folder || strings.HasSuffix(address.Path, "/") {
		return content, err
	}
	content, otherErr := second(ctx, tree, address)
	switch {
	case otherErr == nil, content.Form == Folder:
		return content, otherErr
	case IsManifest(address.Path) || otherErr.Error() == err.Error():
		return content, err
	}
	return content, fmt.Errorf("%w; as a folder: %s", otherErr, err.Error())
}

func readFile(ctx context.Context, tree resource.Files, address Address) (Content, error) {
	data, err := tree.Read(ctx, address.Path)
	return Content{Tree: tree, Texts: []Text{{address.String(), data}}}, err
}

// readFolder sets the Form once it knows that there is such a folder, even if it then fails.
func readFolder(ctx context.Context, tree resource.Files, address Address) (Content, error) {
	names, err := tree.List(ctx, address.Path)
	if err != nil {
		return Content{}, err
	}
	if slices.ContainsFunc(names, IsKustomization) {
		return Content{Form: Kustomization, Tree: tree}, nil
	}
	content, size := Content{Form: Folder, Tree: tree}, 0
	for _, name := range names {
		if strings.HasPrefix(name, ".") || !IsManifest(name) {
			continue
		}
		if subfolder, _, nested := strings.Cut(name, "/"); nested {
			content.LeftOut = slices.Compact(append(content.LeftOut, subfolder))
			continue
		}
		inside := path.Join(address.Path, name)
		data, err := tree.Read(ctx, inside)
		if err != nil {
			return content, err
		}
		content.Texts = append(content.Texts, Text{address.nameOf(inside), data})
		if size += len(data); size > manifest.MaxFileSize || len(content.Texts) > maxFolderFiles {
			return content, fault.Permanent(fault.LimitExceeded, "the folder %s exceeds the limit of %d MiB or %d manifests; split it", address.Path, manifest.MaxFileSize>>20, maxFolderFiles)
		}
	}
	if len(content.Texts) == 0 {
		return content, fault.Permanent(fault.InvalidDefinition, "the folder %s holds no .yaml, .yml or .json file, and no kustomization; subfolders are not read", address.Path)
	}
	return content, nil
}
