package operations_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/sandbox"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	holdFinalizer  = `{"metadata":{"finalizers":["example.com/hold"]}}`
	clearFinalizer = `{"metadata":{"finalizers":null}}`
)

func TestDeleteNeedsNoDefinition(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", ""), configMap("b", ""))
	node.NoCheckpoints = true
	node.Done("create")
	require.NoError(t, os.Remove(filepath.Join(node.Params.BlueprintDir, hosttest.ManifestFile)))
	require.Equal(t, "delete: 2", node.Set("wait_for: 3").Done("delete").Message)
	require.Nil(t, w.get("ConfigMap", "b"))
}

func TestAJobsPodsGoWithIt(t *testing.T) {
	w := newWorld(t)
	node := w.node(job("name: j", "", "")).Set("validate_resource_status: true")
	node.Done("create")
	pods := func() string { return w.Kubectl(t, "-n", w.namespace, "get", "pods", "-o", "name") }
	require.NotEmpty(t, pods())
	node.Done("delete")
	sandboxtest.Await(t, "the cluster to catch up", func() bool { return pods() == "" })
}

func TestPropagationPolicy(t *testing.T) {
	w := newWorld(t)
	for policy, left := range map[string]int{"Foreground": 0, "Orphan": 1} {
		name := strings.ToLower(policy)
		node := w.node(deployment(name, "web:1", "")).
			Set("{validate_resource_status: true, options: {namespace: " + w.namespace + ", grace_period_seconds: 5, propagation_policy: " + policy + "}}")
		node.Done("create")
		node.Done("delete")
		require.Len(t, strings.Fields(w.Kubectl(t, "-n", w.namespace, "get", "pods", "-l", "app="+name, "-o", "name")), left)
	}
}

func TestAFinalizerIsNamedAndNeverStripped(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", "k: old"))
	node.Done("create")
	w.edit("ConfigMap", "a", holdFinalizer)
	require.Contains(t, node.Wait(0).Retries("delete").Message, "example.com/hold")
	require.Contains(t, node.Wait(60).Set("timeout: 0.3").Refuses("delete", "WaitTimeout"), "example.com/hold")
	require.Equal(t, []string{"example.com/hold"}, w.get("ConfigMap", "a").GetFinalizers())

	successor := w.node(configMap("a", "k: new")).Wait(0)
	require.Contains(t, successor.Retries("create").Message, "being deleted")
	require.Equal(t, "old", w.at("ConfigMap", "a", "data", "k"))
	w.edit("ConfigMap", "a", clearFinalizer)
	successor.Done("create")
	node.Done("delete")
	require.Equal(t, "new", w.at("ConfigMap", "a", "data", "k"))
}

func TestATerminatingNamespaceIsNoPermissionError(t *testing.T) {
	w := newWorld(t)
	w.Create(t, w.namespace, configMap("hold", ""))
	w.edit("ConfigMap", "hold", holdFinalizer)
	defer w.edit("ConfigMap", "hold", clearFinalizer)
	w.Kubectl(t, "delete", "namespace", w.namespace, "--wait=false")
	w.node(configMap("a", "")).Wait(0).Fails("create", protocol.CodeRetryable, "NamespaceTerminating")
}

func TestACustomObjectGoesBeforeItsController(t *testing.T) {
	w := newWorld(t)
	kind := newWidgets(w)
	node := w.node(deployment("controller", "c:1", ""), kind.crd(), kind.object("name: w, finalizers: [example.com/hold]", ""))
	node.Done("create")
	node.Wait(0).Retries("delete")
	require.Nil(t, w.get("Deployment", "controller").GetDeletionTimestamp())
	require.Nil(t, kind.liveCRD(w).GetDeletionTimestamp())
	w.Patch(t, kind.group+"/v1", "Widget", w.namespace, "w", clearFinalizer)
	node.Wait(60).Done("delete")
	require.Nil(t, w.get("Deployment", "controller"))
	require.Nil(t, kind.liveCRD(w))
}

func TestDeleteAfterTheCRDHasGone(t *testing.T) {
	w := newWorld(t)
	kind := newWidgets(w)
	definer := w.node(kind.crd())
	definer.Done("create")
	node := w.node(kind.object("name: w", ""), configMap("a", ""))
	node.Done("create")
	w.Kubectl(t, "delete", "crd", kind.crdName())
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "a"))
	require.Empty(t, node.State())
	node.Done("delete")
}

