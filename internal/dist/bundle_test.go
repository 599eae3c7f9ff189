package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	cfykube "github.com/cfy-kube/cfy-kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

const (
	stem    = "cloudify_kubernetes_plugin-3.0.0"
	infoDir = stem + ".dist-info/"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

func smallRepository() fstest.MapFS {
	return fstest.MapFS{
		"LICENSE":                                                {Data: []byte("terms")},
		"bridge/cloudify_kubernetes/__init__.py":                 {},
		"bridge/cloudify_kubernetes/py.typed":                    {},
		"bridge/cloudify_kubernetes/tasks/a,b.py":                {Data: []byte("x = 1\n"), Mode: 0o700},
		"bridge/cloudify_kubernetes/__pycache__/x.cpython-3.pyc": {},
		"bridge/cloudify_kubernetes/bin/cfy-kube":                {Data: []byte("stale")},
		"bridge/tests/test_tasks.py":                             {},
	}
}

var smallExecutables = []file{
	{name: "cfy-kube", data: []byte("first"), executable: true},
	{name: "another", data: []byte("second"), executable: true},
}

type member struct {
	data []byte
	mode fs.FileMode
}

func unzip(t *testing.T, data []byte) map[string]member {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	members := map[string]member{}
	for _, entry := range archive.File {
		reader, err := entry.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(reader)
		require.NoError(t, err)
		require.NotContains(t, members, entry.Name)
		members[entry.Name] = member{content, entry.Mode()}
	}
	return members
}

func requireNames(t *testing.T, members map[string]member, names ...string) {
	t.Helper()
	require.ElementsMatch(t, names, slices.Collect(maps.Keys(members)))
}

// wheelOf returns the name and content of the bundle's wheel.
func wheelOf(t *testing.T, archive file, tag string) (string, []byte) {
	t.Helper()
	name := stem + "-py3-none-" + tag
	wagon := unzip(t, unzip(t, archive.data)[name+".wgn"].data)
	return name + ".whl", wagon["cloudify-kubernetes-plugin/wheels/"+name+".whl"].data
}

func TestBundleHoldsOneWagonAndAYAMLFileForEachDSL(t *testing.T) {
	t.Parallel()
	for arch, tag := range map[string]string{"amd64": "linux_x86_64", "arm64": "linux_aarch64"} {
		targets, err := selectPlatforms("linux/" + arch)
		require.NoError(t, err)
		archive, err := bundle(smallRepository(), plugins[0], targets[0], smallExecutables)
		require.NoError(t, err)
		require.Equal(t, "cloudify-kubernetes-plugin-3.0.0-linux-"+arch+".zip", archive.name)

		name := stem + "-py3-none-" + tag
		members := unzip(t, archive.data)
		requireNames(t, members, name+".wgn", "plugin.yaml", "plugin_1_3.yaml", "plugin_1_4.yaml", "plugin_1_5.yaml")
		for yamlName, dsl := range map[string]string{"plugin.yaml": "1_3", "plugin_1_3.yaml": "1_3", "plugin_1_4.yaml": "1_4", "plugin_1_5.yaml": "1_5"} {
			require.Equal(t, string(cfykube.PluginYAML(dsl)), string(members[yamlName].data), yamlName)
		}

		wagon := unzip(t, members[name+".wgn"].data)
		requireNames(t, wagon, "cloudify-kubernetes-plugin/package.json", "cloudify-kubernetes-plugin/wheels/"+name+".whl")
		var metadata map[string]any
		require.NoError(t, json.Unmarshal(wagon["cloudify-kubernetes-plugin/package.json"].data, &metadata))
		require.Subset(t, metadata, map[string]any{
			"archive_name": name + ".wgn", "wheels": []any{name + ".whl"},
			"package_name": "cloudify-kubernetes-plugin", "package_version": "3.0.0",
			"supported_platform": tag, "supported_python_versions": []any{"py3"},
			"build_server_os_properties": map[string]any{"distribution": nil, "distribution_release": nil, "distribution_version": nil},
		})
	}
}

func TestWheelRecordsEveryMemberAndMarksOnlyExecutables(t *testing.T) {
	t.Parallel()
	archive, err := bundle(smallRepository(), plugins[0], platforms[0], smallExecutables)
	require.NoError(t, err)
	_, data := wheelOf(t, archive, "linux_x86_64")
	members := unzip(t, data)
	requireNames(t, members,
		"cloudify_kubernetes/__init__.py", "cloudify_kubernetes/py.typed", "cloudify_kubernetes/tasks/a,b.py",
		"cloudify_kubernetes/bin/cfy-kube", "cloudify_kubernetes/bin/another",
		infoDir+"LICENSE", infoDir+"METADATA", infoDir+"WHEEL", infoDir+"RECORD")
	require.Equal(t, member{[]byte("first"), 0o755}, members["cloudify_kubernetes/bin/cfy-kube"])
	require.Equal(t, member{[]byte("second"), 0o755}, members["cloudify_kubernetes/bin/another"])
	require.Equal(t, member{[]byte("x = 1\n"), 0o644}, members["cloudify_kubernetes/tasks/a,b.py"])
	require.Contains(t, string(members[infoDir+"METADATA"].data), "\nName: cloudify-kubernetes-plugin\nVersion: 3.0.0\n")
	require.NotContains(t, string(members[infoDir+"METADATA"].data), "Requires-Dist")
	require.Contains(t, string(members[infoDir+"WHEEL"].data), "\nTag: py3-none-linux_x86_64\n")

	want := [][]string{{infoDir + "RECORD", "", ""}}
	for name, m := range members {
		if name != infoDir+"RECORD" {
			sum := sha256.Sum256(m.data)
			want = append(want, []string{name, "sha256=" + base64.RawURLEncoding.EncodeToString(sum[:]), strconv.Itoa(len(m.data))})
		}
	}
	rows, err := csv.NewReader(bytes.NewReader(members[infoDir+"RECORD"].data)).ReadAll()
	require.NoError(t, err)
	require.ElementsMatch(t, want, rows)
}

func TestBundleDependsOnContentAlone(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	require.NoError(t, os.CopyFS(checkout, smallRepository()))
	first, err := bundle(smallRepository(), plugins[0], platforms[0], smallExecutables)
	require.NoError(t, err)
	second, err := bundle(os.DirFS(checkout), plugins[0], platforms[0], smallExecutables)
	require.NoError(t, err)
	require.Equal(t, first, second)

	archive, err := zip.NewReader(bytes.NewReader(first.data), int64(len(first.data)))
	require.NoError(t, err)
	require.Equal(t, 1980, archive.File[0].Modified.Year())
}

func TestBundleRefusesAMissingPackageOrVersion(t *testing.T) {
	t.Parallel()
	repository := smallRepository()
	delete(repository, "bridge/cloudify_kubernetes/__init__.py")
	_, err := bundle(repository, plugins[0], platforms[0], smallExecutables)
	require.ErrorContains(t, err, "bridge/cloudify_kubernetes/__init__.py")

	unversioned := plugins[0]
	unversioned.yaml = func(string) []byte { return []byte("plugins: {kubernetes: {package_name: x}}") }
	_, err = bundle(smallRepository(), unversioned, platforms[0], smallExecutables)
	require.ErrorContains(t, err, "package_version")
}

func TestSelectPlatforms(t *testing.T) {
	t.Parallel()
	for list, want := range map[string][]platform{"": platforms, "linux/amd64 linux/arm64": platforms[:2], "linux/amd64,linux/arm64": platforms[:2]} {
		selected, err := selectPlatforms(list)
		require.NoError(t, err)
		require.Equal(t, want, selected)
	}
	_, err := selectPlatforms("linux/amd64 linux/x86")
	require.EqualError(t, err, `unknown platform "linux/x86": choose among [linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64]`)
}

func TestPipInstallsAnExecutableThatRuns(t *testing.T) {
	t.Parallel()
	built, err := os.ReadFile(sandboxtest.Executable(t))
	require.NoError(t, err)
	// Bundles are for Linux. On another host, pip is told to accept the tag.
	targets, err := selectPlatforms("linux/" + runtime.GOARCH)
	require.NoError(t, err)
	target := targets[0]
	archive, err := bundle(os.DirFS("../.."), plugins[0], target, []file{{name: "cfy-kube", data: built, executable: true}})
	require.NoError(t, err)

	dir := t.TempDir()
	name, data := wheelOf(t, archive, target.wheelTag)
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	site := filepath.Join(dir, "site")
	args := []string{"-m", "pip", "--isolated", "--disable-pip-version-check", "install", "--no-index", "--no-cache-dir", "--find-links", dir, "--target", site}
	if runtime.GOOS != "linux" {
		args = append(args, "--platform", target.wheelTag, "--only-binary", ":all:")
	}
	output, err := exec.CommandContext(t.Context(), "python3", append(args, "cloudify-kubernetes-plugin")...).CombinedOutput()
	require.NoError(t, err, "%s", output)

	require.FileExists(t, filepath.Join(site, "cloudify_kubernetes", "__init__.py"))
	output, err = exec.CommandContext(t.Context(), filepath.Join(site, "cloudify_kubernetes", "bin", "cfy-kube"), "version", "--json").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), `"version"`)
}
