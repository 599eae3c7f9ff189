package charts_test

import (
	"archive/tar"
	"bytes"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/heavy/charts"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/chartserver"
)

const password = "open-sesame-42"

var (
	locked = chartserver.Options{Username: "robot", Password: password}
	robot  = release.Access{Username: "robot", Password: password}
)

func blueprint(t *testing.T, files map[string]string) resource.Folder {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return resource.Folder(dir)
}

func load(t *testing.T, source release.Chart, files map[string]string) *chart.Chart {
	t.Helper()
	loaded, err := charts.Load(t.Context(), source, blueprint(t, files))
	require.NoError(t, err)
	return loaded
}

func refused(t *testing.T, source release.Chart, files map[string]string, reason fault.Reason, words string) {
	t.Helper()
	_, err := charts.Load(t.Context(), source, blueprint(t, files))
	require.ErrorContains(t, err, words)
	require.Equal(t, reason, fault.Of(err).Reason, err)
	require.NotContains(t, err.Error(), password)
}

func subcharts(parent *chart.Chart) (names []string) {
	for _, child := range parent.Dependencies() {
		names = append(names, child.Name()+" "+child.Metadata.Version)
	}
	return names
}

func utf16(text string) string {
	return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
}

func TestFolderHonoursHelmignoreAndHoldsSubcharts(t *testing.T) {
	t.Parallel()
	loaded := load(t, release.Chart{Reference: "./web/"}, map[string]string{
		"web/Chart.yaml": "\xef\xbb\xbfapiVersion: v2\r\nname: web\r\nversion: 1.0.0\r\n", "web/values.yaml": utf16("a: b\r\n"),
		"web/.helmignore": utf16("*.key\r\nnotes/\r\n"), "web/conf/tls.key": "x", "web/notes/deep/a.txt": "x", "web/conf/notes": "kept",
		"web/templates/.a.swp": "x", "web/templates/a.yaml": "",
		"web/charts/db/Chart.yaml":   chartserver.Files("db", "2.0.0")["Chart.yaml"],
		"web/charts/cache-3.0.0.tgz": string(chartserver.Pack(t, "cache", chartserver.Files("cache", "3.0.0"))),
	})
	require.ElementsMatch(t, []string{"db 2.0.0", "cache 3.0.0"}, subcharts(loaded))
	require.Equal(t, map[string]any{"a": "b"}, loaded.Values)
	require.Len(t, loaded.Templates, 1)
	require.Len(t, loaded.Files, 2)
	require.Equal(t, "conf/notes", loaded.Files[1].Name)
}

func TestWrongReferencesAreExplained(t *testing.T) {
	t.Parallel()
	files := map[string]string{"lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0, type: library}", "docs/a": "", "page.tgz": "<html>"}
	refused(t, release.Chart{Reference: "stable/web"}, files, fault.FileNotFound, `add a Repo node with the name "stable"`)
	refused(t, release.Chart{Reference: "docs"}, files, fault.FileNotFound, "no Chart.yaml")
	refused(t, release.Chart{Reference: "lib"}, files, fault.InvalidDefinition, "library chart")
	refused(t, release.Chart{Reference: "page.tgz"}, files, fault.InvalidDefinition, "no gzipped tar")
	refused(t, release.Chart{Reference: "../web"}, files, fault.InvalidProperty, "leaves the blueprint")
	refused(t, release.Chart{Reference: "oci://robot:" + password + "@127.0.0.1:1/web"}, files, fault.InvalidProperty, "Registry node")
	twins := []release.Repo{{Name: "a", URL: "http://127.0.0.1:1/x"}, {Name: "a", URL: "http://127.0.0.1:1/y"}}
	refused(t, release.Chart{Reference: "a/web", Repos: twins}, files, fault.InvalidProperty, "two Repo nodes")
}

func TestLinkOutOfTheBlueprintIsRefused(t *testing.T) {
	t.Parallel()
	folder, outside := blueprint(t, chartserver.Files("web", "1.0.0")), blueprint(t, map[string]string{"private": "x"})
	require.NoError(t, os.Symlink(filepath.Join(string(outside), "private"), filepath.Join(string(folder), "copy")))
	_, err := charts.Load(t.Context(), release.Chart{Reference: "."}, folder)
	require.ErrorContains(t, err, "copy")
}

