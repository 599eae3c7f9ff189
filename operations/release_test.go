package operations_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// helmNode is a Release named shop, whose chart is the blueprint's folder app.
type helmNode struct {
	*hosttest.Instance
	w *world
}

func (w *world) helmNode(documents ...string) helmNode {
	sandboxtest.NeedRender(w.t)
	node := helmNode{hosttest.New(w.t, w.Cluster, w.namespace, ""), w}
	node.Params.Node.Type = "cloudify.nodes.helm.Release"
	node.Properties.Delete("options")
	if len(documents) > 0 {
		node.Write("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
		node.templates(documents...)
	}
	return node.values("")
}

func (n helmNode) templates(documents ...string) helmNode {
	n.Write("app/templates/all.yaml", joined(documents...))
	return n
}

func (n helmNode) values(values string, flags ...string) helmNode {
	flags = append([]string{"{name: namespace, value: " + n.w.namespace + "}"}, flags...)
	n.Set(fmt.Sprintf("resource_config: {name: shop, chart: app, values: {%s}, flags: [%s]}", values, strings.Join(flags, ", ")))
	return n
}

func (n helmNode) chart() string { return filepath.Join(n.Params.BlueprintDir, "app") }

func (w *world) helm(args ...string) string {
	w.t.Helper()
	return w.Helm(w.t, append(args, "--namespace", w.namespace)...)
}

// revisions lists the statuses of the release shop, oldest first.
func (w *world) revisions() []string {
	w.t.Helper()
	var statuses []string
	for number := 1; ; number++ {
		stored := w.get("Secret", fmt.Sprintf("sh.helm.release.v1.shop.v%d", number))
		if stored == nil {
			return statuses
		}
		statuses = append(statuses, stored.GetLabels()["status"])
	}
}

func colourMap() string { return configMap("settings", `colour: "{{ .Values.colour }}"`) }

func (w *world) colour() any { return w.at("ConfigMap", "settings", "data", "colour") }

func TestReleaseOfTheChartThatHelmCreates(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode()
	w.helm("create", node.chart())
	require.Equal(t, "create", hosttest.Actions(node.Done("plan"))["Deployment/shop-app"])
	require.Empty(t, w.revisions())
	node.Done("create")
	require.Contains(t, w.helm("list", "--deployed"), "app-0.1.0")
	require.Equal(t, "deployed", node.State("status_output", "info", "status"))
	require.Equal(t, "shop-app", node.State("kubernetes_status", "app_templates_service", "metadata", "name"))
	require.Equal(t, "unchanged: 4", node.Done("update").Message)
	require.Empty(t, node.Done("doctor").Result.Access.Missing)

	node.values("replicaCount: 2").Done("update")
	require.Equal(t, []string{"superseded", "deployed"}, w.revisions())
	require.True(t, *node.Done("check_status").Result.Healthy)

	w.edit("Deployment", "shop-app", `{"spec":{"replicas":1}}`)
	w.Delete(t, "v1", "Service", w.namespace, "shop-app")
	drift := node.Done("check_drift")
	require.True(t, *drift.Result.Drift)
	require.Equal(t, "create", hosttest.Actions(drift)["Service/shop-app"])
	require.Equal(t, []protocol.Field{{Path: "spec.replicas", Live: 1.0, Desired: 2.0}}, asPlain(t, drift.Result.Changes[3].Fields))
	require.False(t, *node.Done("check_status").Result.Healthy)
	node.Done("heal")
	require.False(t, *node.Done("check_drift").Result.Drift)
	require.Len(t, w.revisions(), 2)

	w.helm("rollback", "shop", "1")
	require.EqualValues(t, 1, w.at("Deployment", "shop-app", "spec", "replicas"))
	require.True(t, *node.Done("check_drift").Result.Drift)

	node.Params.BlueprintDir = t.TempDir()
	node.Done("delete")
	require.Nil(t, w.get("Deployment", "shop-app"))
	require.Empty(t, w.revisions())
	require.JSONEq(t, "{}", string(node.Params.Instance.RuntimeProperties))
	node.Done("delete")
}

func asPlain(t *testing.T, fields []protocol.Field) (plain []protocol.Field) {
	encoded, err := json.Marshal(fields)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &plain))
	return plain
}

