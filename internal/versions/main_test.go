package versions

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

var oldServers = flag.Bool("old-servers", false, "also test on older releases, and as the administrator")

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

type server struct {
	name string
	// options are nil for the shared sandbox.
	options    *sandbox.Options
	lacksApply bool
}

func servers() []server {
	always := []server{{name: "default"}, {name: "default behind 415", lacksApply: true}}
	if !*oldServers {
		return always
	}
	return append(always,
		server{name: "1.17 with apply", options: &sandbox.Options{Version: "1.17.5"}},
		server{name: "1.17 without apply", lacksApply: true, options: &sandbox.Options{
			Version: "1.17.5", APIServerFlags: []string{"--feature-gates=ServerSideApply=false"},
		}},
		server{name: "1.25", options: &sandbox.Options{Version: "1.25"}},
	)
}

func TestVersions(t *testing.T) {
	for _, server := range servers() {
		t.Run(server.name, func(t *testing.T) {
			var cluster *sandboxtest.Cluster
			if server.options == nil {
				cluster = sandboxtest.Shared(t)
			} else {
				cluster = sandboxtest.Private(t, *server.options)
			}
			t.Log("Kubernetes", cluster.Sandbox.Version)
			run := func(name string, limited bool, scenario func(*world)) {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					scenario(newWorld(t, server, cluster, limited))
				})
			}
			run("lifecycle limited", true, lifecycle)
			run("sharing limited", true, sharing)
			if *oldServers {
				run("lifecycle administrator", false, lifecycle)
				run("sharing administrator", false, sharing)
				run("custom kinds", false, customKinds)
			}
			if *oldServers || server.lacksApply {
				run("races", true, races)
			}
			if server.lacksApply {
				run("warnings", true, warnings)
			}
			if strings.HasPrefix(cluster.Sandbox.Version, "1.17.") {
				run("no dry run", true, noDryRun)
			}
		})
	}
}

// world is one namespace, reached through a proxy that counts writes.
type world struct {
	*sandboxtest.Cluster
	t          *testing.T
	server     server
	namespace  string
	proxy      *faultproxy.Proxy
	connection *rest.Config
}

func newWorld(t *testing.T, server server, cluster *sandboxtest.Cluster, limited bool) *world {
	t.Helper()
	w := &world{Cluster: cluster, t: t, server: server, namespace: cluster.Namespace(t)}
	account := cluster.Config
	if limited {
		account = cluster.Account(t, w.namespace, "get", "create", "patch", "delete")
	}
	var err error
	w.proxy, err = faultproxy.Start(account)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, w.proxy.Close()) })
	w.connection = w.proxy.Config()
	w.beforeNextWrite(nil)
	return w
}

// beforeNextWrite also starts counting afresh.
func (w *world) beforeNextWrite(act func()) {
	w.proxy.SetHook(func(request faultproxy.Request) (action faultproxy.Action) {
		switch refused := request.Apply && w.server.lacksApply; {
		case refused && w.server.options == nil:
			action.Fault = faultproxy.UnsupportedMediaType
		case request.Writes() && !refused:
			action.Before, act = act, nil
		}
		return action
	})
}

func (w *world) node(documents ...string) *hosttest.Instance {
	return redefine(hosttest.WithManifest(w.t, w.Cluster, w.namespace, ""), documents...).
		Connect(w.connection).Set("validate_resource_status: true")
}

func redefine(node *hosttest.Instance, documents ...string) *hosttest.Instance {
	return node.Write(hosttest.ManifestFile, strings.Join(documents, "\n---\n"))
}

func (w *world) get(kind, name string) *kube.Object {
	w.t.Helper()
	return w.Get(w.t, hosttest.APIVersionOf(kind), kind, w.namespace, name)
}

func (w *world) at(kind, name string, path ...string) any {
	w.t.Helper()
	object := w.get(kind, name)
	require.NotNil(w.t, object, "%s %s", kind, name)
	return hosttest.At(object.Object, path...)
}

func (w *world) edit(kind, name, mergePatch string) {
	w.t.Helper()
	w.Patch(w.t, hosttest.APIVersionOf(kind), kind, w.namespace, name, mergePatch)
}

// settled requires that there is no drift, and that an update writes nothing.
func (w *world) settled(node *hosttest.Instance) {
	w.t.Helper()
	w.beforeNextWrite(nil)
	result := node.Done("check_drift").Result
	require.False(w.t, *result.Drift, "%+v", result.Changes)
	node.Done("update")
	require.Zero(w.t, w.proxy.Counts().Writes(), node.Said())
}