func TestArchiveStaysInItsFolderAndItsLimits(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		entry  tar.Header
		reason fault.Reason
		words  string
	}{
		{tar.Header{Name: "web/../../x"}, fault.InvalidDefinition, "leaves its folder"},
		{tar.Header{Name: "../x"}, fault.InvalidDefinition, "leaves its folder"},
		{tar.Header{Name: "/etc/x"}, fault.InvalidDefinition, "leaves its folder"},
		{tar.Header{Name: `web\..\..\x`}, fault.InvalidDefinition, "leaves its folder"},
		{tar.Header{Name: "web/x", Typeflag: tar.TypeSymlink, Linkname: "../../x"}, fault.InvalidDefinition, "is a link"},
		{tar.Header{Name: "web/x", Typeflag: tar.TypeLink, Linkname: "/x"}, fault.InvalidDefinition, "is a link"},
		{tar.Header{Name: "web/x", Size: 1 << 40}, fault.LimitExceeded, "100 MiB"},
		{tar.Header{Name: "web/x", Size: 10}, fault.InvalidDefinition, "damaged"},
	} {
		packed := string(chartserver.Pack(t, "web", chartserver.Files("web", "1.0.0"), test.entry))
		refused(t, release.Chart{Reference: "web.tgz"}, map[string]string{"web.tgz": packed}, test.reason, test.words)
		parent := chartserver.Files("parent", "1.0.0")
		parent["charts/web.tgz"] = packed
		refused(t, release.Chart{Reference: "."}, parent, test.reason, test.words)
	}
}

func TestVersionsAreChosenAlikeInRepositoryAndRegistry(t *testing.T) {
	t.Parallel()
	repo, registry := chartserver.NewRepo(t, locked), chartserver.NewRegistry(t, locked)
	for _, version := range []string{"1.2.0", "1.10.0", "2.0.0+b1", "1.9.0", "3.0.0-rc.1"} {
		repo.Add("web", version)
		registry.Push("web", version)
	}
	for _, source := range []release.Chart{
		{Reference: "shop/web", Repos: []release.Repo{{Name: "shop", URL: repo.URL + "/", Access: robot}}},
		{Reference: "web", RepoURL: repo.URL, Access: robot},
		{Reference: "web", RepoURL: "http://robot:" + password + "@" + repo.Host},
		{Reference: "oci://" + registry.Host + "/charts/web", Access: release.Access{PlainHTTP: true}, Registries: []release.Registry{{Host: registry.Host, Access: robot}}},
	} {
		for wanted, chosen := range map[string]string{"": "2.0.0+b1", "^1": "1.10.0", "1.2": "1.2.0", "2.0.0+b1": "2.0.0+b1", "3.0.0-rc.1": "3.0.0-rc.1"} {
			source.Version = wanted
			require.Equal(t, chosen, load(t, source, nil).Metadata.Version, "%s %s", source, wanted)
		}
		source.Version, source.Devel = "", true
		require.Equal(t, "3.0.0-rc.1", load(t, source, nil).Metadata.Version)
		source.Version = "^4"
		refused(t, source, nil, fault.FileNotFound, "3.0.0-rc.1, 2.0.0+b1")
		source.Version = "9.9.9"
		refused(t, source, nil, fault.FileNotFound, "9.9.9")
		source.Version, source.Access.Username, source.Access.Password = "", "robot", "wrong-"+password
		refused(t, source, nil, fault.DownloadFailed, "check the")
	}
	refused(t, release.Chart{Reference: "wed", RepoURL: repo.URL, Access: robot}, nil, fault.FileNotFound, `did you mean "web"`)
}

func TestDigestsAndSizesAreChecked(t *testing.T) {
	t.Parallel()
	repo := chartserver.NewRepo(t, chartserver.Options{}).Add("web", "1.0.0")
	source := release.Chart{Reference: "web", RepoURL: repo.URL}
	repo.Put("/web-1.0.0.tgz", chartserver.Pack(t, "web", chartserver.Files("web", "6.6.6")))
	refused(t, source, nil, fault.DownloadFailed, "digest")
	repo.Handle("/web-1.0.0.tgz", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "999999999") })
	refused(t, source, nil, fault.LimitExceeded, "32 MiB")
	repo.Put("/index.yaml", []byte("<html>"))
	refused(t, source, nil, fault.DownloadFailed, "no chart repository's index")

	registry := chartserver.NewRegistry(t, chartserver.Options{})
	pushed := registry.Push("web", "1.0.0")
	source = release.Chart{Reference: "oci://" + registry.Host + "/charts/web@" + pushed.Digest, Access: release.Access{PlainHTTP: true}}
	require.Equal(t, "web", load(t, source, nil).Name())
	registry.Put(pushed.LayerPath, bytes.Repeat([]byte("x"), len(pushed.Layer)))
	refused(t, source, nil, fault.DownloadFailed, "digest")
	source.Reference, source.Version = "oci://"+registry.Host+"/charts/web:1.0.0", "2.0.0"
	refused(t, source, nil, fault.InvalidProperty, "only one of the two")
	source.Version, source.Access.PlainHTTP = "", false
	refused(t, source, nil, fault.TLSFailed, "plain-http")
}

