package operations_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func permanentFailure(t *testing.T, node *hosttest.Instance, method string) string {
	t.Helper()
	reply, err := node.Call(t.Context(), method)
	failure, failed := errors.AsType[*protocol.Error](err)
	require.True(t, failed, "%s answered %+v, %v", method, reply, err)
	require.Equal(t, protocol.CodePermanent, failure.Code, failure.Message)
	return failure.Message
}

func claimWith(spec string) string {
	return "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {resources: {requests: {storage: 1Gi}}, " + spec + "}"
}

func TestANewAPIVersionIsTheSameObject(t *testing.T) {
	w := newWorld(t)
	const scaler = "\nkind: HorizontalPodAutoscaler\nmetadata: {name: h}\nspec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}"
	node := w.installed("apiVersion: autoscaling/v1" + scaler)
	uid := w.Get(t, "autoscaling/v2", "HorizontalPodAutoscaler", w.namespace, "h").GetUID()
	w.updateAsPlanned(redefine(node, "apiVersion: autoscaling/v2"+scaler))
	require.Equal(t, uid, w.Get(t, "autoscaling/v2", "HorizontalPodAutoscaler", w.namespace, "h").GetUID())
}

func TestAnotherFileAndAnExplicitNamespaceAreTheSameObject(t *testing.T) {
	w := newWorld(t)
	node := w.installed(configMap("a", "k: v"))
	before := w.get("ConfigMap", "a")
	node.Write("other.yaml", inNamespace(w.namespace, configMap("a", "k: v"))).Set("file: {resource_path: other.yaml}")
	require.Empty(t, writesOf(w.updateAsPlanned(node)))
	require.Equal(t, before, w.get("ConfigMap", "a"))
	require.Nil(t, node.State("kubernetes", "app.yaml#0"))
	require.Equal(t, "a", node.State("kubernetes", "other.yaml#0", "metadata", "name"))
}

func TestPruningFollowsTheRollout(t *testing.T) {
	w := newWorld(t)
	node := w.installed(configMap("old", ""), deployment("web", "web:1", "")).Set("validate_resource_status: true")
	redefine(node, configMap("new", ""), deployment("web", "web:2", "not-ready")).Wait(0).Retries("update")
	require.NotNil(t, w.get("ConfigMap", "new"))
	require.NotNil(t, w.get("ConfigMap", "old"))
	redefine(node, configMap("new", ""), deployment("web", "web:3", "")).Wait(60).Done("update")
	require.Nil(t, w.get("ConfigMap", "old"))
	w.requireSettled(node)
}

func TestUninstallAfterAnUnfinishedUpdateLeavesNothing(t *testing.T) {
	w := newWorld(t)
	node := w.installed(configMap("old", "")).Set("validate_resource_status: true")
	redefine(node, configMap("new", ""), job("name: j", "backoffLimit: 0", "fail"))
	permanentFailure(t, node, "update")
	require.NotNil(t, w.get("ConfigMap", "old"))
	require.NotNil(t, w.get("ConfigMap", "new"))
	redefine(node, configMap("old", "")).Done("delete")
	require.Nil(t, w.get("ConfigMap", "old"))
	require.Nil(t, w.get("ConfigMap", "new"))
	require.Nil(t, w.get("Job", "j"))
}

func TestHealAndPruneFalseKeepAnObjectUntilUninstall(t *testing.T) {
	w := newWorld(t)
	node := redefine(w.installed(configMap("a", ""), configMap("b", "")), configMap("a", ""))
	require.True(t, *node.Done("check_drift").Result.Drift)
	require.Empty(t, writesOf(node.Done("heal")))
	require.Empty(t, writesOf(w.updateAsPlanned(node.Set("prune: false"))))
	require.NotNil(t, w.get("ConfigMap", "b"))
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "b"))
}

