package protocol

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	hostEnv = "PROTOCOL_TEST_HOST"
	// stubborn logs its process id, and then heeds neither SIGTERM nor its input.
	stubborn = `trap '' TERM; echo '{"method":"log","params":{"message":"'$$'"}}'; exec sleep 120`
)

func shell(script string) *Client { return &Client{Command: []string{"sh", "-c", script}} }

// TestMain makes this program a host that a test can kill, if hostEnv is set.
func TestMain(m *testing.M) {
	if os.Getenv(hostEnv) == "" {
		os.Exit(m.Run())
	}
	client := shell(stubborn)
	client.Callbacks.Log = func(log Log) { fmt.Println(log.Message) }
	_, err := client.Call(context.Background(), MethodCreate, Params{})
	fmt.Println(err)
}

func TestAPluginDiesWithItsHost(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	host := exec.CommandContext(t.Context(), self)
	host.Env = append(os.Environ(), hostEnv+"=1")
	stdout, err := host.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, host.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	require.NoError(t, err)
	group, err := syscall.Getpgid(pid)
	require.NoError(t, err)
	require.Equal(t, pid, group, "the plugin leads a process group")

	require.NoError(t, host.Process.Kill())
	require.Error(t, host.Wait())
	require.Eventually(t, func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z ")
	}, 30*time.Second, 10*time.Millisecond)
}

func TestAPluginThatIgnoresSIGTERMIsKilled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client := shell(stubborn)
	client.Callbacks.Log = func(Log) { cancel() }
	_, err := client.Call(ctx, MethodCreate, Params{})
	require.ErrorIs(t, err, ErrNoReply)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, "killed")
}

func TestProgramsThatAreNotThePlugin(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`exit 0`:                         "its output ended (exit status 0)",
		`printf '{"id":1,"res'`:          "its output ended",
		`echo hunter2; exec sleep 120`:   "not JSON-RPC",
		`echo '{}'`:                      "no usable method, result or error",
		`echo '{"id":1,"result":{}}'`:    `the status ""`,
		`echo no such flag >&2; exit 2;`: "(exit status 2); its stderr ends:\nno such flag",
	} {
		_, err := shell(script).Call(t.Context(), MethodCreate, Params{})
		require.ErrorIs(t, err, ErrNoReply, script)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
	_, err := (&Client{Command: []string{t.TempDir() + "/absent"}}).Describe(t.Context())
	require.ErrorIs(t, err, os.ErrNotExist)
	_, err = (&Client{}).Describe(t.Context())
	require.ErrorContains(t, err, "no Command")
}
