package faultproxy_test

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

type fixture struct {
	*faultproxy.Proxy
	t         *testing.T
	cluster   *sandboxtest.Cluster
	namespace string
}

func start(t *testing.T) fixture {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	proxy, err := faultproxy.Start(cluster.Config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, proxy.Close()) })
	return fixture{proxy, t, cluster, cluster.Namespace(t)}
}

// post creates a ConfigMap with one request, and no retry.
func (f fixture) post(ctx context.Context, config *rest.Config, name, query string) (*http.Response, error) {
	client, err := rest.HTTPClientFor(config)
	require.NoError(f.t, err)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, config.Host+"/api/v1/namespaces/"+f.namespace+"/configmaps"+query,
		strings.NewReader(`{"metadata":{"name":"`+name+`"}}`))
	require.NoError(f.t, err)
	return client.Do(request)
}

// status is post's status code, or 0 if there was no answer.
func (f fixture) status(ctx context.Context, config *rest.Config, name, query string) int {
	response, err := f.post(ctx, config, name, query)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	require.Equal(f.t, 2, response.ProtoMajor)
	return response.StatusCode
}

func (f fixture) exists(name string) bool {
	return f.cluster.Get(f.t, "v1", "ConfigMap", f.namespace, name) != nil
}

func TestEachFaultStrikesOnItsSideOfTheServer(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name   string
		fault  faultproxy.Fault
		status int
		stored bool
	}{
		{"none", faultproxy.None, 201, true},
		{"drop-before", faultproxy.DropBefore, 0, false},
		{"drop-after", faultproxy.DropAfter, 0, true},
		{"too-many", faultproxy.TooManyRequests, 429, false},
		{"internal", faultproxy.InternalError, 500, false},
		{"unavailable", faultproxy.Unavailable, 503, false},
	} {
		// Each has its own proxy, since the client may try a dropped connection once more.
		t.Run(test.name, func(t *testing.T) {
			f := start(t)
			f.SetHook(faultproxy.At(2, faultproxy.Action{Fault: test.fault}))
			require.Equal(t, 201, f.status(t.Context(), f.Config(), test.name, "?dryRun=All"))
			require.Equal(t, test.status, f.status(t.Context(), f.Config(), test.name, ""))
			require.Equal(t, test.stored, f.exists(test.name))
			require.Equal(t, faultproxy.Counts{{Verb: "POST"}: 1, {Verb: "POST", DryRun: true}: 1}, f.Counts())
			require.Equal(t, 1, f.Counts().Writes())
		})
	}
}

func TestTooManyRequestsSaysWhenToRetry(t *testing.T) {
	f := start(t)
	f.SetHook(faultproxy.At(1, faultproxy.Action{Fault: faultproxy.TooManyRequests, RetryAfter: 7}))
	response, err := f.post(t.Context(), f.Config(), "a", "")
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, "7", response.Header.Get("Retry-After"))
}

func TestTheProxyLendsNoCredentials(t *testing.T) {
	f := start(t)
	config := f.Config()
	config.BearerToken = "wrong"
	require.Equal(t, 401, f.status(t.Context(), config, "a", ""))
	require.Contains(t, []int{401, 403}, f.status(t.Context(), rest.AnonymousClientConfig(config), "a", ""))
}

func TestBeforeAndAfterSurroundTheWrite(t *testing.T) {
	f := start(t)
	seen := make(chan bool, 2)
	look := func() {
		object, _ := f.cluster.Client.Get(t.Context(), kube.Ref{Resource: configMaps, Namespace: f.namespace, Name: "a"})
		seen <- object != nil
	}
	f.SetHook(faultproxy.At(1, faultproxy.Action{Before: look, After: look}))
	require.Equal(t, 201, f.status(t.Context(), f.Config(), "a", ""))
	require.Equal(t, []bool{false, true}, []bool{<-seen, <-seen})
}

func TestADelayHoldsTheRequestBack(t *testing.T) {
	f := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.SetHook(func(faultproxy.Request) faultproxy.Action {
		time.AfterFunc(100*time.Millisecond, cancel)
		return faultproxy.Action{Delay: time.Hour}
	})
	require.Zero(t, f.status(ctx, f.Config(), "a", ""))
	f.Drain()
	require.False(t, f.exists("a"))
}

var configMaps = kube.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps", Namespaced: true}

func TestAWatchStreams(t *testing.T) {
	f := start(t)
	client, err := kube.New(f.Config(), kube.Options{})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	watcher, err := client.Watch(ctx, configMaps, kube.Query{Namespace: f.namespace, FieldSelector: "metadata.name=a"})
	require.NoError(t, err)
	defer watcher.Stop()
	f.cluster.Create(t, f.namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	require.EqualValues(t, "ADDED", (<-watcher.ResultChan()).Type)
	require.Equal(t, faultproxy.Counts{{Verb: faultproxy.Watch}: 1}, f.Counts())
}