func TestReleaseKeepsValuesExactAndSecretsHidden(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(
		configMap("settings", `tag: {{ .Values.tag | quote }}, list: {{ .Values.list | quote }}, key: {{ index .Values "x.y/z" | quote }}, url: "db://{{ .Values.password }}"`),
		"apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {pin: {{ .Values.pin | toJson }}, drawn: {{ randAlphaNum 12 | quote }} }",
	)
	const plain = `tag: "1.10", list: "a,b", x.y/z: here, `
	node.values(plain + "password: first-marker, pin: pin-marker-1").Done("create")
	require.Equal(t, map[string]any{"tag": "1.10", "list": "a,b", "key": "here", "url": "db://first-marker"}, w.at("ConfigMap", "settings", "data"))
	require.False(t, *node.Done("check_drift").Result.Drift, "a random value is no drift")
	require.Equal(t, "update", hosttest.Actions(node.values(plain + "password: second-marker, pin: pin-marker-2").Done("plan"))["Secret/login"])
	_, err := node.values(plain+"password: second-marker, pin: 48151623").Call(t.Context(), "update")
	require.Error(t, err)
	node.templates(`{{ fail .Values.password }}`).Refuses("update", "InvalidTemplate")
	for _, secret := range []string{"marker", "48151623", "cGluLW1hcmtl"} {
		require.NotContains(t, node.Said()+string(node.Params.Instance.RuntimeProperties), secret)
	}
}

func TestReleaseRefusesBadInputBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(colourMap())
	require.Contains(t, node.values("", "{name: atomik}").Refuses("create", "InvalidProperty"), `did you mean "atomic"`)
	node.Done("delete")
	require.Contains(t, node.values("").Input("flags: [{name: kube-token, value: x}]").Refuses("create", "InvalidProperty"), "reserved")
	node.Input("{}").Refuses("update_resource_definition", "InvalidProperty")
	_, err := node.templates(colourMap()+"\ndate: {}").Call(t.Context(), "create")
	require.ErrorContains(t, err, "date")
	node.templates(colourMap())
	w.Create(t, w.namespace, configMap("settings", "colour: theirs"))
	require.Contains(t, node.Refuses("create", "OwnershipConflict"), "take-ownership")
	require.Empty(t, w.revisions())
	require.Equal(t, "theirs", w.colour())
}

func TestReleaseUpgradeWorkflowLastsUntilTheBlueprintChanges(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(colourMap()).values("colour: red")
	node.Done("create")
	node.Params.WorkflowID = "upgrade_release"
	node.Input("{chart: '', values_file: '', flags: [], set_values: [{name: colour, value: blue}]}").Done("update")
	node.Params.WorkflowID = ""
	require.False(t, *node.Input("{}").Done("check_drift").Result.Drift)
	w.edit("ConfigMap", "settings", `{"data":{"colour":"grey"}}`)
	node.Done("heal")
	require.Equal(t, "blue", w.colour())
	node.values("colour: green").Done("update")
	require.Equal(t, "green", w.colour())
}

func TestReleaseDropsDataOnlyWithConsent(t *testing.T) {
	w := newWorld(t)
	const claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"
	kept := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}"
	node := w.helmNode(colourMap(), claim, kept).values("", "{name: wait, value: false}")
	node.Done("create")
	node.templates(colourMap()).Refuses("update", "DataLoss")
	require.Len(t, w.revisions(), 1)
	node.Params.WorkflowID = "update"
	node.Refuses("delete", "ReinstallRefused")
	node.Input("{allow_data_loss: true, defer_prune: true}").Done("update")
	require.NotNil(t, w.get("PersistentVolumeClaim", "data"))
	node.Input("{allow_data_loss: true}").Done("update")
	require.Nil(t, w.get("PersistentVolumeClaim", "data"))
	require.NotNil(t, w.get("ConfigMap", "kept"))
	require.Len(t, w.revisions(), 2)
}

func TestReleaseInstallsItsCRDsAndNamespace(t *testing.T) {
	w := newWorld(t)
	kind := newWidgets(w)
	node := w.helmNode(fmt.Sprintf("{{ if .Capabilities.APIVersions.Has \"%[1]s/v1\" }}\napiVersion: %[1]s/v1\nkind: Widget\nmetadata: {name: one}\n{{ end }}", kind.group))
	node.Write("app/crds/widgets.yaml", kind.crd())
	w.namespace += "-new"
	t.Cleanup(func() { w.Kubectl(t, "delete", "namespace", w.namespace, "--ignore-not-found", "--wait=false") })
	require.Contains(t, node.values("").Refuses("create", "NotFound"), "create-namespace")
	require.Nil(t, w.Get(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", kind.crdName()))
	node.values("", "{name: create-namespace}").Done("create")
	require.NotNil(t, w.Get(t, kind.group+"/v1", "Widget", w.namespace, "one"))
}
