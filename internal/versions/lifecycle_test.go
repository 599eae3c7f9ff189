package versions

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}", name, data)
}

func deployment(spec, container string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {%s selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [
    {name: web, ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5}}, %s}]}}}}`, spec, container)
}

// The server fills in parts of each of these.
const unchanging = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: hunter2-marker}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: work, image: "work:1"}]}}}}`

func lifecycle(w *world) {
	t := w.t
	container := func(path ...string) any {
		return hosttest.At(w.at("Deployment", "web", "spec", "template", "spec", "containers", "0"), path...)
	}
	node := w.node(unchanging, configMap("settings", "a: x, b: x"), configMap("old", "k: v"),
		deployment("replicas: 2,", `image: "web:1", command: [serve], readinessProbe: {httpGet: {port: 80}}, env: [{name: A, value: x}, {name: C, value: x}]`))
	node.Done("create")
	require.EqualValues(t, 2, w.at("Deployment", "web", "status", "readyReplicas"))
	require.Equal(t, w.server.lacksApply, strings.Contains(fmt.Sprint(w.get("Secret", "key").GetAnnotations()), "fields.cfy-kube.io/"))
	nodePort := w.at("Service", "web", "spec", "ports", "0", "nodePort")
	w.edit("ConfigMap", "settings", `{"data": {"theirs": "x"}}`)
	w.settled(node)

	w.edit("ConfigMap", "settings", `{"data": {"a": "edited"}}`)
	w.edit("Deployment", "web", `{"spec": {"replicas": 1}}`)
	w.edit("Service", "web", `{"spec": {"selector": {"app": "edited"}}}`)
	w.Delete(t, "v1", "ConfigMap", w.namespace, "old")
	require.True(t, *node.Done("check_drift").Result.Drift)
	node.Done("heal")
	require.Equal(t, map[string]any{"a": "x", "b": "x", "theirs": "x"}, w.at("ConfigMap", "settings", "data"))
	require.EqualValues(t, 2, w.at("Deployment", "web", "spec", "replicas"))
	require.Equal(t, "web", w.at("Service", "web", "spec", "selector", "app"))
	require.NotNil(t, w.get("ConfigMap", "old"))
	w.settled(node)

	redefine(node, unchanging, configMap("settings", "a: z"),
		deployment("replicas: 2,", `image: "web:2", env: [{name: B, value: x}, {name: C, value: x}]`)).Done("update")
	require.Nil(t, w.get("ConfigMap", "old"))
	require.Equal(t, map[string]any{"a": "z", "theirs": "x"}, w.at("ConfigMap", "settings", "data"))
	require.Equal(t, "web:2", container("image"))
	require.Nil(t, container("command"))
	require.Nil(t, container("readinessProbe"))
	require.Equal(t, []any{map[string]any{"name": "B", "value": "x"}, map[string]any{"name": "C", "value": "x"}}, container("env"))
	w.settled(node)

	redefine(node, unchanging, configMap("settings", "a: z"),
		deployment("replicas: 2, strategy: {type: Recreate},", `image: "web:2"`)).Done("update")
	require.Equal(t, map[string]any{"type": "Recreate"}, w.at("Deployment", "web", "spec", "strategy"))
	require.Nil(t, container("env"))

	node.Input("resource_definition_changes: {kind: ConfigMap, metadata: {name: settings}, data: {a: null, c: x}}").Done("update_resource_definition")
	require.Equal(t, map[string]any{"c": "x", "theirs": "x"}, w.at("ConfigMap", "settings", "data"))
	w.settled(node.Input("{}"))
	require.Equal(t, nodePort, w.at("Service", "web", "spec", "ports", "0", "nodePort"))
	require.NotContains(t, node.Said(), "discards")

	node.Done("delete")
	sandboxtest.Await(t, "the children to be collected", func() bool {
		return w.Kubectl(t, "-n", w.namespace, "get", "-o", "name", "deployments,replicasets,jobs,pods,services,persistentvolumeclaims") == ""
	})
	require.Nil(t, w.get("ConfigMap", "settings"))
	require.Nil(t, w.get("Secret", "key"))
	require.Nil(t, w.get("ServiceAccount", "web"))
}

func sharing(w *world) {
	t := w.t
	first, second := w.node(configMap("both", "a: x, b: x")), w.node(configMap("both", "a: x, b: x"))
	first.Done("create")
	second.Done("create")
	w.settled(second)
	require.Contains(t, redefine(second, configMap("both", "a: z, b: x")).Refuses("update", "OwnershipConflict"), "data.a")
	redefine(second, configMap("both", "a: x, b: x, c: x")).Done("update")
	w.edit("ConfigMap", "both", `{"data": {"a": "edited"}}`)
	first.Done("heal")
	w.settled(first)
	w.settled(second)

	first.Done("delete")
	require.Equal(t, map[string]any{"a": "x", "b": "x", "c": "x"}, w.at("ConfigMap", "both", "data"))
	redefine(second, configMap("both", "a: z")).Done("update")
	require.Equal(t, map[string]any{"a": "z"}, w.at("ConfigMap", "both", "data"))
	w.settled(second)
	second.Done("delete")
	require.Nil(t, w.get("ConfigMap", "both"))
}

