package resilience

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

var (
	read     = faultproxy.Class{Verb: http.MethodGet}
	deletion = faultproxy.Class{Verb: http.MethodDelete}

	accounts = kube.Resource{Version: "v1", Kind: "ServiceAccount", Plural: "serviceaccounts", Namespaced: true}
)

func several(count int, resource kube.Resource, body string) []object {
	objects := make([]object, count)
	for i := range objects {
		objects[i] = object{Resource: resource, name: fmt.Sprint("n", i), body: body}
	}
	return objects
}

func (w *world) requestsOf(node *hosttest.Instance, operation string) faultproxy.Counts {
	w.t.Helper()
	w.proxy.SetHook(nil)
	node.Done(operation)
	return w.proxy.Counts()
}

// meeting holds back requests until count of them are in flight, which serial ones never are.
type meeting struct {
	count   int64
	arrived atomic.Int64
	full    chan struct{}
	missed  atomic.Bool
}

func newMeeting(count int64) *meeting {
	return &meeting{count: count, full: make(chan struct{})}
}

func (m *meeting) attend() {
	if m.arrived.Add(1) == m.count {
		close(m.full)
	}
	select {
	case <-m.full:
	case <-time.After(20 * time.Second):
		m.missed.Store(true)
	}
}

func (m *meeting) tookPlace() bool { return m.arrived.Load() >= m.count && !m.missed.Load() }

func TestABatchCostsOneRequestForEachObject(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	const count = 40
	node := w.node(several(count, configMaps, "data: {a: b}")...)
	require.Equal(t, faultproxy.Counts{read: 1, dryRun: 1, apply: count}, w.requestsOf(node, "create"))
	require.Equal(t, faultproxy.Counts{read: 1, dryRun: count}, w.requestsOf(node, "plan"))
	require.Equal(t, faultproxy.Counts{read: 1, dryRun: count}, w.requestsOf(node, "update"))
	require.Equal(t, faultproxy.Counts{read: 1, deletion: count}, w.requestsOf(node, "delete"))
}

func TestOneObjectCostsAReadAndAWrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	require.Equal(t, faultproxy.Counts{read: 1, apply: 1}, w.requestsOf(w.node(configMap("one", "a: b")), "create"))
}

func TestAFewObjectsAreReadByName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	node := w.node(several(3, configMaps, "data: {a: b}")...)
	names := map[string]bool{}
	w.proxy.SetHook(func(request faultproxy.Request) faultproxy.Action {
		names[path.Base(request.Path)] = true
		return faultproxy.Action{}
	})
	for _, operation := range []string{"create", "update", "delete"} {
		node.Done(operation)
	}
	require.Equal(t, faultproxy.Counts{read: 9, dryRun: 6, apply: 3, deletion: 3}, w.proxy.Counts())
	require.Equal(t, map[string]bool{"n0": true, "n1": true, "n2": true}, names)
}

// The server answers the deletion of a ServiceAccount with the object, whether it goes or stays.
func TestADeletionIsReadBackOnlyIfTheObjectStays(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	node := w.node(several(2, accounts, "automountServiceAccountToken: false")...).Wait(0)
	node.Done("create")
	w.Patch(t, "v1", "ServiceAccount", w.namespace, "n1", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	w.proxy.SetHook(nil)
	require.Contains(t, node.Retries("delete").Message, "example.com/hold")
	require.Equal(t, faultproxy.Counts{read: 3, deletion: 2}, w.proxy.Counts())
	require.Nil(t, w.Get(t, "v1", "ServiceAccount", w.namespace, "n0"))
	w.Patch(t, "v1", "ServiceAccount", w.namespace, "n1", `{"metadata":{"finalizers":null}}`)
	node.Done("delete")
}

func TestAPlanAsksAboutAllKindsAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	// The two kinds are written in different stages.
	node := w.node(slices.Concat(several(20, configMaps, "data: {a: b}"), several(20, roles, "rules: []"))...).Set("concurrency: 40")
	node.Done("create")
	meetings := map[faultproxy.Class]*meeting{read: newMeeting(2), dryRun: newMeeting(40)}
	w.proxy.SetHook(func(request faultproxy.Request) faultproxy.Action {
		return faultproxy.Action{Before: meetings[request.Class].attend}
	})
	node.Done("plan")
	require.Equal(t, faultproxy.Counts{read: 2, dryRun: 40}, w.proxy.Counts())
	require.True(t, meetings[read].tookPlace(), "the lists are serial")
	require.True(t, meetings[dryRun].tookPlace(), "the dry runs wait for an earlier stage")
}

func TestConcurrencyBoundsTheRequestsInFlight(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	node := w.node(several(12, configMaps, "data: {a: b}")...).Set("concurrency: 3")
	for _, operation := range []string{"create", "update", "delete"} {
		var inFlight, excess atomic.Int64
		three := newMeeting(3)
		w.proxy.SetHook(func(faultproxy.Request) faultproxy.Action {
			if inFlight.Add(1) > 3 {
				excess.Add(1)
			}
			return faultproxy.Action{Delay: 5 * time.Millisecond, Before: three.attend, After: func() { inFlight.Add(-1) }}
		})
		node.Done(operation)
		require.True(t, three.tookPlace(), operation)
		require.Zero(t, excess.Load(), operation)
	}
}

// A dropped field that a default refills looks like an old server's fault, until the version is known.
func TestTheServersVersionIsReadOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	const spec = "spec: {clusterIP: None, ports: [{port: 80}]%s}"
	node := w.node(several(3, services, fmt.Sprintf(spec, ", sessionAffinity: None"))...)
	node.Done("create")
	var reads atomic.Int64
	w.proxy.SetHook(func(request faultproxy.Request) faultproxy.Action {
		if strings.HasPrefix(request.Path, "/version") {
			reads.Add(1)
		}
		return faultproxy.Action{}
	})
	node.Write(hosttest.ManifestFile, manifestOf(several(3, services, fmt.Sprintf(spec, "")))).Done("plan")
	require.EqualValues(t, 1, reads.Load())
}
