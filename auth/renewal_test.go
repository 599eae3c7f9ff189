//go:build unix

package auth_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// Its finalizer keeps uninstall waiting for as long as the test likes.
const heldBlueprint = `tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml, "plugin:cloudify-kubernetes-plugin"]
node_templates:
  held:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      options: {namespace: %s}
      definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
`

// observed relays to the API server, and remembers how it answered each token.
func observed(t *testing.T, cluster *sandboxtest.Cluster) (front *httptest.Server, saw func(token string, code int, watch bool) bool) {
	t.Helper()
	target, err := url.Parse(cluster.Config.Host)
	require.NoError(t, err)
	relay := httputil.NewSingleHostReverseProxy(target)
	relay.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(cluster.Config))
	require.NoError(t, err)
	var answers sync.Map
	relay.ErrorLog = log.New(io.Discard, "", 0)
	relay.ModifyResponse = func(r *http.Response) error {
		answers.Store(fmt.Sprint(r.Request.Header.Get("Authorization"), r.StatusCode, r.Request.URL.Query().Has("watch")), nil)
		return nil
	}
	front = httptest.NewServer(relay)
	t.Cleanup(front.Close)
	return front, func(token string, code int, watch bool) bool {
		_, ok := answers.Load(fmt.Sprint("Bearer "+token, code, watch))
		return ok
	}
}

func TestATokenThatExpiresInMidWaitIsRenewedAndNeverStored(t *testing.T) {
	t.Parallel()
	first, second := rand.Text(), rand.Text()
	var expired atomic.Bool
	cluster := sandboxtest.WithTokens(t, func(token string) (string, []string, bool) {
		return "carol", []string{"system:masters"}, token == second || token == first && !expired.Load()
	})
	namespace := cluster.Namespace(t)
	front, saw := observed(t, cluster)
	// The plugin reads its stdin to the end, which would hang on the protocol's pipe.
	login := writeFiles(t, map[string]string{"reply": execReply("v1", object{"token": first})})
	dir := writeFiles(t, map[string]string{
		"blueprint.yaml": fmt.Sprintf(heldBlueprint, namespace),
		"config":         kubeconfig(fmt.Sprintf("server: %q", front.URL), shellUser(login, `cat >/dev/null; cat "$0/reply"`)),
	})
	var output bytes.Buffer
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), sandboxtest.Executable(t), append(args, "-d", "held")...)
		// The flag must beat these variables.
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "KUBE_TOKEN=wrong", "KUBE_CONFIG_PATH=absent"}
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
		return cmd
	}
	require.NoError(t, command("install", "blueprint.yaml", "--kubeconfig", "config").Run(), &output)
	requireNowhere(t, dir, first)

	uninstall := command("uninstall")
	require.NoError(t, uninstall.Start())
	sandboxtest.Await(t, "a watch with the first token", func() bool { return saw(first, http.StatusOK, true) })
	expired.Store(true)
	require.NoError(t, os.WriteFile(filepath.Join(login, "reply"), []byte(execReply("v1", object{"token": second})), 0o600))
	stale := rest.AnonymousClientConfig(cluster.Config)
	stale.BearerToken = first
	client, err := kube.New(stale, kube.Options{})
	require.NoError(t, err)
	sandboxtest.Await(t, "the server to refuse the first token", func() bool {
		client.ForgetResources()
		_, err := client.Resources(t.Context(), "", "v1")
		return err != nil
	})
	// An open watch outlives its token.
	front.CloseClientConnections()
	sandboxtest.Await(t, "a watch with the second token", func() bool { return saw(second, http.StatusOK, true) })
	require.True(t, saw(first, http.StatusUnauthorized, true) || saw(first, http.StatusUnauthorized, false))
	cluster.Patch(t, "v1", "ConfigMap", namespace, "held", `{"metadata": {"finalizers": null}}`)
	require.NoError(t, uninstall.Wait(), &output)

	for _, token := range []string{first, second} {
		require.NotContains(t, output.String(), token)
		requireNowhere(t, dir, token)
	}
}

func requireNowhere(t *testing.T, dir, token string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(readText(t, path), token) {
			return fmt.Errorf("%s holds the token", path)
		}
		return err
	}))
}