func TestLoginStaysWithItsOwnHost(t *testing.T) {
	t.Parallel()
	other := chartserver.NewRepo(t, chartserver.Options{})
	repo, registry := chartserver.NewRepo(t, locked), chartserver.NewRegistry(t, locked)
	pushed := registry.Push("web", "1.0.0")
	elsewhere := other.Put("/web.tgz", pushed.Layer)
	redirect := http.RedirectHandler(elsewhere+"?signature="+password, http.StatusTemporaryRedirect).ServeHTTP
	repo.List("named", "1.0.0", elsewhere, pushed.Layer)
	repo.List("moved", "1.0.0", "moved.tgz", pushed.Layer)
	repo.Handle("/moved.tgz", redirect)
	registry.Handle(pushed.LayerPath, redirect)
	repos, plain := []release.Repo{{Name: "shop", URL: repo.URL, Access: robot}}, robot
	plain.PlainHTTP = true
	fromRegistry := release.Chart{Reference: "oci://" + registry.Host + "/charts/web", Access: plain}
	for _, source := range []release.Chart{{Reference: "shop/named"}, {Reference: "shop/moved"}, {Reference: repo.URL + "/moved.tgz"}, {Reference: elsewhere}, fromRegistry} {
		source.Repos = repos
		require.Equal(t, "web", load(t, source, nil).Name())
	}
	other.Handle("/web.tgz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Www-Authenticate", `Bearer realm="`+other.URL+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	refused(t, fromRegistry, nil, fault.DownloadFailed, "refuses access")
	require.Zero(t, other.Logins())

	other.Put("/web.tgz", pushed.Layer)
	load(t, release.Chart{Reference: "shop/named", Repos: repos, Access: release.Access{PassCredentials: true}}, nil)
	require.Equal(t, 1, other.Logins())
}

func TestPrivateAuthority(t *testing.T) {
	t.Parallel()
	repo, registry := chartserver.NewRepo(t, chartserver.Options{TLS: true}).Add("web", "1.0.0"), chartserver.NewRegistry(t, chartserver.Options{TLS: true})
	registry.Push("web", "1.0.0")
	files := map[string]string{"ca.pem": repo.CA}
	onDisk := filepath.Join(string(blueprint(t, files)), "ca.pem")
	for _, source := range []release.Chart{{Reference: "web", RepoURL: repo.URL}, {Reference: "oci://" + registry.Host + "/charts/web"}} {
		refused(t, source, nil, fault.TLSFailed, "authority")
		for _, source.Access = range []release.Access{{CAFile: "ca.pem"}, {CAFile: repo.CA}, {CAFile: onDisk}, {SkipTLSVerify: true}} {
			require.Equal(t, "web", load(t, source, files).Name())
		}
	}
}

func TestMissingDependenciesAreRefusedOrFetched(t *testing.T) {
	t.Parallel()
	repo := chartserver.NewRepo(t, locked).Add("db", "1.0.0", "1.1.0").Add("queue", "1.0.0", "1.1.0")
	registry := chartserver.NewRegistry(t, chartserver.Options{})
	registry.Push("cache", "2.0.0")
	files := map[string]string{
		"web/Chart.yaml": `{apiVersion: v2, name: web, version: 1.0.0, dependencies: [
  {name: db, version: ^1, repository: "` + repo.URL + `"}, {name: db, alias: spare, version: ^1, repository: "@shop"},
  {name: queue, version: ^1, repository: "alias:shop"}, {name: common, version: 0.1.0, repository: "file://../common"},
  {name: cache, version: 2.x, repository: "oci://` + registry.Host + `/charts"}]}`,
		"web/Chart.lock":    "dependencies: [{name: db, version: 1.0.0}]",
		"common/Chart.yaml": "{apiVersion: v2, name: common, version: 0.1.0, type: library}",
	}
	source := release.Chart{
		Reference: "web", Access: release.Access{Username: "other", Password: password},
		Repos:      []release.Repo{{Name: "shop", URL: repo.URL, Access: robot}},
		Registries: []release.Registry{{Host: registry.Host, Access: release.Access{PlainHTTP: true}}},
	}
	refused(t, source, files, fault.InvalidDefinition, "dependency db is missing")
	source.FetchDependencies = true
	require.Equal(t, []string{"db 1.0.0", "queue 1.1.0", "common 0.1.0", "cache 2.0.0"}, subcharts(load(t, source, files)))

	maps.Copy(files, map[string]string{"common/Chart.yaml": `{apiVersion: v2, name: common, version: 0.1.0, dependencies: [{name: common, repository: "file://."}]}`})
	refused(t, source, files, fault.LimitExceeded, "depends on itself")
}
