// Package sandboxtest gives tests a real cluster and the built executable.
package sandboxtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox"
)

// atExit holds what Main undoes after the last test.
var atExit struct {
	sync.Mutex
	steps []func() error
}

func undoAtExit(step func() error) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.steps = append(atExit.steps, step)
}

// Main runs the tests, then stops what they started. Use it as os.Exit(sandboxtest.Main(m)).
func Main(m *testing.M) int {
	status := m.Run()
	atExit.Lock()
	defer atExit.Unlock()
	for _, step := range atExit.steps {
		if err := step(); err != nil {
			fmt.Fprintln(os.Stderr, "sandboxtest:", err)
			status = max(status, 1)
		}
	}
	return status
}

var sharedSandbox = sync.OnceValues(func() (*sandbox.Sandbox, error) {
	if dir := os.Getenv(sandbox.DirVariable); dir != "" {
		return sandbox.Open(dir)
	}
	started, err := sandbox.Start(context.Background(), sandbox.Options{Progress: os.Stderr})
	if err == nil {
		undoAtExit(started.Stop)
	}
	return started, err
})

// Shared returns the sandbox named by $CFY_KUBE_SANDBOX, else one that is
// started on first use. It fails the test if neither can be had.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	shared, err := sharedSandbox()
	require.NoError(t, err)
	return connect(t, shared)
}

// Private starts a control plane for this test alone, which takes seconds.
func Private(t testing.TB, options sandbox.Options) *Cluster {
	t.Helper()
	private, err := sandbox.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, private.Stop()) })
	return connect(t, private)
}

// UniqueName returns prefix and a random ending, for objects outside a namespace.
func UniqueName(prefix string) string {
	return prefix + "-" + strings.ToLower(rand.Text()[:8])
}

const binDirVariable = "CFY_KUBE_BIN_DIR"

var binDir = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv(binDirVariable); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.MkdirTemp("", "cfy-kube-bin-")
	if err != nil {
		return "", err
	}
	undoAtExit(func() error { return os.RemoveAll(dir) })
	return dir, build(dir, "cfy-kube")
})

func build(dir, name string) error {
	command := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "github.com/cfy-kube/cfy-kube/cmd/"+name)
	command.Dir = packageDir
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", name, err, out)
	}
	return nil
}

var buildRender = sync.OnceValue(func() error {
	dir, err := binDir()
	if err != nil || os.Getenv(binDirVariable) != "" {
		return err
	}
	return build(dir, "cfy-kube-render")
})

// NeedRender puts cfy-kube-render beside Executable. It is slow to link, so only the tests that need it ask.
func NeedRender(t testing.TB) {
	t.Helper()
	require.NoError(t, buildRender())
}

// packageDir is inside the module, wherever a test has since moved to.
var packageDir, _ = os.Getwd()

// Executable returns the path of cfy-kube: in $CFY_KUBE_BIN_DIR if that is set, else built once.
func Executable(t testing.TB) string {
	t.Helper()
	dir, err := binDir()
	require.NoError(t, err)
	path := filepath.Join(dir, "cfy-kube")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	require.FileExists(t, path)
	return path
}
