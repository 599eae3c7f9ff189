package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestIgnoredReplicasAreSetAtCreationAndThenLeft(t *testing.T) {
	w := newWorld(t)
	node := w.node(workload("replicas: 2", "")).Set("ignore_fields: [spec.replicas]")
	node.Done("create")
	w.updateAsPlanned(redefine(node, workload("replicas: 3", "args: [a]")))
	require.EqualValues(t, 2, w.at("Deployment", "web", "spec", "replicas"))
	w.Kubectl(t, "-n", w.namespace, "scale", "deployment/web", "--replicas=5")
	w.requireSettled(node)
	w.updateAsPlanned(redefine(node, workload("replicas: 2", "args: [b]")))
	require.EqualValues(t, 5, w.at("Deployment", "web", "spec", "replicas"))
	require.True(t, *node.Set("ignore_fields: [{kind: Deployment, name: other, path: spec.replicas}]").Done("check_drift").Result.Drift)
	node.Done("heal")
	require.EqualValues(t, 2, w.at("Deployment", "web", "spec", "replicas"))
}

func TestIgnoredPathsReachIntoListsAndDottedKeys(t *testing.T) {
	for _, item := range []string{"[name=web]", "[0]", "[*]"} {
		t.Run(item, func(t *testing.T) {
			w := newWorld(t)
			annotated := configMap("a, annotations: {a.b/c: ours}", "")
			node := w.installed(workload("", ""), annotated).
				Set(`ignore_fields: ['metadata.annotations["a.b/c"]', {kind: Deployment, path: 'spec.template.spec.containers` + item + `.image'}]`)
			w.editContainer(`"image":"web:9"`)
			w.edit("ConfigMap", "a", `{"metadata":{"annotations":{"a.b/c":"theirs"}}}`)
			w.requireSettled(node)
			w.updateAsPlanned(redefine(node, workload("", "args: [a]"), annotated+"\nimmutable: true"))
			require.Equal(t, "web:9", w.container("0", "image"))
			require.Equal(t, "theirs", w.at("ConfigMap", "a", "metadata", "annotations", "a.b/c"))
		})
	}
}

func TestFieldsThatAControllerFillsAreNotBlanked(t *testing.T) {
	w := newWorld(t)
	name := sandboxtest.UniqueName("filled")
	documents := func(label string) []string {
		metadata := "\nmetadata: {name: " + name + ", labels: {release: " + label + "}}\n"
		return []string{
			"apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole" + metadata + "rules: []",
			"apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration" + metadata +
				`webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:1", caBundle: ""}}]`,
		}
	}
	node := w.installed(documents("a")...).Set("ignore_fields: [rules, 'webhooks[*].clientConfig.caBundle']")
	w.Patch(t, "rbac.authorization.k8s.io/v1", "ClusterRole", "", name, `{"rules":[{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}]}`)
	w.Kubectl(t, "patch", "validatingwebhookconfiguration", name, "-p", `{"webhooks":[{"name":"a.example.com","clientConfig":{"caBundle":"Y2E="}}]}`)
	w.requireSettled(node)
	require.Len(t, writesOf(w.updateAsPlanned(redefine(node, documents("b")...))), 2)
	require.Len(t, w.Get(t, "rbac.authorization.k8s.io/v1", "ClusterRole", "", name).Object["rules"], 1)
	webhooks := w.Get(t, "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", name).Object["webhooks"]
	require.Equal(t, "Y2E=", hosttest.At(webhooks, "0", "clientConfig", "caBundle"))
	node.Done("delete")
}

func TestAMalformedIgnoredPathIsRefused(t *testing.T) {
	w := newWorld(t)
	require.Contains(t, w.node(configMap("a", "")).Set("ignore_fields: ['data[k']").Refuses("update", "InvalidProperty"), "ignore_fields")
}
