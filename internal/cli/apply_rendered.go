package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/source"
)

func holdsKustomization(folder string) bool {
	entries, _ := os.ReadDir(folder) // addFolder reports a folder that cannot be read.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return source.IsKustomization(entry.Name()) })
}

// addKustomization lets bases lie anywhere on the disk, as kustomize does.
func (g *gatherer) addKustomization(ctx context.Context, folder string) error {
	whole, err := filepath.Abs(folder)
	if err == nil {
		whole, err = filepath.EvalSymlinks(whole)
	}
	if err != nil {
		return err
	}
	root := filepath.VolumeName(whole) + string(filepath.Separator)
	content, err := source.Delegate(ctx, root, "./"+filepath.ToSlash(strings.TrimPrefix(whole, root))+"/")
	if err != nil {
		return err
	}
	for _, text := range content.Texts {
		if err := g.add(filepath.ToSlash(filepath.Join(folder, "kustomization")), text.Data); err != nil {
			return err
		}
	}
	return nil
}

// addGit adds the files at a git address, and returns its name for messages.
func (g *gatherer) addGit(ctx context.Context, text string) (string, error) {
	address, err := source.Parse(text)
	if err != nil {
		return "", err
	}
	content, err := source.Delegate(ctx, "", text)
	if err != nil {
		return "", err
	}
	if left := indent(g.clean(strings.Join(content.LeftOut, ", "))); left != "" && g.recursive {
		return "", fmt.Errorf("-R does not read the subfolders of %s; name each with -f: %s", address, left)
	} else if left != "" {
		g.skipped = true
		_, _ = fmt.Fprintf(g.Stderr, "warning: subfolders are not read, so %s is left out; name each with -f\n", left)
	}
	_, _ = fmt.Fprintf(g.Stderr, "%s is at commit %s\n", indent(g.clean(address.String())), content.Commit)
	for _, file := range content.Texts {
		if err := g.add(strings.TrimPrefix(file.Name, "git::"), file.Data); err != nil {
			return "", err
		}
	}
	return address.String(), nil
}
