//go:build unix

package manifest_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

func TestReadFileStaysInTheBlueprint(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "blueprint")
	require.NoError(t, os.MkdirAll(dir+"/sub", 0o700))
	for _, name := range []string{"a", "../outside", "full", "over"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
	}
	require.NoError(t, os.Truncate(dir+"/full", manifest.MaxFileSize))
	require.NoError(t, os.Truncate(dir+"/over", manifest.MaxFileSize+1))
	require.NoError(t, os.Symlink("../a", dir+"/sub/in"))
	require.NoError(t, os.Symlink("../outside", dir+"/out"))
	require.NoError(t, syscall.Mkfifo(dir+"/fifo", 0o600))

	for path, size := range map[string]int{"./a": 1, "sub/../a": 1, "sub/in": 1, "full": manifest.MaxFileSize} {
		data, err := manifest.ReadFile(dir, path)
		require.NoError(t, err)
		require.Len(t, data, size)
	}
	for path, want := range map[string]string{
		"../outside": "leaves", `..\outside`: "leaves", `C:\a`: "leaves", dir + "/a": "leaves", "out": "symbolic link",
		"fifo": "not a regular file", "sub": "not a regular file", "": "no file path",
	} {
		_, err := manifest.ReadFile(dir, path)
		require.ErrorContains(t, err, want, path)
	}
	for path, reason := range map[string]fault.Reason{"absent": fault.FileNotFound, "a/b": fault.FileNotFound, "over": fault.LimitExceeded} {
		_, err := manifest.ReadFile(dir, path)
		require.True(t, fault.Is(err, reason), err)
	}
}
