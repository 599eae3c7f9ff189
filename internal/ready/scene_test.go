package ready

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

// scene is a namespace, and a client whose requests are recorded.
type scene struct {
	*sandboxtest.Cluster
	t         *testing.T
	namespace string
	client    *kube.Client
	mutex     sync.Mutex
	requests  []string
	// intercept may answer in the server's place.
	intercept func(*http.Request) *http.Response
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	return sceneOn(t, sandboxtest.Shared(t))
}

func sceneOn(t *testing.T, cluster *sandboxtest.Cluster) *scene {
	s := &scene{Cluster: cluster, t: t, namespace: cluster.Namespace(t)}
	s.connect(cluster.Config)
	return s
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (s *scene) connect(config *rest.Config) {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			s.mutex.Lock()
			s.requests = append(s.requests, request.URL.RequestURI())
			s.mutex.Unlock()
			if s.intercept != nil {
				if response := s.intercept(request); response != nil {
					return response, nil
				}
			}
			return next.RoundTrip(request)
		})
	})
	var err error
	s.client, err = kube.New(config, kube.Options{})
	require.NoError(s.t, err)
}

func (s *scene) sent(part string) (count int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, request := range s.requests {
		if strings.Contains(request, part) {
			count++
		}
	}
	return count
}

func (s *scene) create(format string, args ...any) Target {
	s.t.Helper()
	object := s.Create(s.t, s.namespace, strings.ReplaceAll(fmt.Sprintf(format, args...), "\t", " "))[0]
	s.Client.ForgetResources()
	resource, found, err := s.Client.FindKind(s.t.Context(), object.GroupVersionKind().Group, object.GetKind())
	require.NoError(s.t, err)
	require.True(s.t, found)
	return Target{Ref: kube.Ref{Resource: resource, Namespace: object.GetNamespace(), Name: object.GetName()}, Object: object}
}

func (s *scene) workload(kind, simulate, spec, podSpec string) Target {
	s.t.Helper()
	version, selector := "apps/v1", "selector: {matchLabels: {app: web}},"
	switch kind {
	case "Job":
		version, selector, podSpec = "batch/v1", "", "restartPolicy: Never"
	case "ReplicationController":
		version, selector = "v1", ""
	}
	return s.create(`{apiVersion: %s, kind: %s, metadata: {name: web}, spec: {%s template: {
		metadata: {labels: {app: web}, annotations: {sandbox.cfy-kube.io/simulate: %s}},
		spec: {containers: [{name: app, image: one}], %s}}, %s}}`, version, kind, selector, simulate, podSpec, spec)
}

// patch returns the target with the patched object.
func (s *scene) patch(target Target, patch string, subresource ...string) Target {
	s.t.Helper()
	ref := target.Ref
	s.Patch(s.t, ref.APIVersion(), ref.Kind, ref.Namespace, ref.Name, patch, subresource...)
	target.Object = s.Get(s.t, ref.APIVersion(), ref.Kind, ref.Namespace, ref.Name)
	return target
}

func (s *scene) startDeleting(target Target) {
	ref := target.Ref
	sandboxtest.Await(s.t, "a delete without a conflict", func() bool {
		_, err := s.Client.Delete(s.t.Context(), ref, s.Get(s.t, ref.APIVersion(), ref.Kind, ref.Namespace, ref.Name), kube.Deletion{})
		return err == nil
	})
}

type waitFunc func(context.Context, *kube.Client, []Target, Options) ([]Status, error)

// running is a wait in the background.
type running struct {
	t        *testing.T
	progress chan string
	statuses []Status
	err      error
}

func (s *scene) start(wait waitFunc, targets ...Target) *running {
	r := &running{t: s.t, progress: make(chan string, 1000)}
	go func() {
		defer close(r.progress)
		r.statuses, r.err = wait(s.t.Context(), s.client, targets, Options{
			Until: time.Now().Add(2 * time.Minute), IngressAddress: true,
			Progress: func(_ int, _ []Status, message string) { r.progress <- message },
		})
	}()
	return r
}

func (r *running) says(part string) *running {
	r.t.Helper()
	for message := range r.progress {
		if strings.Contains(message, part) {
			return r
		}
	}
	require.Failf(r.t, "the wait ended", "it never said %q: %s, %v", part, Summary(r.statuses), r.err)
	return r
}

func (r *running) ends(state State, parts ...string) Status {
	r.t.Helper()
	for message := range r.progress {
		r.t.Log(message)
	}
	require.NoError(r.t, r.err)
	for _, status := range r.statuses {
		requireStatus(r.t, status, state, parts...)
	}
	return r.statuses[0]
}

func (s *scene) look(wait waitFunc, target Target, state State, parts ...string) Status {
	s.t.Helper()
	statuses, err := wait(s.t.Context(), s.client, []Target{target}, Options{})
	require.NoError(s.t, err)
	requireStatus(s.t, statuses[0], state, parts...)
	return statuses[0]
}

func requireStatus(t *testing.T, status Status, state State, parts ...string) {
	t.Helper()
	require.Equal(t, state, status.State, "%s: %s", status.Ref, status.Message)
	for _, part := range parts {
		require.Contains(t, status.Message, part)
	}
}