func TestAnEmptyRenderNeedsConsent(t *testing.T) {
	w := newWorld(t)
	node := redefine(w.installed(configMap("a", "")), "{% if false %}", configMap("a", ""), "{% endif %}")
	node.Refuses("plan", "InvalidDefinition")
	require.Contains(t, node.Refuses("update", "InvalidDefinition"), "allow_empty")
	require.NotNil(t, w.get("ConfigMap", "a"))
	w.updateAsPlanned(node.Set("allow_empty: true"))
	require.Nil(t, w.get("ConfigMap", "a"))
}

func TestPruningDataNeedsConsent(t *testing.T) {
	for name, document := range map[string]func(*world) string{
		"namespace": func(*world) string { return namespace(sandboxtest.UniqueName("data")) },
		"crd":       func(w *world) string { return newWidgets(w).crd() },
		"claim":     func(*world) string { return claimWith("accessModes: [ReadWriteOnce]") },
		"volume": func(*world) string {
			return "apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: " + sandboxtest.UniqueName("data") +
				"}\nspec: {storageClassName: unused, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}"
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			node := redefine(w.installed(configMap("a", "k: v"), document(w)), configMap("a", "k: w"))
			node.Refuses("plan", "DataLoss")
			require.Contains(t, node.Refuses("update", "DataLoss"), "allow_data_loss")
			require.True(t, *node.Done("check_drift").Result.Drift)
			require.Equal(t, "v", w.at("ConfigMap", "a", "data", "k"))
			require.Len(t, writesOf(w.updateAsPlanned(node.Input("allow_data_loss: true"))), 2)
		})
	}
}

func TestPruningSparesWhatIsNotOursAlone(t *testing.T) {
	w := newWorld(t)
	w.Create(t, w.namespace, configMap("foreign", ""))
	node := w.installed(configMap("a", ""), configMap("foreign", ""), configMap("shared", "k: v"), configMap("recreated", ""))
	other := w.installed(configMap("shared", "k: v"))
	w.Delete(t, "v1", "ConfigMap", w.namespace, "recreated")
	w.Create(t, w.namespace, configMap("recreated", ""))
	require.Empty(t, writesOf(w.updateAsPlanned(redefine(node, configMap("a", "")))))
	require.NotNil(t, w.get("ConfigMap", "foreign"))
	require.NotNil(t, w.get("ConfigMap", "recreated"))
	require.Equal(t, "v", w.at("ConfigMap", "shared", "data", "k"))
	other.Done("delete")
	require.Nil(t, w.get("ConfigMap", "shared"))
}

func TestPruningSparesANamespaceThatTheDefinitionStillUses(t *testing.T) {
	w := newWorld(t)
	name := sandboxtest.UniqueName("used")
	t.Cleanup(func() { w.Kubectl(t, "delete", "namespace", name, "--ignore-not-found", "--wait=false") })
	inside := inNamespace(name, configMap("a", "k: v"))
	node := redefine(w.installed(namespace(name), inside), inside).Set("allow_data_loss: true")
	_, err := node.Call(t.Context(), "update")
	require.NotNil(t, w.Get(t, "v1", "ConfigMap", name, "a"), "update answered %v", err)
}

func TestAGeneratedNameIsKeptThroughUpdatesAndPruned(t *testing.T) {
	w := newWorld(t)
	generated := func(data string) string { return strings.Replace(configMap("g-", data), "name:", "generateName:", 1) }
	values := func() string {
		return strings.TrimSpace(w.Kubectl(t, "-n", w.namespace, "get", "configmaps", "-o=jsonpath={.items[*].data.k}"))
	}
	node := w.installed(generated("k: v"))
	name := node.State("kubernetes", "app.yaml#0", "metadata", "name")
	w.updateAsPlanned(redefine(node, configMap("a", ""), generated("k: w")))
	require.Equal(t, name, node.State("kubernetes", "app.yaml#1", "metadata", "name"))
	require.Equal(t, "w", values())
	w.updateAsPlanned(redefine(node, configMap("a", "")))
	require.Empty(t, values())
}
