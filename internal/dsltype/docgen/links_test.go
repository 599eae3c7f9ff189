package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

var (
	repository = os.DirFS("../../..")

	fencedCode   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode   = regexp.MustCompile("`[^`\n]*`")
	linkTarget   = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN_ -]`)
	pageName     = regexp.MustCompile(`\bdocs/[a-z-]+\.md\b`)
)

func TestLinksResolve(t *testing.T) {
	t.Parallel()
	require.Contains(t, filesEnding(t, repository, ".md"), "docs/runner.md")
	require.Empty(t, brokenLinks(t, repository))
}

func TestBrokenLinksAreFound(t *testing.T) {
	t.Parallel()
	files := fstest.MapFS{
		"README.md": {Data: []byte("# Top\n[a](docs/a.md#the-wait_for-key) [b](docs/a.md#twice-1) [c](#top) [d](docs) `[e](code.md)` [f](https://example.com)\n" +
			"[`g`](docs/gone.md) [h](docs/a.md#comment) ![i](gone.png)")},
		"docs/a.md": {Data: []byte("## The `wait_for` key\n## Twice\n## Twice\n```sh\n# comment\n```\n[up](../README.md#top) [out](#top)")},
	}
	require.Equal(t, []string{"README.md: docs/gone.md", "README.md: docs/a.md#comment", "README.md: gone.png", "docs/a.md: #top"}, brokenLinks(t, files))
}

func TestReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	_, table, _ := strings.Cut(read(t, repository, "README.md"), "\n## Documentation\n")
	pages, err := fs.Glob(repository, "docs/*.md")
	require.NoError(t, err)
	require.Subset(t, links(table), pages)
}

func TestPagesThatTheCodeNamesExist(t *testing.T) {
	t.Parallel()
	for _, name := range programFiles(t) {
		for _, page := range pageName.FindAllString(read(t, repository, name), -1) {
			_, err := fs.Stat(repository, page)
			require.NoError(t, err, name)
		}
	}
}

func brokenLinks(t *testing.T, files fs.FS) []string {
	t.Helper()
	var broken []string
	for _, page := range filesEnding(t, files, ".md") {
		for _, link := range links(read(t, files, page)) {
			if strings.Contains(link, "://") {
				continue
			}
			relative, anchor, _ := strings.Cut(link, "#")
			target := page
			if relative != "" {
				target = path.Join(path.Dir(page), relative)
			}
			if _, err := fs.Stat(files, target); err != nil || anchor != "" && !slices.Contains(anchors(read(t, files, target)), anchor) {
				broken = append(broken, page+": "+link)
			}
		}
	}
	return broken
}

func links(text string) []string {
	var targets []string
	prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(text, ""), "")
	for _, match := range linkTarget.FindAllStringSubmatch(prose, -1) {
		targets = append(targets, match[1])
	}
	return targets
}

// anchors spells a page's headings as GitHub does.
func anchors(text string) []string {
	var names []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(text, ""), -1) {
		name := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}

// filesEnding leaves out hidden folders, test data and what the build writes.
func filesEnding(t *testing.T, files fs.FS, ending string) []string {
	t.Helper()
	var names []string
	require.NoError(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || name == "bin" || name == "dist"):
			return fs.SkipDir
		case strings.HasSuffix(name, ending):
			names = append(names, name)
		}
		return nil
	}))
	return names
}

func programFiles(t *testing.T) []string {
	t.Helper()
	return slices.DeleteFunc(filesEnding(t, repository, ".go"), func(name string) bool { return strings.HasSuffix(name, "_test.go") })
}

func read(t *testing.T, files fs.FS, name string) string {
	t.Helper()
	text, err := fs.ReadFile(files, name)
	require.NoError(t, err)
	return string(text)
}
