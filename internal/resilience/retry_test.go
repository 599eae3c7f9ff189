package resilience

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

var (
	dryRun = faultproxy.Class{Verb: http.MethodPatch, DryRun: true}
	apply  = faultproxy.Class{Verb: http.MethodPatch}
)

func TestAPermanentErrorIsSentOnce(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		body, reason string
		verbs        []string
	}{
		"403":                       {body: "data: {a: b}", reason: "Forbidden", verbs: []string{"get"}},
		"422":                       {body: "data: {'no spaces': b}", reason: "Invalid"},
		"500 for a schema mismatch": {body: "immutable: [a, list]", reason: "Invalid"},
	} {
		for _, operation := range []string{"create", "update"} {
			t.Run(name+" in "+operation, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, sandboxtest.Shared(t))
				node := w.node(configMap("settings", "a: before"))
				if operation == "update" {
					node.Done("create")
				}
				if test.verbs != nil {
					config := w.proxy.Config()
					config.BearerToken = w.Account(t, w.namespace, test.verbs...).BearerToken
					node.Connect(config)
				}
				w.proxy.SetHook(nil)
				node.Write(hosttest.ManifestFile, object{Resource: configMaps, name: "settings", body: test.body}.yaml()).Refuses(operation, test.reason)
				counts := w.proxy.Counts()
				require.Equal(t, 1, counts[dryRun]+counts.Writes(), "%v", counts)
			})
		}
	}
}

// failWrites fails the first real writes, one for each action.
func failWrites(actions ...faultproxy.Action) faultproxy.Hook {
	return func(request faultproxy.Request) (action faultproxy.Action) {
		if request.Writes() && len(actions) > 0 {
			action, actions = actions[0], actions[1:]
		}
		return action
	}
}

func TestTransientErrorsAreRetriedInsideTheCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	node := w.node(configMap("settings", "a: b"))
	w.proxy.SetHook(failWrites(faultproxy.Action{Fault: faultproxy.TooManyRequests}, faultproxy.Action{Fault: faultproxy.InternalError},
		faultproxy.Action{Fault: faultproxy.Unavailable}, faultproxy.Action{Fault: faultproxy.DropBefore}))
	require.Equal(t, map[string]string{"ConfigMap/settings": "create"}, hosttest.Actions(node.Done("create")))
	require.Equal(t, 5, w.proxy.Counts()[apply])

	w.proxy.SetHook(failWrites(faultproxy.Action{Fault: faultproxy.DropAfter}))
	require.Equal(t, map[string]string{"ConfigMap/settings": "delete"}, hosttest.Actions(node.Done("delete")))
	w.requireExactly(nil, nil)
}

func TestALongRetryAfterIsPassedToTheHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	settings := configMap("settings", "a: b")
	node := w.node(settings)
	w.proxy.SetHook(failWrites(faultproxy.Action{Fault: faultproxy.TooManyRequests, RetryAfter: 90}))
	_, err := node.Call(t.Context(), "create")
	var failure *protocol.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, protocol.CodeRetryable, failure.Code)
	require.Equal(t, 90.0, failure.Data.RetryAfter)
	require.Equal(t, 1, w.proxy.Counts().Writes())

	node.Done("create")
	w.requireExactly(nil, []object{settings})
}

// Of two writes that fail together, the one that was told to wait comes back last.
func TestRetryAfterIsObeyed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	node := w.node(configMap("a", "a: b"), configMap("b", "a: b"))
	fail := failWrites(faultproxy.Action{Fault: faultproxy.TooManyRequests, RetryAfter: 5},
		faultproxy.Action{Fault: faultproxy.Unavailable}, faultproxy.Action{Fault: faultproxy.Unavailable})
	var paths []string
	w.proxy.SetHook(func(request faultproxy.Request) faultproxy.Action {
		if request.Writes() {
			paths = append(paths, request.Path)
		}
		return fail(request)
	})
	node.Done("create")
	require.Equal(t, 5, w.proxy.Counts().Writes())
	patient, eager := paths[0], paths[1]
	require.Equal(t, []string{patient, eager, eager, eager, patient}, paths)
}
