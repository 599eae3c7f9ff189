package source

import (
	"context"
	"fmt"
	"path"

	"github.com/cfy-kube/cfy-kube/internal/companion"
	"github.com/cfy-kube/cfy-kube/internal/resource"
)

// Reader reads the sources of one call. It fetches each ref of a repository
// once, so that all its paths come from the same commit.
type Reader struct {
	Blueprint resource.Files
	checkouts map[[2]string]checkout
}

type checkout struct {
	files  resource.Files
	commit string
}

// Read fails with companion.ErrNeeded where git or kustomize is needed and not linked in.
func (r *Reader) Read(ctx context.Context, source Source) (Content, error) {
	switch source.Place {
	case AtURL:
		return source.download(ctx)
	case InBlueprint:
		return readTree(ctx, r.Blueprint, source.Address)
	}
	fetched, err := r.fetch(ctx, source.git)
	if err != nil {
		return Content{}, err
	}
	content, err := readTree(ctx, fetched.files, source.Address)
	if err != nil {
		return Content{}, fmt.Errorf("%s at %.12s: %w", source.nameOf("."), fetched.commit, err)
	}
	content.Commit = fetched.commit
	return content, nil
}

func (r *Reader) fetch(ctx context.Context, request GitRequest) (checkout, error) {
	key := [2]string{request.URL, request.Ref}
	if known, found := r.checkouts[key]; found {
		return known, nil
	}
	git, err := companion.Need[Git](ctx)
	if err != nil {
		return checkout{}, err
	}
	files, commit, err := git.Fetch(ctx, request)
	if err != nil {
		return checkout{}, err
	}
	if r.checkouts == nil {
		r.checkouts = map[[2]string]checkout{}
	}
	r.checkouts[key] = checkout{files, commit}
	return r.checkouts[key], nil
}

func readTree(ctx context.Context, tree resource.Files, address Address) (Content, error) {
	content, err := Survey(ctx, tree, address)
	if err != nil || content.Form != Kustomization {
		return content, err
	}
	kustomize, err := companion.Need[Kustomize](ctx)
	if err != nil {
		return content, err
	}
	folder := path.Clean(address.Path)
	built, err := kustomize.Build(ctx, tree, folder)
	content.Texts = []Text{{address.nameOf(folder), built}}
	return content, err
}
