package main

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
)

func findBrowser(t *testing.T) string {
	t.Helper()
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	if chosen := os.Getenv("CFY_KUBE_BROWSER"); chosen != "" {
		names = []string{chosen}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.FailNow(t, "no browser", "found none of %v; install Chromium (scripts/browser does, with apt-get), or set CFY_KUBE_BROWSER to its path", names)
	return ""
}

// browse opens a file, and returns the document as the browser holds it once loaded, and its console.
func browse(t *testing.T, path string) (document *html.Node, console string) {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--enable-logging=stderr", "--user-data-dir=" + t.TempDir(), "--dump-dom", (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String(),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It does not start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	browser := exec.CommandContext(ctx, findBrowser(t), args...)
	browser.Stderr, browser.WaitDelay = &stderr, time.Minute
	dump, err := browser.Output()
	require.NoError(t, err, "%s", &stderr)
	document, err = html.Parse(bytes.NewReader(dump))
	require.NoError(t, err)
	return document, stderr.String()
}

// textsOf returns the text of each element with the tag and, unless that is empty, the class.
func textsOf(root *html.Node, tag, class string) []string {
	var texts []string
	for element := range root.Descendants() {
		if element.Type != html.ElementNode || element.Data != tag || class != "" && !slices.ContainsFunc(element.Attr, func(attribute html.Attribute) bool {
			return attribute.Key == "class" && slices.Contains(strings.Fields(attribute.Val), class)
		}) {
			continue
		}
		var words []string
		for inner := range element.Descendants() {
			if inner.Type == html.TextNode {
				words = append(words, strings.Fields(inner.Data)...)
			}
		}
		texts = append(texts, strings.Join(words, " "))
	}
	return texts
}
