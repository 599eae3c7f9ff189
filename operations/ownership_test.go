package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestOurMarkWithoutStateCarriesOn(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", "k: v")).Set("use_if_exists: false")
	node.Done("create")
	uid := w.get("ConfigMap", "a").GetUID()
	node.Params.Instance.RuntimeProperties = nil
	node.Done("create")
	require.Equal(t, uid, w.get("ConfigMap", "a").GetUID())
	require.Contains(t, node.Said(), "another deployment uses the same id")
	node.Params.Instance.RuntimeProperties = nil
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "a"))
}

func TestTheLastHolderDeletes(t *testing.T) {
	t.Parallel()
	for _, creatorLeavesFirst := range []bool{true, false} {
		t.Run("", func(t *testing.T) {
			w := newWorld(t)
			first, second := w.node(configMap("a", "k: first")), w.node(configMap("a", "k: second"))
			first.Done("create")
			second.Done("create")
			second.Done("create")
			require.Contains(t, second.Said(), "differs from the definition in data.k")
			require.Len(t, marksOf(w.get("ConfigMap", "a")), 2)
			if !creatorLeavesFirst {
				first, second = second, first
			}
			require.Equal(t, map[string]string{"ConfigMap/a": "keep"}, hosttest.Actions(first.Done("delete")))
			first.Done("delete")
			require.Equal(t, map[string]any{"k": "first"}, w.at("ConfigMap", "a", "data"))
			require.Len(t, marksOf(w.get("ConfigMap", "a")), 1)
			second.Done("delete")
			require.Nil(t, w.get("ConfigMap", "a"))
		})
	}
}

func TestJoiningLeavesADeploymentsGenerationAlone(t *testing.T) {
	w := newWorld(t)
	first := w.node(deployment("web", "web:1", ""))
	first.Done("create")
	w.node(deployment("web", "web:1", "")).Done("create")
	first.Done("delete")
	require.EqualValues(t, 1, w.get("Deployment", "web").GetGeneration())
}

func TestAForeignObjectIsUsedAndKept(t *testing.T) {
	w := newWorld(t)
	theirs := w.Create(t, w.namespace, configMap("a", "k: theirs"))[0]
	node := w.node(configMap("a", "k: ours"))
	require.Equal(t, map[string]string{"ConfigMap/a": "keep"}, hosttest.Actions(node.Done("create")))
	require.Contains(t, node.Said(), "differs from the definition in data.k")
	require.Equal(t, "theirs", node.State("kubernetes", "app.yaml#0", "data", "k"))
	node.Done("delete")
	node.Done("delete")
	require.Contains(t, node.Said(), "keeping ConfigMap")
	require.Equal(t, theirs.GetResourceVersion(), w.get("ConfigMap", "a").GetResourceVersion())
}

func TestTakeOwnership(t *testing.T) {
	w := newWorld(t)
	theirs := w.Create(t, w.namespace, configMap("a", "k: theirs, old: x"))[0]
	node := w.node(configMap("a", "k: ours")).Set("take_ownership: true")
	node.Done("create")
	require.Equal(t, theirs.GetUID(), w.get("ConfigMap", "a").GetUID())
	require.Equal(t, map[string]any{"k": "ours"}, w.at("ConfigMap", "a", "data"))

	rival := w.node(configMap("a", "k: rival")).Set("take_ownership: true")
	require.Contains(t, rival.Refuses("create", "OwnershipConflict"), node.Params.DeploymentID+".web_a1b2c3")
	rival.Done("delete")
	require.Equal(t, "ours", w.at("ConfigMap", "a", "data", "k"))
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "a"))
}

func TestUseIfExistsFalse(t *testing.T) {
	w := newWorld(t)
	w.Create(t, w.namespace, configMap("foreign", "k: v"))
	holder := w.node(configMap("held", ""))
	holder.Done("create")
	for name, owner := range map[string]string{"foreign": "someone-else", "held": holder.Params.DeploymentID} {
		node := w.node(configMap("new", ""), configMap(name, "")).Set("use_if_exists: false")
		require.Contains(t, node.Refuses("create", "OwnershipConflict"), owner)
		require.Nil(t, w.get("ConfigMap", "new"))
		node.Done("delete")
		require.NotNil(t, w.get("ConfigMap", name))
	}
}

func TestExternalResources(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", "k: v")).Set("use_external_resource: true")
	require.Contains(t, node.Refuses("create", "NotFound"), "create_if_missing")
	node.Set("create_if_missing: true").Done("create")
	require.Empty(t, marksOf(w.get("ConfigMap", "a")))
	node.Done("delete")

	reader := w.inline("ConfigMap", "{use_external_resource: true, definition: {metadata: {name: a}}}")
	reader.Done("create")
	require.Equal(t, "v", reader.State("kubernetes", "data", "k"))
	reader.Done("delete")
	require.NotNil(t, w.get("ConfigMap", "a"))
}

func TestANodeTurnedExternalLetsGo(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", "k: v"))
	node.Done("create")
	node.Set("use_external_resource: true").Done("delete")
	require.Empty(t, marksOf(w.get("ConfigMap", "a")))
	require.Equal(t, "v", w.at("ConfigMap", "a", "data", "k"))
}

func TestAnOccupiedNamespaceOrCRDIsKept(t *testing.T) {
	w := newWorld(t)
	kind, fresh := newWidgets(w), sandboxtest.UniqueName("fresh")
	landlord := w.node(namespace(fresh), kind.crd())
	landlord.Done("create")
	tenant := w.node(kind.object("namespace: "+fresh+", name: w", ""),
		inNamespace(fresh, "apiVersion: v1\nkind: Service\nmetadata: {name: s}\nspec: {selector: {a: b}, ports: [{port: 80}]}"))
	tenant.Done("create")

	require.Equal(t, "keep: 2", landlord.Done("delete").Message)
	require.Contains(t, landlord.Said(), "warning: keeping Namespace "+fresh)
	require.Nil(t, w.Get(t, kind.group+"/v1", "Widget", fresh, "w").GetDeletionTimestamp())

	tenant.Done("delete")
	require.Equal(t, "delete: 2", landlord.Done("delete").Message)
	require.Nil(t, w.Get(t, "v1", "Namespace", "", fresh))
}
