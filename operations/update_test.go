package operations_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestUpdatingWhatAnotherToolMade(t *testing.T) {
	before := joined(configMap("a", "a: x, b: x"), serviceWith("ports: [{name: http, port: 80}]"), workload("", "env: [{name: A, value: x}]"))
	after := []string{
		configMap("a", "a: z"), serviceWith("ports: [{name: http, port: 81}]"),
		workload("", "env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"),
	}
	for _, verb := range []string{"create", "apply"} {
		for when, first := range map[string]string{"at once": joined(after...), "later": before} {
			t.Run(verb+" "+when, func(t *testing.T) {
				w := newWorld(t)
				path := filepath.Join(t.TempDir(), "before.yaml")
				require.NoError(t, os.WriteFile(path, []byte(before), 0o600))
				w.Kubectl(t, "-n", w.namespace, verb, "-f", path)
				uid := w.get("Deployment", "web").GetUID()
				node := w.node(first).Set("take_ownership: true")
				node.Done("create")
				w.updateAsPlanned(redefine(node, after...))
				require.Equal(t, map[string]any{"a": "z"}, w.at("ConfigMap", "a", "data"))
				require.Len(t, w.at("Service", "web", "spec", "ports"), 1)
				require.EqualValues(t, 81, w.at("Service", "web", "spec", "ports", "0", "port"))
				require.Nil(t, w.container("0", "env", "0", "value"))
				require.Equal(t, uid, w.get("Deployment", "web").GetUID())
			})
		}
	}
}

func TestAKeyRemovedFromStringDataGoes(t *testing.T) {
	w := newWorld(t)
	node := w.installed(secretWith("stringData: {a: first, b: second}"))
	w.updateAsPlanned(redefine(node, secretWith("stringData: {a: first}")))
	require.Equal(t, map[string]any{"a": inBase64("first")}, w.at("Secret", "s", "data"))
}

func TestTheStrategyBecomesRecreateInPlace(t *testing.T) {
	w := newWorld(t)
	node := w.installed(workload("", "")).Set("replace_on_immutable: true")
	uid := w.get("Deployment", "web").GetUID()
	w.updateAsPlanned(redefine(node, workload("strategy: {type: Recreate}", "")))
	require.Equal(t, map[string]any{"type": "Recreate"}, w.at("Deployment", "web", "spec", "strategy"))
	require.Equal(t, uid, w.get("Deployment", "web").GetUID())
}

func TestDroppingReplicasWarns(t *testing.T) {
	w := newWorld(t)
	node := w.installed(workload("replicas: 4", ""))
	w.updateAsPlanned(redefine(node, workload("", "")))
	require.EqualValues(t, 1, w.at("Deployment", "web", "spec", "replicas"))
	require.Regexp(t, "warning: .*replicas", node.Said())
}

func TestAnEnvNameTwiceIsRefusedBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	node := w.installed(configMap("a", "k: v"), workload("", ""))
	redefine(node, configMap("a", "k: w"), workload("", "env: [{name: TWICE, value: a}, {name: TWICE, value: b}]"))
	require.Contains(t, permanentFailure(t, node, "plan"), "TWICE")
	require.Contains(t, permanentFailure(t, node, "update"), "TWICE")
	require.Equal(t, "v", w.at("ConfigMap", "a", "data", "k"))
}

func TestALargeConfigMapIsUpdated(t *testing.T) {
	w := newWorld(t)
	large := strings.Repeat("x", 300_000)
	w.updateAsPlanned(redefine(w.installed(configMap("a", "k: a"+large)), configMap("a", "k: b"+large)))
	require.Equal(t, "b"+large, w.at("ConfigMap", "a", "data", "k"))
}

func TestUpdateNeedsOnlyGetAndPatchAndSkipsWhatIsUnchanged(t *testing.T) {
	w := newWorld(t)
	node := w.installed(configMap("a", "k: v"), configMap("b", "k: v"))
	before := w.get("ConfigMap", "a")
	redefine(node, configMap("a", "k: v"), configMap("b", "k: w")).Connect(w.Account(t, w.namespace, "get", "patch"))
	require.Equal(t, map[string]string{"ConfigMap/b": "update"}, writesOf(w.updateAsPlanned(node)))
	require.Equal(t, before, w.get("ConfigMap", "a"))
}

