package resilience

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// host drives one deployment through the proxy.
type host interface {
	define(objects []object)
	// run requires create, update or delete to succeed, unless the victim is killed.
	run(operation string, victim *victim) (killed bool)
	requireEmptyPlan()
}

var hosts = []struct {
	name  string
	build func(*world) host
}{
	{"plugin", func(w *world) host { return newPluginHost(w, true) }},
	{"plugin-without-checkpoints", func(w *world) host { return newPluginHost(w, false) }},
	{"runner", newRunnerHost},
}

// victim is one process that the test starts, and may kill.
type victim struct {
	pidFile string
	// process must first be called while the victim lives, so that a late kill cannot hit a reused id.
	process func() (*os.Process, error)
}

func (w *world) newVictim() *victim {
	pidFile := filepath.Join(w.t.TempDir(), "pid")
	return &victim{pidFile, sync.OnceValues(func() (*os.Process, error) {
		text, err := os.ReadFile(pidFile)
		if err != nil {
			return nil, err
		}
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		if err != nil {
			return nil, err
		}
		return os.FindProcess(pid)
	})}
}

func (v *victim) command(words ...string) []string {
	if v == nil {
		return words
	}
	return append([]string{"sh", "-c", `echo $$ > "$0" && exec "$@"`, v.pidFile}, words...)
}

func (v *victim) kill() {
	if process, err := v.process(); err == nil {
		_ = process.Kill() // A kill that comes too late is not counted.
	}
}

func (v *victim) wasKilled(err error) bool {
	return v != nil && err != nil && strings.Contains(err.Error(), "signal: killed")
}

// pluginHost keeps only what answers and checkpoints gave it, and never retries.
type pluginHost struct {
	*world
	instance *hosttest.Instance
}

func newPluginHost(w *world, checkpoints bool) host {
	instance := w.node().Set("{replace_on_immutable: true, validate_resource_status: true}")
	instance.NoCheckpoints = !checkpoints
	return pluginHost{w, instance}
}

func (h pluginHost) define(objects []object) {
	h.instance.Write(hosttest.ManifestFile, manifestOf(objects))
}

func (h pluginHost) run(operation string, victim *victim) bool {
	h.t.Helper()
	reply, err := h.instance.CallWith(h.t.Context(), victim.command(sandboxtest.Executable(h.t), "rpc"), operation)
	if errors.Is(err, protocol.ErrNoReply) && victim.wasKilled(err) {
		return true
	}
	require.NoError(h.t, err, "%s\n%s", operation, h.instance.Said())
	require.Equal(h.t, protocol.StatusDone, reply.Status, "%s: %s", operation, reply.Message)
	return false
}

func (h pluginHost) requireEmptyPlan() {
	h.t.Helper()
	h.requireNoChange(h.instance.Done("plan").Result.Changes)
}

func (w *world) requireNoChange(changes []protocol.Change) {
	w.t.Helper()
	require.NotEmpty(w.t, changes, "a plan lists every object")
	for _, change := range changes {
		if change.Name != foreign.name || change.Action != protocol.ActionKeep {
			require.Equal(w.t, protocol.ActionUnchanged, change.Action, "the plan is not empty: %+v", change)
		}
	}
}

// runnerHost spreads the objects over two nodes, between which an update may move them.
type runnerHost struct {
	*world
	dir, id string
}

func newRunnerHost(w *world) host {
	h := runnerHost{w, w.t.TempDir(), sandboxtest.UniqueName("shop")}
	config := w.proxy.Config()
	require.NoError(w.t, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"proxy": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{"proxy": {Token: config.BearerToken}},
		Contexts:       map[string]*api.Context{"proxy": {Cluster: "proxy", AuthInfo: "proxy"}},
		CurrentContext: "proxy",
	}, filepath.Join(h.dir, "kubeconfig")))
	require.NoError(w.t, os.Mkdir(filepath.Join(h.dir, "blueprint"), 0o700))
	return h
}

func (h runnerHost) define(objects []object) {
	write := func(name, text string) {
		require.NoError(h.t, os.WriteFile(filepath.Join(h.dir, "blueprint", name), []byte(text), 0o600))
	}
	blueprint := "tosca_definitions_version: cloudify_dsl_1_4\nimports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin']\nnode_templates:\n"
	for node := range nodes {
		write(fmt.Sprintf("%d.yaml", node), manifestOf(slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return o.node != node })))
		blueprint += fmt.Sprintf(`  part%[1]d:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties: {file: {resource_path: %[1]d.yaml}, options: {namespace: %[2]s}, replace_on_immutable: true, validate_resource_status: true}
`, node, h.namespace)
	}
	write("blueprint.yaml", blueprint)
}

func (h runnerHost) execute(victim *victim, arguments ...string) (stdout []byte, err error) {
	words := victim.command(append([]string{sandboxtest.Executable(h.t), "--json", "--timeout", "2m", "--kubeconfig", "kubeconfig"}, arguments...)...)
	command := exec.CommandContext(h.t.Context(), words[0], words[1:]...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr, command.Env = h.dir, &stderr, []string{"HOME=" + h.dir}
	if stdout, err = command.Output(); err != nil {
		err = fmt.Errorf("%v: %w\n%s%s", arguments, err, stdout, &stderr)
	}
	return stdout, err
}

func (h runnerHost) run(operation string, victim *victim) bool {
	h.t.Helper()
	arguments := map[string][]string{
		"create": {"install", "blueprint/blueprint.yaml"},
		"update": {"update", "blueprint/blueprint.yaml"},
		"delete": {"uninstall"},
	}[operation]
	_, err := h.execute(victim, append(arguments, "-d", h.id)...)
	if victim.wasKilled(err) {
		// An uninstall that has removed the state was no longer under way.
		return operation != "delete" || h.isStored()
	}
	require.NoError(h.t, err)
	return false
}

func (h runnerHost) isStored() bool {
	h.t.Helper()
	_, _, err := store.Folder(filepath.Join(h.dir, ".cfy-kube")).Load(h.t.Context(), h.id)
	return !errors.Is(err, store.ErrNotFound)
}

func (h runnerHost) requireEmptyPlan() {
	h.t.Helper()
	stdout, err := h.execute(nil, "plan", "blueprint/blueprint.yaml", "-d", h.id)
	require.NoError(h.t, err)
	var plan struct{ Changes []protocol.Change }
	require.NoError(h.t, json.Unmarshal(stdout, &plan), "%s", stdout)
	h.requireNoChange(plan.Changes)
}
