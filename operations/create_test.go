package operations_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func TestLifecycleOfAnInlineNode(t *testing.T) {
	w := newWorld(t)
	// As the Python plugin's types complete it.
	node := w.inline("ConfigMap", `definition: {apiVersion: v1, spec: {}, metadata: {name: a}, data: {camelKey: "é\u0085\u007f"}, binaryData: {b: AAE=}, immutable: true}`)
	node.Params.Instance.RuntimeProperties = json.RawMessage(`{"theirs":{"z":9007199254740993,"a":1.0}}`)

	require.Equal(t, map[string]string{"ConfigMap/a": "create"}, hosttest.Actions(node.Done("create")))
	live := w.get("ConfigMap", "a")
	require.Equal(t, "é\u0085\u007f", hosttest.At(live.Object, "data", "camelKey"))
	require.Equal(t, "AAE=", node.State("kubernetes", "binary_data", "b"))
	require.Equal(t, string(live.GetUID()), node.State("__resource_definitions", "0", "metadata", "uid"))

	require.Equal(t, map[string]string{"ConfigMap/a": "unchanged"}, hosttest.Actions(node.Done("create")))
	require.Equal(t, live.GetResourceVersion(), w.get("ConfigMap", "a").GetResourceVersion())

	w.edit("ConfigMap", "a", `{"metadata":{"annotations":{"note":"later"}}}`)
	node.Done("read")
	require.Equal(t, "later", node.State("kubernetes", "metadata", "annotations", "note"))

	require.Equal(t, map[string]string{"ConfigMap/a": "delete"}, hosttest.Actions(node.Done("delete")))
	require.Nil(t, w.get("ConfigMap", "a"))
	require.Equal(t, `{"theirs":{"z":9007199254740993,"a":1.0}}`, string(node.Params.Instance.RuntimeProperties)) //nolint:testifylint // order and digits are the point
	node.Done("delete")
}

func TestInlineDefaults(t *testing.T) {
	w := newWorld(t)
	w.inline("ServiceAccount", `definition: "metadata: {name: robot}"`).Done("create")
	require.Equal(t, false, w.at("ServiceAccount", "robot", "automountServiceAccountToken"))

	w.inline("Deployment", "definition:\n  "+strings.ReplaceAll(strings.Replace(deployment("web", "web:1", ""), "apps/v1", "v1", 1), "\n", "\n  ")).Done("create")
	require.EqualValues(t, 1, w.at("Deployment", "web", "status", "readyReplicas"))

	derived := w.inline("ConfigMap", `{definition: {metadata: {name: derived}}, own_property: 1}`)
	derived.Params.Node.TypeHierarchy, derived.Params.Node.Type = []string{derived.Params.Node.Type, "my.Settings"}, "my.Settings"
	derived.Done("create")
	require.NotNil(t, w.get("ConfigMap", "derived"))
}

func TestInputsBeatProperties(t *testing.T) {
	w := newWorld(t)
	w.inline("ConfigMap", `definition: {metadata: {name: property}}`).
		Input(`{definition: {metadata: {name: input}, data: {a: "1"}}, definitions_additions: {data: {b: "2"}}}`).Done("create")
	require.Nil(t, w.get("ConfigMap", "property"))
	require.Equal(t, map[string]any{"a": "1", "b": "2"}, w.at("ConfigMap", "input", "data"))
}

func TestKeysOfFileNodes(t *testing.T) {
	w := newWorld(t)
	other := w.Namespace(t)
	node := w.inline("MultipleFileDefinedResources", `files:
- resource_path: ./two.yml
- {resource_path: one.yaml, template_variables: {name: c, big: 25000000}}
- {resource_path: one.yaml, template_variables: {name: d, big: 1}, template_engine: pongo2}`).
		Write("two.yml", "---\n# nothing\n---\n"+joined(inNamespace(other, configMap("a", "")), configMap("b", ""))).
		Write("one.yaml", configMap(`"{{ name }}"`, `big: "{{ big }}", who: "{{ ctx.node.id }}/{{ ctx.instance.id }}"`))
	node.Done("create")
	for key, name := range map[string]string{"./two.yml#0": "a", "./two.yml#1": "b", "one.yaml": "c", "one.yaml#1": "d"} {
		require.Equal(t, name, node.State("kubernetes", key, "metadata", "name"), key)
	}
	require.NotNil(t, w.get("ConfigMap", "b"), "a namespace does not stick to later documents")
	require.Equal(t, map[string]any{"big": "25000000", "who": "web/web_a1b2c3"}, w.at("ConfigMap", "c", "data"))
	node.Done("delete")
	require.Nil(t, w.Get(t, "v1", "ConfigMap", other, "a"))
}

