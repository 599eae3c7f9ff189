package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// asProgram makes the test executable act as cfy-kube-sandbox.
const asProgram = "CFY_KUBE_SANDBOX_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

func program(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	command := exec.Command(self, args...)
	command.Env = append(os.Environ(), asProgram+"=1")
	return command
}

func succeed(t *testing.T, args ...string) string {
	command := program(t, args...)
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

// processesIn returns the command lines that mention dir.
func processesIn(t *testing.T, dir string) []string {
	paths, err := filepath.Glob("/proc/[0-9]*/cmdline")
	require.NoError(t, err)
	var found []string
	for _, path := range paths {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), dir) {
			found = append(found, string(line))
		}
	}
	return found
}

func requireNothingLeft(t *testing.T, dir string) {
	require.Empty(t, processesIn(t, dir))
	require.NoFileExists(t, filepath.Join(dir, "kubeconfig"))
	require.NoDirExists(t, filepath.Join(dir, "private"))
}

func TestUpAndDown(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	t.Cleanup(func() { succeed(t, "down", "--dir", dir) })
	for range 2 {
		require.Equal(t, dir+"/kubeconfig\n", succeed(t, "up", "--dir", dir))
		require.Len(t, processesIn(t, dir), 5)
	}
	succeed(t, "down", "--dir", dir)
	sandboxtest.Await(t, "the supervisor to exit", func() bool { return len(processesIn(t, dir)) == 0 })
	requireNothingLeft(t, dir)
}

func TestAFailedUpShowsTheLogAndCleansUp(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command := program(t, "up", "--dir", dir, "--apiserver-flag=--no-such-flag")
	out, _ := command.CombinedOutput()
	require.Equal(t, 1, command.ProcessState.ExitCode())
	require.Contains(t, string(out), "unknown flag: --no-such-flag")
	requireNothingLeft(t, dir)
}

// startRun returns once `run` has started a shell, with that shell's pid. The shell goes on with script.
func startRun(t *testing.T, dir, script string) (*exec.Cmd, int) {
	command := program(t, "run", "--dir", dir, "--", "sh", "-c",
		`test "$KUBECONFIG" = "$CFY_KUBE_SANDBOX/kubeconfig" && test -s "$KUBECONFIG" && echo $$ && `+script)
	command.Stderr = os.Stderr
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Process.Kill() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	require.NoError(t, err)
	return command, pid
}

func TestRunPassesOnSignalsAndTheExitStatus(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command, _ := startRun(t, dir, "exec sleep 600")
	require.NoError(t, command.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, command.Wait(), "exit status 143")
	requireNothingLeft(t, dir)

	require.Equal(t, exitStatus(7), runChild(t.Context(), exec.Command("sh", "-c", "exit 7")))
}

func TestTheControlPlaneDiesWithAKilledParent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command, shell := startRun(t, dir, "exec sleep 600")
	require.NoError(t, command.Process.Kill())
	require.EqualError(t, command.Wait(), "signal: killed")
	require.NoError(t, syscall.Kill(shell, syscall.SIGKILL))
	sandboxtest.Await(t, "the programs to die", func() bool { return len(processesIn(t, dir)) == 0 })
	succeed(t, "down", "--dir", dir)
	requireNothingLeft(t, dir)
}
