package operations_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnImmutableChangeIsReplacedOnlyOnRequest(t *testing.T) {
	const binding = "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: b}\nroleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: first}"
	set := strings.Replace(workload("replicas: 0\n  volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]", ""), "Deployment", "StatefulSet", 1)
	for _, row := range []struct{ object, document, from, to string }{
		{"Job/j", job("name: j", "", ""), "worker:1", "worker:2"},
		{"Deployment/web", workload("", ""), "app: web", "app: other"},
		{"Secret/s", secretWith("type: Opaque"), "Opaque", "example.com/other"},
		{"RoleBinding/b", binding, "first", "second"},
		{"Service/web", serviceWith("ports: [{port: 80}]"), "ports:", "clusterIP: None, ports:"},
		{"ConfigMap/a", configMap("a", "k: v") + "\nimmutable: true", "k: v", "k: w"},
		{"StatefulSet/web", set, "1Gi", "2Gi"},
	} {
		t.Run(row.object, func(t *testing.T) {
			w := newWorld(t)
			uid := func() string {
				return w.Kubectl(t, "-n", w.namespace, "get", row.object, "-o=jsonpath={.metadata.uid}")
			}
			node := redefine(w.installed(row.document), strings.ReplaceAll(row.document, row.from, row.to))
			before := uid()
			node.Refuses("plan", "Invalid")
			require.Contains(t, node.Refuses("update", "Invalid"), "replace_on_immutable")
			require.NotContains(t, node.Said(), "env-value-marker")
			require.True(t, *node.Done("check_drift").Result.Drift)
			require.Equal(t, before, uid())
			require.Equal(t, map[string]string{row.object: "replace"}, writesOf(w.updateAsPlanned(node.Set("replace_on_immutable: true"))))
			require.NotEqual(t, before, uid())
		})
	}
}

func TestAnInvalidObjectReplacesNothing(t *testing.T) {
	for name, document := range map[string]string{
		"invalid":                  workload("replicas: -1", ""),
		"invalid and immutable":    strings.ReplaceAll(workload("replicas: -1", ""), "app: web", "app: other"),
		"a selector that misses":   strings.Replace(workload("", ""), "app: web", "app: other", 1),
		"the word is in the value": workload("", `imagePullPolicy: "field is immutable"`),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			node := w.installed(workload("", "")).Set("replace_on_immutable: true")
			uid := w.get("Deployment", "web").GetUID()
			redefine(node, document).Refuses("update", "Invalid")
			require.EqualValues(t, uid, w.at("Deployment", "web", "metadata", "uid"))
		})
	}
}

func TestReplacingAClaimNeedsConsent(t *testing.T) {
	w := newWorld(t)
	node := w.installed(claimWith("accessModes: [ReadWriteOnce]")).Set("replace_on_immutable: true")
	uid := w.get("PersistentVolumeClaim", "data").GetUID()
	redefine(node, claimWith("accessModes: [ReadWriteMany]"))
	for _, method := range []string{"plan", "update", "heal"} {
		node.Refuses(method, "DataLoss")
	}
	require.Equal(t, uid, w.get("PersistentVolumeClaim", "data").GetUID())
	node.Set("allow_data_loss: true").Done("update")
	require.NotEqual(t, uid, w.get("PersistentVolumeClaim", "data").GetUID())
}

func TestASharedObjectIsNotReplaced(t *testing.T) {
	w := newWorld(t)
	node := w.installed(secretWith("type: Opaque")).Set("replace_on_immutable: true")
	w.installed(secretWith("type: Opaque"))
	before := w.get("Secret", "s")
	permanentFailure(t, redefine(node, secretWith("type: example.com/other")), "update")
	require.Equal(t, before, w.get("Secret", "s"))
}

func TestAStatefulSetThatTakesItsClaimsWithItNeedsConsent(t *testing.T) {
	set := strings.Replace(workload(`replicas: 0
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`, ""), "Deployment", "StatefulSet", 1)
	for name, document := range map[string]string{"replaced": strings.Replace(set, "1Gi", "2Gi", 1), "pruned": configMap("a", "")} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			redefine(w.installed(set), document).Set("replace_on_immutable: true").Refuses("update", "DataLoss")
		})
	}
}
