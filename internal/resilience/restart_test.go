package resilience

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// beginWaiting starts an operation and returns once it waits. The result requires that same call to finish.
func beginWaiting(t *testing.T, instance *hosttest.Instance, operation string) (finish func()) {
	t.Helper()
	waiting, ended := make(chan struct{}), make(chan struct{})
	announce := sync.OnceFunc(func() { close(waiting) })
	instance.Wait(300).Progress = func(progress protocol.Progress) {
		if progress.Phase == "wait" && progress.Done < progress.Total {
			announce()
		}
	}
	var reply *protocol.Reply
	var err error
	go func() {
		defer close(ended)
		reply, err = instance.Call(t.Context(), operation)
	}()
	select {
	case <-waiting:
	case <-ended:
		require.Failf(t, "the operation did not wait", "%s: %v\n%s", operation, err, instance.Said())
	}
	return func() {
		t.Helper()
		<-ended
		require.NoError(t, err, "%s\n%s", operation, instance.Said())
		require.Equal(t, protocol.StatusDone, reply.Status, reply.Message)
	}
}

// One restart falls into three waits. They connect directly, so that their connections are really refused.
func TestWaitsOutliveARestartOfTheAPIServer(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.Private(t, sandbox.Options{})
	// The test alone ends these waits, since controllers take their time to reconnect.
	gate := func(revision string) object { return configMap("gate", "revision: "+revision) }
	note, old := configMap("note-", "a: b"), configMap("old", "a: b")
	type party struct {
		*world
		instance *hosttest.Instance
		others   census
	}
	join := func(objects ...object) party {
		w := &world{Cluster: cluster, t: t, namespace: cluster.Namespace(t)}
		return party{w, hosttest.WithManifest(t, cluster, w.namespace, manifestOf(objects)), w.populate()}
	}
	const waitForGate = `wait_for: [{kind: ConfigMap, name: gate, jsonpath: "{.metadata.annotations.open}"}]`
	installed, updated := []object{gate("one"), note, old, foreignWanted, shared}, []object{gate("two"), note, foreignWanted, shared}
	creator, updater, deleter := join(installed...), join(installed...), join(installed...)
	updater.instance.Done("create")
	deleter.instance.Done("create")
	cluster.Patch(t, "v1", "ConfigMap", deleter.namespace, "gate", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	finishes := []func(){
		beginWaiting(t, creator.instance.Set(waitForGate), "create"),
		beginWaiting(t, updater.instance.Set(waitForGate).Write(hosttest.ManifestFile, manifestOf(updated)), "update"),
		beginWaiting(t, deleter.instance, "delete"),
	}

	require.NoError(t, cluster.Sandbox.RestartAPIServer(t.Context()))
	require.NotNil(t, cluster.Get(t, "v1", "ConfigMap", updater.namespace, old.name), "pruned before the wait was over")
	for _, p := range []party{creator, updater} {
		cluster.Patch(t, "v1", "ConfigMap", p.namespace, "gate", `{"metadata":{"annotations":{"open":"yes"}}}`)
	}
	cluster.Patch(t, "v1", "ConfigMap", deleter.namespace, "gate", `{"metadata":{"finalizers":null}}`)
	for _, finish := range finishes {
		finish()
	}

	creator.requireExactly(creator.others, installed)
	updater.requireExactly(updater.others, updated)
	deleter.requireExactly(deleter.others, nil)
	for _, p := range []party{creator, updater} {
		p.requireNoChange(p.instance.Done("plan").Result.Changes)
		p.instance.Done("delete")
		p.requireExactly(p.others, nil)
	}
}
