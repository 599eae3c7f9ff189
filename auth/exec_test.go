//go:build unix

package auth_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func execReply(version string, status object) string {
	reply, _ := json.Marshal(object{"apiVersion": "client.authentication.k8s.io/" + version, "kind": "ExecCredential", "status": status})
	return string(reply)
}

// shellUser runs script with dir as its $0.
func shellUser(dir, script string) string {
	return execUser("v1", fmt.Sprintf("command: sh, args: [-c, %q, %q]", script, dir))
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

// It is not parallel: a file cannot be run while another test's fork holds it open for writing.
func TestExecCommandsAreFoundBesideTheKubeconfig(t *testing.T) {
	cluster := sandboxtest.Shared(t)
	temporary := t.TempDir()
	for version, where := range map[string]string{"v1": "manager_file_path", "v1beta1": "blueprint_file_name"} {
		files := map[string]string{
			"kube/get.sh": "#!/bin/sh\nprintf %s \"$REPLY\"\n",
			"kube/config": kubeconfig(trustedCluster(cluster), execUser(version,
				fmt.Sprintf("command: ./get.sh, env: [{name: REPLY, value: %q}]", execReply(version, object{"token": cluster.Config.BearerToken})))),
		}
		w, name := &world{blueprint: files}, "kube/config"
		if where == "manager_file_path" {
			name = filepath.Join(writeFiles(t, files), name)
			_, err := w.resolve(object{where: name}, nil)
			require.ErrorContains(t, err, "./get.sh is not executable")
			require.NoError(t, os.Chmod(filepath.Join(name, "../get.sh"), 0o700))
		}
		t.Setenv("TMPDIR", temporary)
		require.Equal(t, whoAmI(t, cluster.Config), whoAmI(t, w.connect(t, object{where: name}, nil)))
		require.Equal(t, "***", w.redactor.Text(cluster.Config.BearerToken))
	}
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestExecPluginIsToldOfTheClusterAndRunsOnce(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	for _, provide := range []bool{true, false} {
		dir := writeFiles(t, map[string]string{"reply": execReply("v1", object{"token": cluster.Config.BearerToken})})
		user := strings.Replace(shellUser(dir, `cd "$0"; printf %s "$KUBERNETES_EXEC_INFO" >>info; cat reply`), "command:", fmt.Sprintf("provideClusterInfo: %t, command:", provide), 1)
		extension := ", extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: a}}]"
		config := (&world{}).connect(t, object{"file_content": kubeconfig(trustedCluster(cluster)+extension, user)}, nil)
		whoAmI(t, config)
		whoAmI(t, config)
		info := ""
		if provide {
			info = fmt.Sprintf(`, "cluster": {"server": %q, "certificate-authority-data": %q, "config": {"audience": "a"}}`, config.Host, b64(string(config.CAData)))
		}
		require.JSONEq(t, `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "spec": {"interactive": false`+info+`}}`, readText(t, dir, "info"))
	}
}

func TestExecCertificatesAreRenewed(t *testing.T) {
	t.Parallel()
	cluster, dir, w := sandboxtest.Shared(t), t.TempDir(), &world{}
	config := w.connect(t, object{"file_content": kubeconfig(trustedCluster(cluster), shellUser(dir, `cat "$0/reply"`))}, nil)
	for _, user := range []string{"carol", "dave"} {
		certificate, key := cluster.ClientCertificate(t, user)
		reply := execReply("v1", object{"clientCertificateData": string(certificate), "clientKeyData": string(key), "expirationTimestamp": time.Now()})
		require.NoError(t, os.WriteFile(filepath.Join(dir, "reply"), []byte(reply), 0o600))
		require.Equal(t, user, whoAmI(t, config))
		require.Equal(t, "***", w.redactor.Text(strings.Split(string(key), "\n")[1]))
	}
}

func TestExecFailuresNeverQuoteTheOutput(t *testing.T) {
	t.Parallel()
	const secret = "hunter2hunter2"
	echo := func(text string) string { return "echo '" + text + "'" }
	for want, script := range map[string]string{
		"is not an ExecCredential":             "echo " + secret,
		"does not have the apiVersion":         echo(execReply("v1beta1", object{"token": secret})),
		"holds no token":                       echo(execReply("v1", object{"other": secret})),
		"not one word":                         echo(execReply("v1", object{"token": secret + " x"})),
		"do not form a pair":                   echo(execReply("v1", object{"clientKeyData": secret})),
		"(exit status 3)":                      "echo " + secret + "; exit 3",
		"its stderr ends: *** not logged in":   "echo " + secret + "; echo " + secret + " not logged in >&2; exit 1",
		"its stderr ends: traced *** and left": "echo traced " + secret + secret + " and left >&2; exit 1",
		"its stderr ends: no input":            "read answer || echo no input >&2; exit 1",
		"its stderr ends: no terminal":         "(: </dev/tty) 2>/dev/null || echo no terminal >&2; exit 1",
		"printed more than 1 MiB":              "yes " + secret,
	} {
		err := groups(t, &world{}, object{"file_content": kubeconfig(trustedCluster(sandboxtest.Shared(t)), shellUser("sh", script))})
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "users[u].exec")
		require.NotContains(t, err.Error(), secret)
		require.False(t, fault.Of(err).Retryable)
	}
}

func TestASilentExecPluginIsKilledWithItsChildren(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	user := shellUser(dir, `trap '' TERM; sleep 600 & echo $! >"$0/child"; wait`)
	err := groups(t, &world{execTimeout: 2 * time.Second}, object{"file_content": kubeconfig(trustedCluster(sandboxtest.Shared(t)), user)})
	require.ErrorContains(t, err, "sh did not finish within 2s")
	require.True(t, fault.Is(err, fault.TokenFailed))
	child, err := strconv.Atoi(strings.TrimSpace(readText(t, dir, "child")))
	require.NoError(t, err)
	sandboxtest.Await(t, "the child's end", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child))
		return syscall.Kill(child, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestAHostCanForbidExecPlugins(t *testing.T) {
	t.Parallel()
	w := &world{env: map[string]string{"CFY_KUBE_NO_EXEC": "1"}}
	_, err := w.resolve(object{"file_content": kubeconfig("server: 'https://cluster.invalid'", shellUser("sh", "true"))}, nil)
	require.ErrorContains(t, err, "CFY_KUBE_NO_EXEC forbids exec plugins")
}
