package operations_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/state/mirror"
)

// createAs makes objects by a plain create, under a client's own field manager.
func (w *world) createAs(manager string, documents ...string) []*kube.Object {
	w.t.Helper()
	decoded, err := manifest.Decode("test", []byte(joined(documents...)))
	require.NoError(w.t, err)
	client, err := dynamic.NewForConfig(w.Config)
	require.NoError(w.t, err)
	var objects []*kube.Object
	for _, document := range decoded {
		object := &kube.Object{Object: document.Object}
		if object.GetNamespace() == "" {
			object.SetNamespace(w.namespace)
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		created, err := client.Resource(resource).Namespace(object.GetNamespace()).Create(w.t.Context(), object, metav1.CreateOptions{FieldManager: manager})
		require.NoError(w.t, err)
		objects = append(objects, created)
	}
	return objects
}

const python = "OpenAPI-Generator"

// asPythonLeftIt stores objects as the Python plugin does: all of them in its list, and shown under the file's keys.
func (w *world) asPythonLeftIt(node *hosttest.Instance, shown []*kube.Object, onlyListed ...*kube.Object) *hosttest.Instance {
	w.t.Helper()
	byKey, definitions := map[string]any{}, []any{}
	for i, object := range append(onlyListed, shown...) {
		mirrored := mirror.Object(object.Object, mirror.Options{})
		definitions = append(definitions, map[string]any{"kind": object.GetKind(), "apiVersion": object.GetAPIVersion(), "metadata": mirrored["metadata"]})
		if i >= len(onlyListed) {
			byKey[fmt.Sprintf("%s#%d", hosttest.ManifestFile, i-len(onlyListed))] = mirrored
		}
	}
	stored, err := json.Marshal(map[string]any{"kubernetes": byKey, "__resource_definitions": definitions})
	require.NoError(w.t, err)
	node.Params.Instance.RuntimeProperties = stored
	return node
}

func TestTakeoverRestartsNothingAndMakesTheFieldsOurs(t *testing.T) {
	w := newWorld(t)
	documents := []string{
		configMap("a", "keep: x, drop: x"), deployment("web", "web:1", ""), job("name: j", "", ""), job("generateName: run-", "", ""),
		"apiVersion: v1\nkind: Service\nmetadata: {name: s}\nspec: {type: NodePort, ports: [{name: http, port: 80}]}",
		"apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {k: v}",
		"apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: robot}",
		"apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: c, image: c}], tolerations: [{key: a, operator: Exists}]}",
		"apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: c}\nspec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
	}
	made := w.createAs(python, documents...)
	node := w.asPythonLeftIt(w.node(documents...), made)
	left := node.State()

	drift := node.Done("check_drift").Result
	require.False(t, *drift.Drift, drift.Changes)
	require.Equal(t, "unchanged: 9", node.Done("plan").Message)
	node.Done("check_status")
	require.Equal(t, left, node.State())
	node.Done("read")
	require.Empty(t, marksOf(w.get("ConfigMap", "a")))

	documents[0], documents[4] = configMap("a", "keep: x"), strings.Replace(documents[4], "80", "81", 1)
	require.Equal(t, map[string]string{"ConfigMap/a": "update", "Service/s": "update"}, writesOf(w.updateAsPlanned(redefine(node, documents...))))
	require.Equal(t, map[string]any{"keep": "x"}, w.at("ConfigMap", "a", "data"))
	require.Equal(t, hosttest.At(made[4].Object, "spec", "ports", "0", "nodePort"), w.at("Service", "s", "spec", "ports", "0", "nodePort"))
	for _, before := range made {
		after := w.get(before.GetKind(), before.GetName())
		require.Equal(t, before.GetUID(), after.GetUID())
		require.Equal(t, before.GetGeneration(), after.GetGeneration(), before.GetKind())
		require.Len(t, marksOf(after), 1)
	}
	require.Equal(t, "delete: 9", node.Done("delete").Message)
}

func TestTakeoverClaimsOnlyWhatThePythonPluginMade(t *testing.T) {
	w := newWorld(t)
	made := w.createAs(python, configMap("made", "k: v"), configMap("edited", "k: v"), configMap("gone", "k: v"), configMap("recreated", "k: v"))
	found := append(w.createAs("kubectl-create", configMap("found", "k: v")), w.createAs("terraform", configMap("touched", "k: v"))...)
	w.edit("ConfigMap", "edited", `{"data":{"k":"w"}}`)
	w.Kubectl(t, "-n", w.namespace, "patch", "configmap", "touched", "--field-manager", python, "-p", `{"data":{"k":"w"}}`)
	w.Delete(t, "v1", "ConfigMap", w.namespace, "gone")
	w.Delete(t, "v1", "ConfigMap", w.namespace, "recreated")
	w.createAs(python, configMap("recreated", "k: v"))

	// A failed uninstall leaves the list alone, and the file has been lost since.
	node := w.asPythonLeftIt(w.node("{{"), nil, append(made, found...)...)
	require.Equal(t, map[string]string{"ConfigMap/made": "delete", "ConfigMap/edited": "delete", "ConfigMap/found": "keep", "ConfigMap/touched": "keep"},
		hosttest.Actions(node.Done("delete")))
	require.NotNil(t, w.get("ConfigMap", "recreated"))
	require.Empty(t, node.State())

	external := w.asPythonLeftIt(w.node(configMap("x", "k: v")), w.createAs(python, configMap("x", "k: v")))
	require.Equal(t, "keep: 1", external.Set("use_external_resource: true").Done("delete").Message)
}

func TestTakeoverOfAFailedInstallAndOfOrphans(t *testing.T) {
	w := newWorld(t)
	made := w.createAs(python, configMap("a", "k: v"), configMap("removed-now", "k: v"), configMap("lost-long-ago", "k: v"))
	node := w.asPythonLeftIt(w.node(configMap("a", "k: v"), configMap("b", "k: v")), made[:2], made[2])
	require.Equal(t, map[string]string{"ConfigMap/a": "unchanged", "ConfigMap/b": "create"}, hosttest.Actions(node.Done("create")))
	require.Equal(t, map[string]string{"ConfigMap/removed-now": "delete"}, writesOf(node.Done("update")))
	require.Equal(t, "delete: 3", node.Done("delete").Message)
}

func TestAnObjectInTheWrongNamespaceStaysThere(t *testing.T) {
	w := newWorld(t)
	other := w.Namespace(t)
	first := inNamespace(other, configMap("a", "k: v"))
	made := w.createAs(python, first, inNamespace(other, configMap("b", "k: v")))
	node := w.asPythonLeftIt(w.node(first, configMap("b", "k: v")), made)
	require.False(t, *node.Done("check_drift").Result.Drift)
	w.updateAsPlanned(redefine(node, configMap("b", "k: w")))
	require.Nil(t, w.get("ConfigMap", "b"))
	require.Equal(t, made[1].GetUID(), w.Get(t, "v1", "ConfigMap", other, "b").GetUID())

	third := w.Namespace(t)
	node.Set("options: {namespace: " + third + "}").Done("update")
	require.Nil(t, w.Get(t, "v1", "ConfigMap", other, "b"))
	require.NotNil(t, w.Get(t, "v1", "ConfigMap", third, "b"))
}

func TestAFailureBeforeTakeoverLosesNoRecord(t *testing.T) {
	w := newWorld(t)
	node := w.asPythonLeftIt(w.node(configMap("a", "k: v")), w.createAs(python, configMap("a", "k: v"))).Set("timeout: 60")
	node.Connect(w.Account(t, w.namespace)).Refuses("update", "Forbidden")
	require.Equal(t, "v", node.State("kubernetes", "app.yaml#0", "data", "k"))
	require.Equal(t, "delete: 1", node.Connect(w.Config).Done("delete").Message)
}

func TestAnOldAccountsPodsKeepTheirToken(t *testing.T) {
	w := newWorld(t)
	const account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: robot}"
	node := w.asPythonLeftIt(w.node(account+"\nautomountServiceAccountToken: false"), w.createAs(python, account))
	require.False(t, *node.Done("check_drift").Result.Drift)
	node.Done("update")
	require.Nil(t, w.at("ServiceAccount", "robot", "automountServiceAccountToken"))
	node.Input("resource_definition_changes: {automountServiceAccountToken: false}").Done(change)
	node.Done("heal")
	require.Equal(t, false, w.at("ServiceAccount", "robot", "automountServiceAccountToken"))
}
