package source

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/resource"
)

func entry(settings map[string]any) *ordered.Map {
	converted, _ := ordered.FromPlain(settings).(*ordered.Map)
	return converted
}

func TestGitAddresses(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]struct {
		request GitRequest
		shown   string
	}{
		"git::https://h/r.git":                    {GitRequest{URL: "https://h/r.git"}, "git::https://h/r.git"},
		"git::https://h/r//a/./b/?ref=v1+x":       {GitRequest{URL: "https://h/r", Ref: "v1+x"}, "git::https://h/r//a/b"},
		"git::https://me:p%2Fw@h/r//?ref=fix/a":   {GitRequest{URL: "https://h/r", Ref: "fix/a", Username: "me", Token: "p/w"}, "git::https://h/r"},
		"git::https://hunter22@h/r//a.yaml\n":     {GitRequest{URL: "https://h/r", Token: "hunter22"}, "git::https://h/r//a.yaml"},
		"git::ssh://git@h:22/r.git//a":            {GitRequest{URL: "ssh://git@h:22/r.git"}, "git::ssh://git@h:22/r.git//a"},
		"git::git@h:team/r.git//a?ref=main":       {GitRequest{URL: "git@h:team/r.git", Ref: "main"}, "git::git@h:team/r.git//a"},
		"git::file:///srv/r//overlays/prod?ref=b": {GitRequest{URL: "file:///srv/r", Ref: "b"}, "git::file:///srv/r//overlays/prod"},
	} {
		source, err := New(text, nil)
		require.NoError(t, err, text)
		require.Equal(t, want.request, source.git, text)
		require.Equal(t, want.shown, source.String())
	}
}

func TestFaultyAddressesAreRefusedUnquoted(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"ftp://me:hunter22@h/a":            "must start with http",
		"git@h:hunter22.git":               "git::",
		"https://me:hunter22/x@h/a":        "malformed",
		"https://h/r.git//a?hunter22":      "put git:: before",
		"git::":                            "must be followed",
		"git::/srv/hunter22":               "must be followed",
		"git::me:hunter22@h:r":             "must be followed",
		"git::ext://h/hunter22":            "must be followed",
		"git::ssh://me:hunter22@h/r":       "no password",
		"git::https://h/r?sshkey=hunter22": "only ?ref",
		"git::https://h/r?ref=":            "only ?ref",
		"git::https://h/r?ref=a&ref=b":     "only ?ref",
		"git::https://h/r?ref=main//a":     "before the ref",
		"git::https://h/r#main":            "no '#'",
		"git::https://h/r//a/../..":        "leaves the repository",
	} {
		_, err := New(text, nil)
		require.ErrorContains(t, err, want, text)
		require.NotContains(t, err.Error(), "hunter22")
		require.True(t, fault.Is(err, fault.InvalidProperty))
	}
}

func TestSettingsMustFitTheAddress(t *testing.T) {
	t.Parallel()
	for text, key := range map[string]string{"a.yaml": "checksum", "https://h/a": "token", "git::https://h/r": "checksum", "git::git@h:r": "token", "git::file:///r": "ssh_key"} {
		_, err := New(text, entry(map[string]any{key: "x"}))
		require.ErrorContains(t, err, key+" does not apply", text)
		_, err = New(text, entry(map[string]any{key: "", "headers": map[string]any{}}))
		require.NoError(t, err, text)
	}
	_, err := New("https://h/a", entry(map[string]any{"checksum": "md5:d41d8cd98f00b204e9800998ecf8427e"}))
	require.ErrorContains(t, err, "checksum must be sha256")
}

func TestCredentials(t *testing.T) {
	t.Parallel()
	found := Credentials([]any{
		"https://me:pass%20word@h/a?ref=main&sig=0123456789abcdef",
		entry(map[string]any{"resource_path": "git::https://bare@h/r", "token": "t", "ssh_key": "k", "ssh_key_passphrase": "p", "headers": map[string]any{"A": "Bearer b"}}),
	})
	require.Subset(t, found, []string{"pass word", "me:pass%20word", "0123456789abcdef", "bare", "t", "k", "p", "b"})
	require.NotContains(t, found, "main")
}

func TestURLWithAPrivateAuthority(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "kind: A") }))
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	source, err := New(server.URL+"/a", entry(map[string]any{"ca_cert": string(authority)}))
	require.NoError(t, err)
	content, err := new(Reader).Read(t.Context(), source)
	require.NoError(t, err)
	require.Equal(t, []Text{{server.URL + "/a", []byte("kind: A")}}, content.Texts)
}

func TestFolderOnDisk(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	require.NoError(t, os.CopyFS(top, fstest.MapFS{"in/k8s/b.yaml": {}, "in/k8s/a/c.yaml": {}, "in/k8s/.git/HEAD": {}, "in/v1.yaml/a.yaml": {}, "out/a.yaml": {}}))
	require.NoError(t, os.Symlink("../out", filepath.Join(top, "in/away")))
	files := resource.Folder(filepath.Join(top, "in"))
	names, err := files.List(t.Context(), "./k8s/")
	require.NoError(t, err)
	require.Equal(t, []string{"a/c.yaml", "b.yaml"}, names)
	for _, path := range []string{"away", "away/", "../out", "/", "absent", "k8s/b.yaml/"} {
		_, err := Survey(t.Context(), files, Address{Path: path})
		require.Error(t, err, path)
	}
	content, err := Survey(t.Context(), files, Address{Path: "v1.yaml"})
	require.NoError(t, err)
	require.Equal(t, "v1.yaml/a.yaml", content.Texts[0].Name)

	require.NoError(t, os.Symlink("../../out/a.yaml", filepath.Join(top, "in/k8s/link.yaml")))
	_, err = Survey(t.Context(), files, Address{Path: "k8s"})
	require.ErrorContains(t, err, "through a symbolic link")
}

func TestFolderOfAHost(t *testing.T) {
	t.Parallel()
	survey := func(names []string, failure error) (Content, error) {
		return Survey(t.Context(), resource.Hosted{
			Content: func(_ context.Context, path string) ([]byte, error) { return []byte(path), nil },
			Names:   func(context.Context, string) ([]string, error) { return names, failure },
		}, Address{Path: "k8s"})
	}
	content, err := survey([]string{"b.yaml", "a.JSON"}, nil)
	require.NoError(t, err)
	require.Equal(t, []Text{{"k8s/a.JSON", []byte("k8s/a.JSON")}, {"k8s/b.yaml", []byte("k8s/b.yaml")}}, content.Texts)
	_, err = survey([]string{"../a.yaml"}, nil)
	require.ErrorContains(t, err, "leaves")
	_, err = survey(nil, fault.Transient(fault.Unreachable, "busy"))
	require.True(t, fault.Of(err).Retryable)
	for _, count := range []int{maxFolderFiles + 1, resource.MaxListed + 1} {
		names := make([]string, count)
		for i := range names {
			names[i] = fmt.Sprint(i, ".yaml")
		}
		_, err = survey(names, nil)
		require.True(t, fault.Is(err, fault.LimitExceeded), "%v", err)
	}
}