func TestAnyOrderOfDocuments(t *testing.T) {
	w := newWorld(t)
	kind, fresh := newWidgets(w), sandboxtest.UniqueName("fresh")
	node := w.node(
		kind.object("namespace: "+fresh+", name: w", "big: 9007199254740993, factor: 0.5"),
		inNamespace(fresh, "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: c, image: c}]}"),
		inNamespace(fresh, "apiVersion: v1\nkind: Service\nmetadata: {name: s}\nspec: {selector: {app: web}, ports: [{port: 80}]}"),
		inNamespace(fresh, deployment("web", "web:1", "")),
		kind.crd(), namespace(fresh),
	).Set("validate_resource_status: true")
	node.Done("create")
	require.Equal(t, int64(9007199254740993), hosttest.At(w.Get(t, kind.group+"/v1", "Widget", fresh, "w").Object, "spec", "big"))
	require.Equal(t, map[string]any{"big": int64(9007199254740993), "factor": 0.5}, node.State("kubernetes", "app.yaml#0", "spec"))
	require.NotEmpty(t, node.State("kubernetes", "app.yaml#2", "spec", "cluster_ip"))
	node.Done("delete")
	require.Nil(t, w.Get(t, "v1", "Namespace", "", fresh))
	require.Nil(t, kind.liveCRD(w))
}

func TestKindsWithoutAMapping(t *testing.T) {
	w := newWorld(t)
	node := w.node(job("name: j", "", ""), `apiVersion: v1
kind: List
items:
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: p}, spec: {maxUnavailable: 1, selector: {matchLabels: {a: b}}}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: x}}}
- {apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}}}}`,
	).Set("validate_resource_status: true")
	require.Len(t, node.Done("create").Result.Changes, 4)
	require.Equal(t, "batch", w.at("Job", "j", "metadata", "labels", "app"), "the mark must not displace inherited labels")
	require.Len(t, node.Done("delete").Result.Changes, 4)
	require.Empty(t, w.Kubectl(t, "-n", w.namespace, "get", "job,pdb,hpa,cronjob", "-o", "name"))
}

func TestInjectedSpecOnACustomKindWithoutOne(t *testing.T) {
	w := newWorld(t)
	kind := newWidgets(w)
	w.node(strings.Replace(kind.crd(), "x-kubernetes-preserve-unknown-fields: true", "properties: {size: {type: integer}}", 1)).Done("create")
	w.inline("CustomObject", fmt.Sprintf(`{options: {namespace: %s, group: %s, version: v1, plural: widgets},
  definition: {apiVersion: v1, kind: Widget, metadata: {name: w}, spec: {}, size: 3}}`, w.namespace, kind.group)).Done("create")
	require.EqualValues(t, 3, w.Get(t, kind.group+"/v1", "Widget", w.namespace, "w").Object["size"])
}

func TestAnExportIsApplied(t *testing.T) {
	w := newWorld(t)
	w.node(configMap("a", "k: v")).Done("create")
	export := w.Kubectl(t, "-n", w.namespace, "get", "configmap", "a", "-o", "yaml", "--show-managed-fields")
	w.Delete(t, "v1", "ConfigMap", w.namespace, "a")
	node := w.node(export)
	node.Done("create")
	require.Len(t, marksOf(w.get("ConfigMap", "a")), 1, "the exporter's mark must not come along")
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "a"))
}