func TestDeleteUnderARetiredVersion(t *testing.T) {
	w := newWorld(t)
	kind := newWidgets(w)
	w.node(kind.crd()).Done("create")
	node := w.node(kind.object("name: w", ""))
	node.Done("create")
	const schema = `"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}`
	w.Patch(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", kind.crdName(),
		`{"spec":{"versions":[{"name":"v1","served":false,"storage":false,`+schema+`},{"name":"v2","served":true,"storage":true,`+schema+`}]}}`)
	sandboxtest.Await(t, "the cluster to catch up", func() bool {
		versions, err := w.Client.Versions(t.Context(), kind.group)
		return err == nil && len(versions) == 1 && versions[0] == "v2"
	})
	require.Equal(t, kind.group+"/v2", node.Done("delete").Result.Changes[0].APIVersion)
	require.Nil(t, w.Get(t, kind.group+"/v2", "Widget", w.namespace, "w"))
}

func TestARecreatedNameIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", "k: v"))
	node.Done("create")
	export := w.Kubectl(t, "-n", w.namespace, "get", "configmap", "a", "-o", "jsonpath={.metadata.labels}")
	w.Delete(t, "v1", "ConfigMap", w.namespace, "a")
	w.Create(t, w.namespace, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: "+export+"}")
	require.Equal(t, "keep: 1", node.Done("delete").Message)
	require.NotNil(t, w.get("ConfigMap", "a"))
}

func TestDeleteMappedToAnotherOperationTakesOnlyItsInput(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("stays", "")).Write("probe.yaml", configMap("probe", ""))
	node.Done("create")
	node.Input("file: {resource_path: probe.yaml}").Done("create")
	require.Equal(t, map[string]string{"ConfigMap/probe": "delete"}, hosttest.Actions(node.Done("delete")))
	node.Input("{}").Done("read")
	require.Equal(t, "stays", node.State("kubernetes", "app.yaml#0", "metadata", "name"))
}

func TestTheWrongClusterOrphansNothing(t *testing.T) {
	w := newWorld(t)
	other := sandboxtest.Private(t, sandbox.Options{})
	node := w.node(configMap("a", ""))
	node.Done("create")
	installed := node.State("__cfy_kube")

	node.Connect(other.Config)
	for _, method := range []string{"create", "read", "check_status", "delete"} {
		require.Contains(t, node.Refuses(method, "ClusterChanged"), w.Config.Host)
		require.Equal(t, installed, node.State("__cfy_kube"))
	}

	renamed := rest.CopyConfig(w.Config)
	renamed.Host = strings.Replace(renamed.Host, "127.0.0.1", "localhost", 1)
	node.Connect(renamed).Done("read")
	require.Equal(t, renamed.Host, node.State("__cfy_kube", "cluster", "server"))

	node.Connect(other.Config).Input("forget: true").Done("delete")
	require.Empty(t, node.State())
	require.NotNil(t, w.get("ConfigMap", "a"))

	// A broken aggregated API upsets the whole cluster, so it shares this private one.
	testBrokenAggregatedAPI(t, other)
}

func testBrokenAggregatedAPI(t *testing.T, cluster *sandboxtest.Cluster) {
	cluster.Create(t, "", `apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.broken.example.com}
spec: {group: broken.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: default, name: missing}}`)
	sandboxtest.Await(t, "the cluster to catch up", func() bool {
		cluster.Client.ForgetResources()
		_, err := cluster.Client.Resources(t.Context(), "broken.example.com", "v1")
		return err != nil
	})
	node := hosttest.WithManifest(t, cluster, "default", configMap("a", ""))
	node.Done("create")
	node.Params.Instance.RuntimeProperties = []byte(strings.Replace(string(node.Params.Instance.RuntimeProperties), `"objects":[`,
		`"objects":[{"apiVersion":"broken.example.com/v1","kind":"Thing","plural":"things","name":"t","uid":"1","held":true},`, 1))
	node.Fails("delete", protocol.CodeRetryable, "ServiceUnavailable")
	require.Len(t, node.State("__cfy_kube", "objects"), 2)
}

func TestALostServerEmptiesNoRecords(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", ""))
	node.Done("create")
	installed := node.State()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			connection.Close()
		}
	}()
	dead := rest.CopyConfig(w.Config)
	dead.Host = fmt.Sprintf("https://%s", listener.Addr())
	node.Connect(dead).Fails("delete", protocol.CodeRetryable, "Unreachable")
	require.Equal(t, installed, node.State())
}
