package ready

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

const (
	open   = `{"data":{"open":"yes"}}`
	held   = `{"metadata":{"finalizers":["example.com/hold"]}}`
	unheld = `{"metadata":{"finalizers":null}}`
)

// gate is a ConfigMap that is ready once patched with open.
func (s *scene) gate(name string) Target {
	target := s.create("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}", name)
	target.Rules = []Rule{{JSONPath: "data.open"}}
	return target
}

func answer(code int, body string) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}
}

func TestManyObjectsShareAWatchThatReplaysNothingStale(t *testing.T) {
	s := newScene(t)
	var targets []Target
	for i := range 12 {
		targets = append(targets, s.gate(fmt.Sprint("gate", i)))
	}
	targets[11] = s.patch(s.patch(targets[11], open), `{"data":null}`)
	wait := s.start(Wait, targets...)
	var last Target
	for _, target := range targets {
		last = s.patch(target, open)
	}
	wait.ends(Ready)
	require.Equal(t, last.Object.GetResourceVersion(), wait.statuses[11].Object.GetResourceVersion())
	require.Equal(t, 1, s.sent(""))
}

func TestABrokenWatchIsReopened(t *testing.T) {
	s := newScene(t)
	faults := []struct {
		code int
		body string
	}{
		{200, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","code":410,"reason":"Expired"}}`},
		{200, ""}, {410, ""}, {401, ""}, {503, ""},
	}
	var watches atomic.Int32
	s.intercept = func(request *http.Request) *http.Response {
		if request.URL.Query().Has("watch") {
			if count := int(watches.Add(1)); count <= len(faults) {
				return answer(faults[count-1].code, faults[count-1].body)
			}
		}
		return nil
	}
	gate := s.gate("a")
	wait := s.start(Wait, gate)
	sandboxtest.Await(t, "a sound watch", func() bool { return int(watches.Load()) > len(faults) })
	s.patch(gate, open)
	wait.ends(Ready)
}

func TestAnAccountThatCannotWatchPolls(t *testing.T) {
	s := newScene(t)
	s.connect(s.Account(t, s.namespace, "get"))
	gate := s.gate("a")
	wait := s.start(Wait, gate)
	sandboxtest.Await(t, "polling", func() bool { return s.sent("configmaps/a") > 1 })
	s.patch(gate, open)
	wait.ends(Ready)
	require.Equal(t, 1, s.sent("watch"))
	wait = s.start(WaitGone, gate).says("still exists")
	s.startDeleting(gate)
	wait.ends(Ready)
	s.start(Wait, s.workload("Deployment", "run", "", "")).ends(Ready)
}

func TestARefusalIsNeverGone(t *testing.T) {
	s := newScene(t)
	gate := s.gate("a")
	s.connect(s.Account(t, s.namespace))
	statuses, err := WaitGone(t.Context(), s.client, []Target{gate}, Options{Until: time.Now().Add(time.Minute)})
	require.True(t, kube.IsForbidden(err), err)
	requireStatus(t, statuses[0], Waiting)

	s.intercept = func(*http.Request) *http.Response {
		response := answer(503, "")
		response.Header.Set("Retry-After", "60")
		return response
	}
	statuses, err = WaitGone(t.Context(), s.client, []Target{gate}, Options{})
	require.Error(t, err)
	requireStatus(t, statuses[0], Waiting)
	s.start(WaitGone, gate).says("cannot be read now")
}

func TestDeletion(t *testing.T) {
	s := newScene(t)
	gate := s.patch(s.patch(s.gate("a"), open), held)
	s.startDeleting(gate)
	s.look(Wait, Target{Ref: gate.Ref}, Waiting, "being deleted")
	wait := s.start(WaitGone, gate).says("example.com/hold")
	s.patch(gate, unheld)
	wait.ends(Ready)

	successor := s.patch(s.gate("a"), held)
	s.look(WaitGone, gate, Ready, "another object")
	s.look(Wait, Target{Ref: gate.Ref, UID: gate.Object.GetUID()}, Missing, "another object")

	namespace := Target{Ref: kube.Ref{Resource: kube.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}, Name: s.namespace}}
	waitReady := s.start(Wait, successor)
	s.startDeleting(namespace)
	s.start(WaitGone, namespace).says("configmaps")
	s.patch(successor, unheld)
	waitReady.ends(Missing)
}

func TestOneFailureOrACancelEndsTheWait(t *testing.T) {
	s := newScene(t)
	gate := s.gate("a")
	pod := s.create("{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {sandbox.cfy-kube.io/simulate: fail}}, spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}")
	options := Options{Until: time.Now().Add(time.Hour)}
	statuses, err := Wait(t.Context(), s.client, []Target{gate, pod}, options)
	require.NoError(t, err)
	requireStatus(t, statuses[0], Waiting)
	requireStatus(t, statuses[1], Failed, "code 1")
	s.look(Wait, Target{Ref: pod.Ref, RulesOnly: true, Rules: []Rule{{JSONPath: "status.phase", Value: new("Failed")}}}, Ready)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.Progress = func(int, []Status, string) { cancel() }
	statuses, err = Wait(ctx, s.client, []Target{gate}, options)
	require.ErrorIs(t, err, context.Canceled)
	require.Same(t, gate.Object, statuses[0].Object)
}

func TestAWaitSurvivesARestartOfTheServer(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, sandboxtest.Private(t, sandbox.Options{}))
	s.connect(s.Account(t, s.namespace, "get", "list", "watch"))
	gate, doomed := s.gate("a"), s.gate("b")
	wait, waitGone := s.start(Wait, gate), s.start(WaitGone, doomed)
	sandboxtest.Await(t, "the watches", func() bool { return s.sent("watch") == 2 })
	require.NoError(t, s.Sandbox.RestartAPIServer(t.Context()))
	s.patch(gate, open)
	s.startDeleting(doomed)
	wait.ends(Ready)
	waitGone.ends(Ready)
}