func TestBadInputWritesNothing(t *testing.T) {
	t.Parallel()
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for name, test := range map[string]struct{ document, properties, reason, says, hides string }{
		"broken YAML":     {document: "a: [", reason: "InvalidDefinition", says: "app.yaml:"},
		"broken JSON":     {document: `{"kind": "ConfigMap",, }`, reason: "InvalidDefinition", says: "app.yaml:"},
		"broken template": {document: "{% if x %}", reason: "InvalidTemplate", says: "app.yaml"},
		"strict variable": {document: "# {{ nope }}", properties: "file: {resource_path: app.yaml, strict_variables: true}", reason: "InvalidTemplate", says: "nope"},
		"runaway aliases": {document: bomb, reason: "LimitExceeded", says: "app.yaml"},
		"path outside":    {properties: "file: {resource_path: ../x.yaml}", reason: "InvalidProperty", says: "../x.yaml"},
		"missing file":    {properties: "file: {resource_path: nope.yaml}", reason: "FileNotFound", says: "nope.yaml"},
		"wrong type":      {properties: "timeout: soon", reason: "InvalidProperty", says: "timeout"},
		"misspelt":        {properties: "take_ownrship: true", reason: "InvalidProperty", says: "take_ownership"},
		"bad policy":      {properties: "options: {propagation_policy: Later}", reason: "InvalidProperty", says: "Foreground"},
		"idle wait_for":   {properties: "wait_for: [{kind: Pod, condition: Ready}]", reason: "InvalidProperty", says: "wait_for[0]"},
		"number as text":  {document: configMap("b", "port: 8080"), reason: "InvalidDefinition", says: "port"},
		"misspelt field":  {document: strings.Replace(configMap("b", "k: v"), "\ndata", "\ndta", 1), reason: "Invalid", says: ".dta"},
		"number as label": {document: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b, labels: {v: 1.0}}", reason: "InvalidDefinition", says: "v"},
		"invalid value":   {document: strings.Replace(deployment("d", "x", ""), "Port: 80", "Port: 99999", 1), reason: "Invalid", says: "containerPort"},
		"twice":           {document: inNamespace("{{ ctx.node.properties.options.namespace }}", configMap("first", "")), reason: "InvalidDefinition", says: "already defined"},
		"unknown kind":    {document: "apiVersion: nope.example.com/v1\nkind: Nope\nmetadata: {name: n1}", reason: "UnknownKind", says: "Nope"},
		"removed kind":    {document: "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: p}", reason: "RemovedAPI", says: "PodSecurityPolicy"},
		"secret number":   {document: secret + "stringData: {pin: 48151623}", reason: "InvalidDefinition", says: "pin", hides: "48151623"},
		"secret alias":    {document: secret + "stringData: {pin: *hunter2}", reason: "InvalidDefinition", says: "app.yaml", hides: "hunter2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			node := w.node(configMap("first", ""), test.document).Set(test.properties).Wait(0)
			require.Contains(t, node.Refuses("create", test.reason), test.says)
			require.Nil(t, w.get("ConfigMap", "first"))
			require.Empty(t, node.State())
			if test.hides != "" {
				require.NotContains(t, node.Said(), test.hides)
			}
			node.Done("delete")
		})
	}
}

func TestAMistakeIsFoundBeforeItsNamespaceIsMade(t *testing.T) {
	w := newWorld(t)
	fresh := sandboxtest.UniqueName("fresh")
	w.node(namespace(fresh), inNamespace(fresh, strings.Replace(deployment("d", "x", ""), "Port: 80", "Port: 99999", 1))).Refuses("create", "Invalid")
	require.Nil(t, w.Get(t, "v1", "Namespace", "", fresh))
}

func TestALargeBatch(t *testing.T) {
	w := newWorld(t)
	const many = "{% for i in range(60) %}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c{{ i }} }\n{% endfor %}"
	w.Create(t, w.namespace, configMap("c7", "theirs: x"))
	w.node(many, strings.Replace(configMap("z", "k: v"), "\ndata", "\ndta", 1)).Refuses("create", "Invalid")
	w.node(many, configMap("Bad_Name", "")).Refuses("create", "Invalid")
	w.node(many, configMap("z", "'bad key': v")).Refuses("create", "Invalid")
	w.node(many, inNamespace("absent", configMap("z", ""))).Refuses("create", "NotFound")
	require.Nil(t, w.get("ConfigMap", "c0"))

	node := w.node(many)
	require.Equal(t, "create: 59, keep: 1", node.Done("create").Message)
	require.Equal(t, "delete: 59, keep: 1", node.Done("delete").Message)
	require.Equal(t, "x", w.at("ConfigMap", "c7", "data", "theirs"))
}

