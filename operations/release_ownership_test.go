package operations_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
)

func TestReleaseThatHelmInstalledIsKeptUnlessTaken(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(configMap("settings", `colour: "{{ .Values.colour }}", {{ .Values.key }}: here`)).values("colour: blue, key: new")
	node.Set("use_external_resource: true").Refuses("create", "NotFound")
	w.helm("install", "shop", node.chart(), "--set", "colour=red,key=old", "--server-side=false")
	for _, external := range []string{"true", "false"} {
		require.Equal(t, "keep: 1", node.Set("use_external_resource: "+external).Done("create").Message)
		require.Equal(t, "keep: 1", node.Done("delete").Message)
	}
	require.Equal(t, "red", w.colour())

	node.Set("take_ownership: true").Done("create")
	require.Equal(t, map[string]any{"colour": "blue", "new": "here"}, w.at("ConfigMap", "settings", "data"))
	w.helm("upgrade", "shop", node.chart(), "--set", "colour=grey,key=new")
	node.Done("heal")
	require.Equal(t, "blue", w.colour())
	node.Done("delete")
	require.Empty(t, w.revisions())
}

func TestReleaseThatThePythonPluginInstalledIsOurs(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(colourMap()).values("colour: red")
	output := w.helm("install", "shop", node.chart(), "--set", "colour=red", "--server-side=false", "--output", "json")
	node.Params.Instance.RuntimeProperties = json.RawMessage(`{"install_output":` + output + `}`)
	require.False(t, *node.Done("check_drift").Result.Drift)
	node.Done("update")
	require.Equal(t, []string{"deployed"}, w.revisions())
	require.Nil(t, node.State("install_output", "manifest"))
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "settings"))
}

func TestReleaseHasOneHolderAndMovesWithARenamedNode(t *testing.T) {
	w := newWorld(t)
	first, second := w.helmNode(colourMap()), w.helmNode(colourMap())
	second.Params.DeploymentID, second.Params.Instance.ID = first.Params.DeploymentID, "renamed_1"
	first.Done("create")
	require.Contains(t, second.Set("take_ownership: true").Refuses("create", "OwnershipConflict"), "web_a1b2c3")
	require.Equal(t, "keep: 1", second.Done("delete").Message)

	given := first.Input("{removed: true}").Done("plan").Result.Changes[0]
	taken := second.Input("{report_refusals: true}").Done("plan").Result.Changes[0]
	require.True(t, given.Pruned)
	require.Equal(t, given.UID, taken.UID)
	second.Input(fmt.Sprintf("moved: [{apiVersion: %s, kind: Release, namespace: %s, name: shop, from: web_a1b2c3}]", given.APIVersion, w.namespace)).Done("update")
	require.Equal(t, "keep: 1", first.Input("{}").Done("delete").Message)
	require.Equal(t, []string{"deployed"}, w.revisions())

	second.Params.Instance.RuntimeProperties = nil
	second.Input("{}").Done("delete")
	require.Empty(t, w.revisions())
}

func TestReleaseUnderANewNameReplacesTheOldOne(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(configMap(`"{{ .Release.Name }}"`, ""))
	node.Done("create")
	node.Properties.Child("resource_config").Set("name", "store")
	node.Input("{defer_prune: true}").Done("update")
	require.NotNil(t, w.get("ConfigMap", "shop"))
	require.Equal(t, "delete", hosttest.Actions(node.Input("{}").Done("update"))["Release/shop"])
	require.Nil(t, w.get("ConfigMap", "shop"))
	require.Equal(t, "store", node.State("status_output", "name"))

	// The same name on another server is another release.
	stored := string(node.Params.Instance.RuntimeProperties)
	elsewhere := strings.NewReplacer(`"server":"https://`, `"server":"https://old.`, `"born":"2`, `"born":"1`).Replace(stored)
	node.Params.Instance.RuntimeProperties = json.RawMessage(elsewhere)
	node.Refuses("delete", "ClusterChanged")
	node.Refuses("delete", "ClusterChanged")

	node.Params.Instance.RuntimeProperties = json.RawMessage(stored)
	node.Set("resource_config: {title: broken}").Done("delete")
	require.Nil(t, w.get("ConfigMap", "store"))
}

func TestReleaseSparesANamespaceThatHoldsOthersObjects(t *testing.T) {
	w := newWorld(t)
	shared := w.namespace + "-shared"
	t.Cleanup(func() { w.Kubectl(t, "delete", "namespace", shared, "--ignore-not-found", "--wait=false") })
	node := w.helmNode(namespace(shared))
	node.Done("create")
	w.node(inNamespace(shared, configMap("theirs", ""))).Done("create")
	require.Equal(t, "keep", hosttest.Actions(node.Done("delete"))["Namespace/"+shared])
	require.Nil(t, w.Get(t, "v1", "Namespace", "", shared).GetDeletionTimestamp())
	require.Empty(t, w.revisions())
}

func TestReleaseGoesToTheContextsNamespaceAndStaysThere(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(colourMap())
	useContext := func(namespace string) {
		config, err := clientcmd.LoadFromFile(w.Kubeconfig)
		require.NoError(t, err)
		config.Contexts[config.CurrentContext].Namespace = namespace
		text, err := clientcmd.Write(*config)
		require.NoError(t, err)
		node.Write("kubeconfig", string(text))
	}
	node.Set("{resource_config: {name: shop, chart: app}, client_config: {configuration: {blueprint_file_name: kubeconfig}}}")
	useContext(w.namespace)
	node.Done("create")
	useContext(w.Namespace(t))
	require.Equal(t, "unchanged: 2", node.Done("update").Message)
	require.Equal(t, []string{"deployed"}, w.revisions())
}
