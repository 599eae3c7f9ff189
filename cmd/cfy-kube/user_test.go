package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

// user runs the built program in a copy of testdata, with no credentials about.
type user struct {
	t         *testing.T
	dir       string
	cluster   *sandboxtest.Cluster
	namespace string
}

func newUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	u := &user{t: t, dir: t.TempDir(), cluster: sandboxtest.Shared(t)}
	u.namespace = u.cluster.Namespace(t)
	require.NoError(t, os.CopyFS(u.dir, os.DirFS("testdata")))
	return u
}

// process is a run of the program.
type process struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

func (u *user) start(args ...string) *process {
	u.t.Helper()
	p := &process{Cmd: exec.CommandContext(u.t.Context(), sandboxtest.Executable(u.t), args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = u.dir, []string{"HOME=" + u.dir}, &p.stdout, &p.stderr
	require.NoError(u.t, p.Start())
	return p
}

func (u *user) await(p *process, status int) (stdout, stderr string) {
	u.t.Helper()
	err := p.Wait()
	require.Equal(u.t, status, p.ProcessState.ExitCode(), "%v\n%s%s", err, &p.stdout, &p.stderr)
	return p.stdout.String(), p.stderr.String()
}

func (u *user) run(status int, args ...string) (stdout, stderr string) {
	u.t.Helper()
	return u.await(u.start(args...), status)
}

func (u *user) states(id string) map[string]string {
	u.t.Helper()
	stdout, _ := u.run(0, "instances", "-d", id, "--json")
	var instances []struct {
		NodeID string `json:"node_id"`
		State  string
	}
	require.NoError(u.t, json.Unmarshal([]byte(stdout), &instances))
	states := map[string]string{}
	for _, instance := range instances {
		states[instance.NodeID] = instance.State
	}
	return states
}

// stored returns the text of every file in the state folder.
func (u *user) stored() string {
	u.t.Helper()
	var all strings.Builder
	folder := os.DirFS(filepath.Join(u.dir, ".cfy-kube"))
	require.NoError(u.t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		all.Write(data)
		return err
	}))
	return all.String()
}

func (u *user) has(kind, name string) bool {
	return u.cluster.Get(u.t, "v1", kind, u.namespace, name) != nil
}