func customKinds(w *world) {
	group := sandboxtest.UniqueName("g") + ".example.com"
	crd := fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group)
	namespace := sandboxtest.UniqueName("widgets")
	documents := func(spec string) []string {
		return []string{crd, "{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}",
			fmt.Sprintf("{apiVersion: %s/v1, kind: Widget, metadata: {name: w, namespace: %s}, spec: {%s}}", group, namespace, spec)}
	}
	node := w.node(documents("size: 1, color: red, ports: [{port: 1}]")...)
	node.Done("create")
	w.settled(node)
	redefine(node, documents("size: 2, ports: [{port: 2}]")...).Done("update")
	require.Equal(w.t, map[string]any{"size": int64(2), "ports": []any{map[string]any{"port": int64(2)}}},
		w.Get(w.t, group+"/v1", "Widget", namespace, "w").Object["spec"])
	w.settled(node)
	node.Done("delete")
	require.Nil(w.t, w.Get(w.t, "v1", "Namespace", "", namespace))
	require.Nil(w.t, w.Get(w.t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "widgets."+group))
}

// races has someone else act between our read and our write.
func races(w *world) {
	t := w.t
	makeTheirs := func(name string) { w.Create(t, w.namespace, configMap(name, "k: theirs")) }
	requireTheirs := func(name string) {
		require.Equal(t, map[string]any{"k": "theirs"}, w.at("ConfigMap", name, "data"))
		require.Empty(t, w.get("ConfigMap", name).GetLabels())
	}
	late := w.node(configMap("taken", "k: ours"))
	w.beforeNextWrite(func() { makeTheirs("taken") })
	late.Done("create")
	late.Done("delete")
	requireTheirs("taken")

	node := w.node(configMap("swapped", "k: ours"))
	node.Done("create")
	w.beforeNextWrite(func() {
		w.Delete(t, "v1", "ConfigMap", w.namespace, "swapped")
		makeTheirs("swapped")
	})
	redefine(node, configMap("swapped", "k: changed")).Done("update")
	node.Done("delete")
	requireTheirs("swapped")

	// A Service has storage code of its own. A deleted one is created anew, never revived by the update.
	const service = "{apiVersion: v1, kind: Service, metadata: {name: gone}, spec: {ports: [{port: 80, protocol: TCP}], selector: {app: %s}}}"
	w.Create(t, w.namespace, fmt.Sprintf(service, "a"))
	taker := w.node(fmt.Sprintf(service, "a")).Set("take_ownership: true")
	taker.Done("create")
	redefine(taker, fmt.Sprintf(service, "b")).Done("update")
	w.beforeNextWrite(func() { w.Delete(t, "v1", "Service", w.namespace, "gone") })
	redefine(taker, fmt.Sprintf(service, "c")).Done("update")
	require.Contains(t, taker.Said(), "created Service")
	taker.Done("delete")
	require.Nil(t, w.get("Service", "gone"))
}

func warnings(w *world) {
	node := w.node(deployment("replica: 2,", `image: "web:1"`))
	node.Done("create")
	require.Regexp(w.t, `warning: .*discards spec\.replica;`, node.Said())

	w.Create(w.t, w.namespace, configMap("theirs", "a: x, b: x"))
	taker := w.node(configMap("theirs", "a: z")).Set("take_ownership: true")
	taker.Done("create")
	require.Equal(w.t, map[string]any{"a": "z", "b": "x"}, w.at("ConfigMap", "theirs", "data"))
	require.Regexp(w.t, "warning: .*those that the definition lacks stay", taker.Said())
	w.settled(taker)
}

// noDryRun has a webhook that does not declare its side effects.
func noDryRun(w *world) {
	t := w.t
	// The server does not trust this certificate, and the failure policy lets real writes pass.
	webhook := httptest.NewTLSServer(http.NotFoundHandler())
	defer webhook.Close()
	w.Patch(t, "v1", "Namespace", "", w.namespace, `{"metadata": {"labels": {"hooked": "yes"}}}`)
	w.Create(t, "", fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1beta1, kind: ValidatingWebhookConfiguration, metadata: {name: old},
  webhooks: [{name: old.example.com, failurePolicy: Ignore, clientConfig: {url: %q}, namespaceSelector: {matchLabels: {hooked: "yes"}},
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}]}]}`, webhook.URL))
	probe := w.node(configMap("probe", "k: v"))
	probe.Done("create")
	sandboxtest.Await(t, "the webhook to take effect", func() bool {
		probe.Done("check_drift")
		return strings.Contains(probe.Said(), "forbids dry runs")
	})
	node := w.node(configMap("a", "k: v, l: v"), configMap("b", "k: v"))
	node.Done("create")
	w.settled(node)
	redefine(node, configMap("a", "k: w"), configMap("b", "k: v")).Done("update")
	require.Equal(t, map[string]any{"k": "w"}, w.at("ConfigMap", "a", "data"))
	w.settled(node)
}