func TestIntentIsStoredBeforeTheFirstWrite(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", ""))
	node.Checkpoint = func(json.RawMessage) error { return errors.New("disk full") }
	node.Fails("create", protocol.CodeRetryable, "CheckpointFailed")
	require.Nil(t, w.get("ConfigMap", "a"))

	var intent json.RawMessage
	node.Checkpoint = func(state json.RawMessage) error { intent = state; return nil }
	node.Done("create")
	// As after a kill, and with the file changed since.
	node.Params.Instance.RuntimeProperties = intent
	node.Write(hosttest.ManifestFile, configMap("b", "")).Done("delete")
	require.Nil(t, w.get("ConfigMap", "a"))
}

func TestAForeignObjectMadeAfterThePlanIsNotClaimed(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", "k: ours"))
	node.Checkpoint = func(json.RawMessage) error {
		ref := kube.Ref{Resource: kube.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps"}, Namespace: w.namespace, Name: "a"}
		theirs := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a"}, "data": map[string]any{"k": "theirs"}}
		_, err := w.Client.Create(t.Context(), ref, theirs, kube.Write{Manager: "someone-else"})
		return err
	}
	require.Equal(t, map[string]string{"ConfigMap/a": "keep"}, hosttest.Actions(node.Done("create")))
	node.Done("delete")
	require.Equal(t, "theirs", w.at("ConfigMap", "a", "data", "k"))
}

func TestGeneratedNamesAreMadeOnce(t *testing.T) {
	w := newWorld(t)
	node := w.node(job("generateName: run-", "", ""), job("generateName: run-", "", ""))
	node.Done("create")
	node.Params.Instance.RuntimeProperties = nil
	node.Done("create")
	require.Len(t, strings.Fields(w.Kubectl(t, "-n", w.namespace, "get", "jobs", "-o", "name")), 2)
	require.Regexp(t, `^run-[a-z0-9]{5}$`, node.State("kubernetes", "app.yaml#0", "metadata", "name"))
	node.Done("delete")
	require.Empty(t, w.Kubectl(t, "-n", w.namespace, "get", "jobs", "-o", "name"))
}

func TestSIGTERMAnswersWithTheStateSoFar(t *testing.T) {
	w := newWorld(t)
	node := w.node(deployment("web", "web:1", "not-ready")).Set("validate_resource_status: true")
	node.NoCheckpoints = true
	ctx, terminate := context.WithCancel(t.Context())
	defer terminate()
	node.Progress = func(progress protocol.Progress) {
		if progress.Phase == "wait" {
			terminate()
		}
	}
	_, err := node.Call(ctx, "create")
	var failure *protocol.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, protocol.CodeRetryable, failure.Code)
	require.Equal(t, string(w.get("Deployment", "web").GetUID()), node.State("kubernetes", "app.yaml#0", "metadata", "uid"))
}

func TestAWebhookWithoutItsServiceIsRetried(t *testing.T) {
	w := newWorld(t)
	hook := w.node(fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: guard.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: %[1]s, name: missing}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]`, w.namespace),
		"apiVersion: v1\nkind: Secret\nmetadata: {name: before-the-hook}")
	hook.Done("create")
	sandboxtest.Await(t, "the cluster to catch up", func() bool {
		ref := kube.Ref{Resource: kube.Resource{Version: "v1", Kind: "Secret", Plural: "secrets"}, Namespace: w.namespace, Name: "probe"}
		_, err := w.Client.Create(t.Context(), ref, map[string]any{"apiVersion": "v1", "kind": "Secret"}, kube.Write{Manager: "probe", DryRun: true})
		return err != nil
	})

	node := w.inline("Secret", "definition: {metadata: {name: late}}").Wait(0)
	require.Contains(t, node.Fails("create", protocol.CodeRetryable, "WebhookUnavailable"), "failed calling webhook")
	node.Progress = func(progress protocol.Progress) {
		if strings.Contains(progress.Message, "webhook") {
			_, _ = hook.Call(t.Context(), "delete") // create cannot finish unless this does
		}
	}
	node.Wait(60).Done("create")
}
