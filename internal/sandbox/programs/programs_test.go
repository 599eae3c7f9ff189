//go:build linux

package programs

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// These tests are not parallel: a fork while a script is being written makes running it fail with ETXTBSY.

func standIn(release string) []byte { return []byte("#!/bin/sh\necho Kubernetes v" + release + "\n") }

func folderOf(t *testing.T, release string, programs ...string) string {
	dir := t.TempDir()
	for _, name := range programs {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), standIn(release), 0o700))
	}
	return dir
}

const etcdFolder = "etcd-" + etcdVersion + "-linux-" + runtime.GOARCH

const (
	schedulerPath = "/k8s/v" + DefaultVersion + "/bin/linux/" + runtime.GOARCH + "/" + Scheduler
	archivePath   = "/etcd/" + etcdVersion + "/" + etcdFolder + ".tar.gz"
	etcdSumsPath  = "/etcd/" + etcdVersion + "/SHA256SUMS"
)

// releases lays files out as the two projects do.
func releases(t *testing.T) map[string][]byte {
	files := map[string][]byte{"/k8s/stable-1.34.txt": []byte("v" + DefaultVersion + "\n")}
	for _, name := range []string{APIServer, ControllerManager, Scheduler, Kubectl} {
		path := filepath.Dir(schedulerPath) + "/" + name
		files[path] = standIn(DefaultVersion)
		files[path+".sha256"] = fmt.Appendf(nil, "%x", sha256.Sum256(files[path]))
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	members := tar.NewWriter(zipped)
	for _, name := range []string{"etcdctl", "etcd"} {
		require.NoError(t, members.WriteHeader(&tar.Header{Name: etcdFolder + "/" + name, Size: int64(len(name))}))
		_, err := members.Write([]byte(name))
		require.NoError(t, err)
	}
	require.NoError(t, members.Close())
	require.NoError(t, zipped.Close())
	files[archivePath] = archive.Bytes()
	files[etcdSumsPath] = fmt.Appendf(nil, "00  other.zip\n%x  %s.tar.gz\n", sha256.Sum256(archive.Bytes()), etcdFolder)
	return files
}

func finderOf(t *testing.T, files map[string][]byte, folders ...string) Finder {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if content, found := files[r.URL.Path]; found {
			_, _ = w.Write(content)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return Finder{Folders: folders, Cache: t.TempDir(), KubernetesURL: server.URL + "/k8s", EtcdURL: server.URL + "/etcd"}
}

func TestGapsAreFilledFromTheNextFolderOfTheSameRelease(t *testing.T) {
	envtest := folderOf(t, "1.30.1", APIServer, Etcd, Kubectl)
	other, same := folderOf(t, "1.3.0", names...), folderOf(t, "1.30.4", names...)
	set, err := finderOf(t, nil, "", envtest, other, same).Find(t.Context(), "")
	require.NoError(t, err)
	require.Equal(t, Set{
		APIServer: envtest + "/" + APIServer, Etcd: envtest + "/" + Etcd, Kubectl: envtest + "/" + Kubectl,
		ControllerManager: same + "/" + ControllerManager, Scheduler: same + "/" + Scheduler,
	}, set)

	set, err = finderOf(t, nil, envtest, other).Find(t.Context(), "v1.3")
	require.NoError(t, err)
	require.Equal(t, other+"/"+APIServer, set[APIServer])
}

func TestGapsAreFilledByDownload(t *testing.T) {
	envtest := folderOf(t, DefaultVersion, APIServer, Kubectl)
	finder := finderOf(t, releases(t), envtest)
	set, err := finder.Find(t.Context(), "1.34")
	require.NoError(t, err)
	require.Equal(t, envtest+"/"+APIServer, set[APIServer])
	require.Equal(t, finder.Cache+"/1.34/bin/"+Scheduler, set[Scheduler])
	etcd, err := os.ReadFile(set[Etcd])
	require.NoError(t, err)
	require.Equal(t, "etcd", string(etcd))
}

func TestABadDownloadInstallsNothing(t *testing.T) {
	for _, c := range []struct{ path, content, message string }{
		{schedulerPath, "tampered", "not the published"},
		{archivePath, "tampered", "not the published"},
		{etcdSumsPath, "00  other.zip\n", "has no checksum"},
		{schedulerPath + ".sha256", "", "404"},
	} {
		files := releases(t)
		if files[c.path] = []byte(c.content); c.content == "" {
			delete(files, c.path)
		}
		finder := finderOf(t, files)
		_, err := finder.Find(t.Context(), "")
		require.ErrorContains(t, err, c.message)
		left, err := filepath.Glob(finder.Cache + "/*")
		require.NoError(t, err)
		require.Equal(t, []string{finder.Cache + "/install.lock"}, left)
	}
}

func installerFolder(t *testing.T, script string) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/micromamba", []byte("#!/bin/sh\n"+script), 0o700))
	return dir
}

func TestParallelCallersInstallOnceFromCondaForge(t *testing.T) {
	installer := installerFolder(t, `echo "$@" >> "$0.calls"; mkdir "$5"; cp -r '`+folderOf(t, "1.17.2", names...)+`' "$5/bin"`)
	finder := finderOf(t, nil, installer)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			_, err := finder.Find(t.Context(), "1.17")
			return err
		})
	}
	require.NoError(t, group.Wait())
	calls, err := os.ReadFile(installer + "/micromamba.calls")
	require.NoError(t, err)
	require.Equal(t, "create --yes --quiet --prefix "+finder.Cache+"/1.17.partial -c conda-forge --override-channels "+
		"kubernetes-server=1.17 kubernetes-client=1.17 etcd>=3.4.10\n", string(calls))
}

func TestAFailedInstallerFallsBackToTheDownload(t *testing.T) {
	installer := installerFolder(t, "echo no such package; exit 1")
	_, err := finderOf(t, nil, installer).Find(t.Context(), "")
	require.ErrorContains(t, err, "no such package")

	set, err := finderOf(t, releases(t), installer).Find(t.Context(), "")
	require.NoError(t, err)
	require.Empty(t, set.missing())
}

func TestAVersionIsNeverAPath(t *testing.T) {
	_, err := finderOf(t, nil).Find(t.Context(), "../1.34")
	require.ErrorContains(t, err, "is not a Kubernetes release")
}