func TestPlanningBeforeTheNamespaceAndTheCRDExist(t *testing.T) {
	w := newWorld(t)
	kind, name := newWidgets(w), sandboxtest.UniqueName("new")
	t.Cleanup(func() { w.Kubectl(t, "delete", "namespace", name, "--ignore-not-found", "--wait=false") })
	node := w.node(inNamespace(name, configMap("a", "k: v")), kind.object("name: w", "size: 1"), kind.crd(), namespace(name))
	require.Equal(t, map[string]string{
		"ConfigMap/a": "create", "Widget/w": "create", "Namespace/" + name: "create", "CustomResourceDefinition/" + kind.crdName(): "create",
	}, writesOf(node.Done("plan")))
	require.Nil(t, kind.liveCRD(w))
	require.Nil(t, w.Get(t, "v1", "Namespace", "", name))
	w.updateAsPlanned(node)
}

func TestARememberedChangeLastsUntilTheBlueprintChangesItsField(t *testing.T) {
	w := newWorld(t)
	node := w.installed(configMap("a", "k: v, other: v"), configMap("b", "k: v"))
	node.Input("resource_definition_changes: {kind: ConfigMap, metadata: {name: a}, data: {k: changed, added: x}}").Done(change)
	w.requireSettled(node.Input("{}"))
	w.Delete(t, "v1", "ConfigMap", w.namespace, "a")
	node.Done("heal")
	require.Equal(t, map[string]any{"k": "changed", "added": "x", "other": "v"}, w.at("ConfigMap", "a", "data"))
	for _, step := range [][2]string{{"v", "changed"}, {"later", "later"}, {"v", "v"}} {
		w.updateAsPlanned(redefine(node, configMap("b", "k: v"), configMap("a", "other: w, k: "+step[0])))
		require.Equal(t, map[string]any{"k": step[1], "added": "x", "other": "w"}, w.at("ConfigMap", "a", "data"))
	}
}

func TestAHoldersFieldIsRefusedUntilItLeaves(t *testing.T) {
	w := newWorld(t)
	shared := configMap("a", "k: v, drop: v")
	leaving, staying := w.installed(shared), w.installed(shared)
	w.updateAsPlanned(leaving)
	redefine(staying, configMap("a", "k: w"))
	for _, method := range []string{"plan", "update", "heal"} {
		message := staying.Refuses(method, "OwnershipConflict")
		require.True(t, containsAll(message, "data.k", leaving.Params.DeploymentID, staying.Params.DeploymentID), message)
	}
	require.True(t, *staying.Done("check_drift").Result.Drift)
	leaving.Done("delete")
	w.updateAsPlanned(staying)
	require.Equal(t, map[string]any{"k": "w"}, w.at("ConfigMap", "a", "data"))
}

// If joining wrote fields too, neither holder could ever change one.
func TestAHolderThatMerelyJoinedFollowsTheCreator(t *testing.T) {
	w := newWorld(t)
	creator, joiner := w.installed(configMap("a", "k: v")), w.installed(configMap("a", "k: v"))
	w.updateAsPlanned(joiner)
	w.updateAsPlanned(redefine(creator, configMap("a", "k: w")))
	require.True(t, *joiner.Done("check_drift").Result.Drift)
	joiner.Refuses("heal", "OwnershipConflict")
	require.False(t, *redefine(joiner, configMap("a", "k: w")).Done("check_drift").Result.Drift)
}

func TestAForeignObjectThatDiffersIsOnlyAWarning(t *testing.T) {
	w := newWorld(t)
	foreign := w.Create(t, w.namespace, configMap("a", "k: v"))[0]
	node := redefine(w.installed(configMap("a", "k: v")), configMap("a", "k: w"))
	require.Empty(t, writesOf(w.updateAsPlanned(node)))
	require.Empty(t, writesOf(node.Done("heal")))
	require.Regexp(t, "warning: .*differs", node.Said())
	require.Equal(t, foreign.GetResourceVersion(), w.get("ConfigMap", "a").GetResourceVersion())
}
