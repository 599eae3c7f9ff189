package sandbox_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

func TestTheAPIServerRestartsWithItsData(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.Private(t, sandbox.Options{})
	cluster.Create(t, "default", "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}\n---\n# empty\n")
	// No LimitRange has ever changed, so only etcd's progress reports let this watch start.
	require.NotContains(t, cluster.Kubectl(t, "get", "--raw", "/api/v1/limitranges?watch=1&timeoutSeconds=4"), "Too large")
	require.NoError(t, cluster.Sandbox.RestartAPIServer(t.Context()))
	require.NotNil(t, cluster.Get(t, "v1", "ConfigMap", "default", "kept"))

	_, err := sandbox.Start(t.Context(), sandbox.Options{Dir: cluster.Sandbox.Dir})
	require.ErrorContains(t, err, "already running")
	require.NoError(t, filepath.WalkDir(cluster.Sandbox.Dir, func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		if entry.Name() == "etcd" || entry.Name() == "flex-volumes" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, path)
		return nil
	}))

	require.NoError(t, cluster.Sandbox.Stop())
	require.NoDirExists(t, cluster.Sandbox.Dir)
}

func TestAFolderOfOtherFilesIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	precious := filepath.Join(dir, "kubeconfig")
	require.NoError(t, os.WriteFile(precious, []byte("mine"), 0o600))
	_, err := sandbox.Start(t.Context(), sandbox.Options{Dir: dir})
	require.ErrorContains(t, err, "not a sandbox's")
	require.NoError(t, sandbox.Down(t.Context(), dir))
	require.FileExists(t, precious)
}

func TestIdentities(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	namespace := cluster.Namespace(t)
	list := func(config *rest.Config, namespace string) error {
		client, err := kube.New(config, kube.Options{})
		require.NoError(t, err)
		_, err = client.List(t.Context(), kube.Resource{Version: "v1", Kind: "Pod", Plural: "pods", Namespaced: true}, kube.Query{Namespace: namespace})
		return err
	}
	lister := cluster.Account(t, namespace, "list")
	require.NoError(t, list(lister, namespace))
	require.True(t, kube.IsForbidden(list(lister, "default")))
	require.True(t, kube.IsForbidden(list(cluster.Account(t, namespace, "get"), namespace)))

	config := rest.AnonymousClientConfig(cluster.Config)
	config.CertData, config.KeyData = cluster.ClientCertificate(t, "ada", "system:masters")
	require.NoError(t, list(config, namespace))
}
