package hosttest

import (
	"errors"
	"strconv"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func (i *Instance) replies(method, status string) *protocol.Reply {
	i.t.Helper()
	reply, err := i.Call(i.t.Context(), method)
	require.NoError(i.t, err, "%s\n%s", method, i.Said())
	require.Equal(i.t, status, reply.Status, "%s: %s", method, reply.Message)
	return reply
}

// Done requires an operation to finish.
func (i *Instance) Done(method string) *protocol.Reply {
	i.t.Helper()
	return i.replies(method, protocol.StatusDone)
}

// Retries requires an operation to answer that it is still waiting.
func (i *Instance) Retries(method string) *protocol.Reply {
	i.t.Helper()
	return i.replies(method, protocol.StatusRetry)
}

// Fails requires an operation to fail with this code and reason, and returns the message.
func (i *Instance) Fails(method string, code int, reason string) string {
	i.t.Helper()
	reply, err := i.Call(i.t.Context(), method)
	failure, failed := errors.AsType[*protocol.Error](err)
	require.True(i.t, failed, "%s answered %+v, %v", method, reply, err)
	require.Equal(i.t, reason, failure.Data.Reason, failure.Message)
	require.Equal(i.t, code, failure.Code, failure.Message)
	return failure.Message
}

// Refuses is Fails for a permanent error.
func (i *Instance) Refuses(method, reason string) string {
	i.t.Helper()
	return i.Fails(method, protocol.CodePermanent, reason)
}

// State returns the runtime property at a path of keys and list positions, or nil.
func (i *Instance) State(path ...string) any {
	i.t.Helper()
	properties := map[string]any{}
	if stored := i.Params.Instance.RuntimeProperties; len(stored) > 0 {
		require.NoError(i.t, json.Unmarshal(stored, &properties))
	}
	return At(properties, path...)
}

// At returns the value at a path of keys and list positions, or nil.
func At(value any, path ...string) any {
	for _, key := range path {
		switch typed := value.(type) {
		case map[string]any:
			value = typed[key]
		case []any:
			at, err := strconv.Atoi(key)
			if err != nil || at >= len(typed) {
				return nil
			}
			value = typed[at]
		default:
			return nil
		}
	}
	return value
}

// Actions maps each changed object's "Kind/name" to its action.
func Actions(reply *protocol.Reply) map[string]string {
	actions := map[string]string{}
	for _, change := range reply.Result.Changes {
		actions[change.Kind+"/"+change.Name] = change.Action
	}
	return actions
}

// APIVersionOf knows the core kinds and the workloads that tests use.
func APIVersionOf(kind string) string {
	switch kind {
	case "Deployment", "StatefulSet":
		return "apps/v1"
	case "Job":
		return "batch/v1"
	}
	return "v1"
}
