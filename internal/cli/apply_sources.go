package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/source"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// Limits of all that one apply reads.
const (
	maxManifestBytes = 32 << 20
	maxManifestFiles = 2000
)

// gatherer collects the files of apply's -f.
type gatherer struct {
	*app
	recursive bool
	files     []blueprint.Manifest
	bytes     int
	// filled says that the present -f has given more than comments.
	filled bool
	// skipped says that a subfolder was left out for want of -R.
	skipped bool
}

func (a *app) readManifests(ctx context.Context, sources []string, recursive bool) (files []blueprint.Manifest, skippedFolders bool, err error) {
	g := &gatherer{app: a, recursive: recursive}
	for _, source := range sources {
		g.filled = false
		shown, err := g.read(ctx, source)
		if err != nil {
			return nil, false, fmt.Errorf("-f: %w", err)
		}
		// Even beside other sources: a generator that failed must not have its objects pruned.
		if !g.filled {
			return nil, false, fmt.Errorf("-f: %s holds no manifest, so nothing was changed; to delete a deployment's objects, use uninstall", shown)
		}
	}
	return g.files, g.skipped, nil
}

// read adds the files of one source, and returns its name for messages.
func (g *gatherer) read(ctx context.Context, source string) (string, error) {
	if source == "-" {
		data, err := readStdin(ctx, g.Stdin)
		if err != nil {
			return "", err
		}
		return "stdin", g.add("stdin", data)
	}
	if download.IsURL(source) {
		data, err := download.Get(ctx, source, download.Options{MaxBytes: maxFileBytes})
		if err != nil {
			return "", err
		}
		shown := download.Shown(source)
		_, name, _ := strings.Cut(shown, "://")
		return shown, g.add(name, data)
	}
	if strings.HasPrefix(source, "git::") {
		return g.addGit(ctx, source)
	}
	if strings.Contains(source, "://") {
		return "", fmt.Errorf("%s cannot be read: a URL must start with http:// or https://, and a repository with git::", download.Shown(source))
	}
	if isFolder(source) && holdsKustomization(source) {
		return "the kustomization " + source, g.addKustomization(ctx, source)
	}
	if isFolder(source) {
		return "the folder " + source, g.addFolder(source)
	}
	return source, g.addFile(source)
}

func readStdin(ctx context.Context, stdin io.Reader) ([]byte, error) {
	if file, isFile := stdin.(*os.File); stdin == nil || isFile && term.IsTerminal(int(file.Fd())) {
		return nil, errors.New("stdin is a terminal; pipe the manifests in, or name a file")
	}
	var data []byte
	done := make(chan error, 1)
	go func() { // A read cannot be interrupted, and Ctrl-C must still end the command.
		var err error
		data, err = io.ReadAll(io.LimitReader(stdin, maxFileBytes+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, errors.New("interrupted while reading stdin")
	case err := <-done:
		if len(data) > maxFileBytes {
			return nil, fmt.Errorf("stdin is larger than %d MiB", maxFileBytes>>20)
		}
		return data, err
	}
}

func (g *gatherer) addFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && g.recursive:
			err = g.addFolder(name)
		case entry.IsDir():
			g.skipped = true
			_, _ = fmt.Fprintf(g.Stderr, "warning: the folder %s is left out; -R reads subfolders\n", indent(g.clean(name)))
		case entry.Type()&os.ModeSymlink != 0 && isFolder(name):
			_, _ = fmt.Fprintf(g.Stderr, "warning: the link %s is left out; to read that folder, name it with -f\n", indent(g.clean(name)))
		case source.IsManifest(entry.Name()) || source.IsKustomization(entry.Name()):
			// Opening a pipe would wait for ever.
			if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
				return fmt.Errorf("%s is not a regular file", name)
			}
			err = g.addFile(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func (g *gatherer) addFile(name string) error {
	if source.IsKustomization(filepath.Base(name)) {
		return fmt.Errorf("%s is a kustomization; to build it, name its folder with -f %s", name, filepath.Dir(name))
	}
	data, err := readFile(name)
	if err != nil {
		return err
	}
	return g.add(filepath.ToSlash(name), data)
}

func (g *gatherer) add(source string, data []byte) error {
	decoded, err := yamltext.Text(data)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	base := localName(source)
	file := blueprint.Manifest{Name: base, Text: string(decoded)}
	g.filled = g.filled || hasContent(file.Text)
	for number := 2; ; number++ {
		at := slices.IndexFunc(g.files, func(other blueprint.Manifest) bool { return other.Name == file.Name })
		if at < 0 {
			break
		}
		if g.files[at] == file {
			return nil
		}
		file.Name = fmt.Sprintf("%s (%d)", base, number)
	}
	g.files, g.bytes = append(g.files, file), g.bytes+len(decoded)
	if g.bytes > maxManifestBytes || len(g.files) > maxManifestFiles {
		return fmt.Errorf("the manifests exceed the limit of %d MiB or %d files; split them among deployments", maxManifestBytes>>20, maxManifestFiles)
	}
	return nil
}

// localName spells a source as a relative path, the only kind that the plugin asks its host for.
func localName(source string) string {
	slashed := strings.NewReplacer(`\`, "/", ":", "_").Replace(strings.ToValidUTF8(source, "_"))
	return strings.TrimPrefix(path.Clean("/"+slashed), "/")
}

func hasContent(text string) bool {
	for line := range strings.Lines(text) {
		if line, _, _ = strings.Cut(line, "#"); !slices.Contains([]string{"", "---", "..."}, strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}
