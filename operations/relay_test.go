package operations_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// installedAlone returns a cfy-kube in a folder of its own.
func installedAlone(t *testing.T) string {
	t.Helper()
	built := sandboxtest.Executable(t)
	// A hard link, since a copy that is open for writing while another test forks cannot be run.
	folder, err := os.MkdirTemp(filepath.Dir(built), "alone")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(folder)) })
	path := filepath.Join(folder, filepath.Base(built))
	require.NoError(t, os.Link(built, path))
	return path
}

// kustomized returns a node that needs the companion.
func (w *world) kustomized(documents ...string) *hosttest.Instance {
	sandboxtest.NeedRender(w.t)
	node := w.node().Set("file: {resource_path: overlay}").Write("base/all.yaml", joined(documents...)).
		Write("base/kustomization.yaml", "resources: [all.yaml]").Write("overlay/kustomization.yaml", "resources: [../base]")
	node.Params.Instance.RuntimeProperties = json.RawMessage(`{"theirs": "kept"}`)
	return node
}

func requireFailure(t *testing.T, err error, code int, reason string) (message string) {
	t.Helper()
	failure, answered := errors.AsType[*protocol.Error](err)
	require.True(t, answered, "%v", err)
	require.Equal(t, []any{code, reason}, []any{failure.Code, failure.Data.Reason}, failure.Message)
	return failure.Message
}

func TestRelayPassesOnCheckpointsRetriesAndErrors(t *testing.T) {
	w := newWorld(t)
	node := w.kustomized(configMap("a", `k: "{{ v }}"`)).Wait(0)
	node.Checkpoint = func(json.RawMessage) error { return errors.New("the database is away") }
	require.Contains(t, node.Fails("create", protocol.CodeRetryable, "CheckpointFailed"), "the database is away")
	require.Nil(t, w.get("ConfigMap", "a"))

	node.Checkpoint = nil
	node.Set("wait_for: [{jsonpath: '{.data.never}'}]").Retries("create")
	require.Equal(t, "{{ v }}", node.State("kubernetes", "overlay#0", "data", "k"))

	node.NoCheckpoints = true
	node.Set("{timeout: 0.001, file: {resource_path: overlay, template_variables: {v: x}}}").Refuses("update", "WaitTimeout")
	require.Equal(t, "x", node.State("kubernetes", "overlay#0", "data", "k"), "an error carries the companion's state")
	require.Equal(t, "kept", node.State("theirs"))
}

func TestRelayPassesOnTheHostsFiles(t *testing.T) {
	w := newWorld(t)
	params, err := w.kustomized(configMap("a", "")).Request()
	require.NoError(t, err)
	files, busy := resource.Folder(params.BlueprintDir), true
	params.BlueprintDir = ""
	client := protocol.Client{Command: []string{sandboxtest.Executable(t), "rpc"}, Callbacks: protocol.Callbacks{
		GetResource: func(path string) ([]byte, error) {
			if busy && path == "base/all.yaml" {
				return nil, &protocol.Error{Code: protocol.CodeRetryable, Message: "busy"}
			}
			return files.Read(t.Context(), path)
		},
		ListResources: func(folder string) ([]string, error) { return files.List(t.Context(), folder) },
	}}
	_, err = client.Call(t.Context(), "create", params)
	require.Contains(t, requireFailure(t, err, protocol.CodeRetryable, "HostFailed"), "busy")

	busy = false
	_, err = client.Call(t.Context(), "create", params)
	require.NoError(t, err)
	require.NotNil(t, w.get("ConfigMap", "a"))

	client.Callbacks.ListResources = nil
	_, err = client.Call(t.Context(), "plan", params)
	require.Contains(t, requireFailure(t, err, protocol.CodePermanent, "FileNotFound"), "does not serve list_resources")
}

func TestRelayAnswersASignalWithTheState(t *testing.T) {
	w := newWorld(t)
	node := w.kustomized(configMap("a", "")).Set("wait_for: [{jsonpath: '{.data.never}'}]")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	node.NoCheckpoints = true
	node.Progress = func(progress protocol.Progress) {
		if progress.Phase == "wait" {
			interrupt()
		}
	}
	_, err := node.Call(ctx, "create")
	requireFailure(t, err, protocol.CodeRetryable, "Interrupted")
	require.Equal(t, string(w.get("ConfigMap", "a").GetUID()), node.State("kubernetes", "overlay#0", "metadata", "uid"))
}

func TestRelayWithAMissingBrokenOrKilledCompanion(t *testing.T) {
	w := newWorld(t)
	node, alone := w.kustomized(configMap("a", "")), installedAlone(t)
	command := []string{alone, "rpc"}
	_, err := node.CallWith(t.Context(), command, "create")
	requireFailure(t, err, protocol.CodePermanent, "RenderMissing")
	_, err = node.CallWith(t.Context(), command, "delete")
	require.NoError(t, err, "an install that wrote nothing can be uninstalled")

	script := strings.Join([]string{
		"#!/bin/sh", "read -r request",
		`echo '{"jsonrpc":"2.0","id":1,"method":"checkpoint","params":{"runtime_properties":{"theirs":"newer"}}}'`,
		"read -r answer", "echo " + sourceToken + " >&2", "kill -KILL $$", "",
	}, "\n")
	require.NoError(t, os.WriteFile(alone+"-render", []byte(script), 0o600))
	_, err = node.CallWith(t.Context(), command, "create")
	requireFailure(t, err, protocol.CodePermanent, "RenderMissing")

	require.NoError(t, os.Chmod(alone+"-render", fs.FileMode(0o700)))
	_, err = node.CallWith(t.Context(), command, "create")
	require.Contains(t, requireFailure(t, err, protocol.CodeRetryable, "Interrupted"), "killed")
	require.Equal(t, "newer", node.State("theirs"), "the reply does not undo the last checkpoint")
	requireNoSourceToken(t, node)
}
