package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	cfykube "github.com/cfy-kube/cfy-kube"
)

func helmWheel(t *testing.T, archive file) map[string]member {
	t.Helper()
	const name = "cloudify_helm_plugin-1.0.0-py3-none-linux_x86_64"
	wagon := unzip(t, unzip(t, archive.data)[name+".wgn"].data)
	return unzip(t, wagon["cloudify-helm-plugin/wheels/"+name+".whl"].data)
}

func TestHelmBundleStandsAlone(t *testing.T) {
	t.Parallel()
	archive, err := bundle(os.DirFS("../.."), plugins[1], platforms[0], smallExecutables)
	require.NoError(t, err)
	require.Equal(t, "cloudify-helm-plugin-1.0.0-linux-amd64.zip", archive.name)
	require.Equal(t, cfykube.HelmPluginYAML("1_5"), unzip(t, archive.data)["plugin_1_5.yaml"].data)

	members, site := helmWheel(t, archive), t.TempDir()
	require.Equal(t, member{[]byte("first"), 0o755}, members["cloudify_helm/bin/cfy-kube"])
	require.Equal(t, member{[]byte("second"), 0o755}, members["cloudify_helm/bin/another"])
	installed := fstest.MapFS{}
	for name, m := range members {
		require.Regexp(t, `^cloudify_helm(_plugin-1\.0\.0\.dist-info)?/`, name, "it would clash with the other wheel")
		installed[name] = &fstest.MapFile{Data: m.data}
	}
	require.NoError(t, os.CopyFS(site, installed))

	command := exec.CommandContext(t.Context(), "python3", "-B", "-c",
		"import doubles; from cloudify_helm import tasks, workflows; print(tasks.outcomes.process.executable(), end='')")
	command.Dir, command.Env = "../../bridge/tests", append(os.Environ(), "PYTHONPATH="+site, "CFY_KUBE_EXECUTABLE=")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Equal(t, filepath.Join(site, "cloudify_helm", "bin", "cfy-kube"), string(output))
}

func TestHelmBundleRefusesAnImportThatWouldFailOnAManager(t *testing.T) {
	t.Parallel()
	repository := smallRepository()
	repository["bridge/cloudify_helm/__init__.py"] = &fstest.MapFile{Data: []byte("from cloudify_kubernetes.errors import Failure\n")}
	_, err := bundle(repository, plugins[1], platforms[0], smallExecutables)
	require.ErrorContains(t, err, `cloudify_helm/__init__.py: write each import of cloudify_kubernetes as "from cloudify_kubernetes import MODULE"`)
}
