package plugin

// These tests run protocol.Client against this server, in a process of its own.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func newClient(t *testing.T) (*protocol.Client, protocol.Params) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	var params protocol.Params
	require.NoError(t, json.Unmarshal([]byte(validParams), &params))
	return &protocol.Client{Command: []string{self}, Env: append(os.Environ(), serveEnv+"=1")}, params
}

func requireClientFailure(t *testing.T, err error, code int, reason string) {
	t.Helper()
	var failure *protocol.Error
	require.ErrorAs(t, err, &failure)
	requireFailure(t, sent{Error: failure}, code, reason, newState)
}

func TestClientDescribe(t *testing.T) {
	t.Parallel()
	client, _ := newClient(t)
	description, err := client.Describe(t.Context())
	require.NoError(t, err)
	require.Equal(t, 1, description.Protocol)
	require.Equal(t, "child", description.Version)
	require.Subset(t, description.Methods, []string{"describe", "create", "read", "update_resource_definition", "delete", "check_status"})
}

func TestClientKeepsOrderAndDigits(t *testing.T) {
	t.Parallel()
	client, params := newClient(t)
	var stderr strings.Builder
	client.Stderr = &stderr
	params.Node.Properties = json.RawMessage(`{"z":{"y":18446744073709551617,"b":1.0},"a":"` + strings.Repeat("x", 1<<20) + `"}`)
	reply, err := client.Call(t.Context(), "echo", params)
	require.NoError(t, err)
	require.Equal(t, string(params.Node.Properties), reply.Message)
	require.Equal(t, newState, string(reply.RuntimeProperties))
	require.Equal(t, json.Number("9007199254740993"), reply.Result.Changes[0].Fields[0].Live)
	require.NotContains(t, stderr.String(), "from client-go")
}

func TestClientCallbacksRunInOrder(t *testing.T) {
	t.Parallel()
	client, params := newClient(t)
	var seen []string
	var content []byte
	var checkpointErr error
	client.Callbacks = protocol.Callbacks{
		Log:      func(log protocol.Log) { seen = append(seen, fmt.Sprint(log)) },
		Progress: func(progress protocol.Progress) { seen = append(seen, fmt.Sprint(progress)) },
		Checkpoint: func(state json.RawMessage) error {
			seen = append(seen, string(state))
			return checkpointErr
		},
		GetResource: func(path string) ([]byte, error) {
			seen = append(seen, path)
			return content, nil
		},
	}
	for _, content = range [][]byte{[]byte("kind: Pod"), nil} {
		seen = nil
		reply, err := client.Call(t.Context(), "talk", params)
		require.NoError(t, err)
		require.Equal(t, string(content), reply.Message)
		require.Equal(t, []string{"{info true true}", "{apply 1 2  []}", newState, "a.yaml"}, seen)
	}

	checkpointErr = errors.New("disk full")
	_, err := client.Call(t.Context(), "talk", params)
	requireClientFailure(t, err, -32001, "CheckpointFailed")
	require.ErrorContains(t, err, "disk full")
}

func TestClientGetsTheStateAfterItsContextEnds(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"wait", "hang"} {
		client, params := newClient(t)
		ctx, cancel := context.WithCancel(t.Context())
		client.Callbacks.Log = func(protocol.Log) { cancel() }
		_, err := client.Call(ctx, method, params)
		requireClientFailure(t, err, -32001, "Interrupted")

		_, err = client.Call(ctx, method, params)
		require.ErrorIs(t, err, context.Canceled)
	}
}

func TestClientExplainsAPluginThatDies(t *testing.T) {
	t.Parallel()
	client, params := newClient(t)
	_, err := client.Call(t.Context(), "die", params)
	require.ErrorIs(t, err, protocol.ErrNoReply)
	require.ErrorContains(t, err, "exit status 7")
	require.ErrorContains(t, err, "last words")
	require.Less(t, len(err.Error()), 5000)
}
