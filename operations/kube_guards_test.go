package operations_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// naming returns a Master whose inputs name one object.
func (w *world) naming(resource, name string, allowDataLoss bool) *hosttest.Instance {
	return w.master().Input(fmt.Sprintf("{resource: %s, name: %s, namespace: %s, allow_data_loss: %t}", resource, name, w.namespace, allowDataLoss))
}

func TestKubeDeleteSparesRecordsAndTheirNamespace(t *testing.T) {
	for want, secret := range map[string]string{
		"stored state": "{apiVersion: v1, kind: Secret, metadata: {name: record, labels: {state.cfy-kube.io/deployment: shop}}}",
		"Helm release": "{apiVersion: v1, kind: Secret, type: helm.sh/release.v1, metadata: {name: record, labels: {owner: helm}}}",
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			w.Create(t, w.namespace, secret)
			for _, method := range []string{"kube_stop", "kube_delete"} {
				require.Contains(t, w.naming("secret", "record", true).Refuses(method, "OwnershipConflict"), want)
				require.Contains(t, w.naming("ns", w.namespace, true).Refuses(method, "OwnershipConflict"), want)
			}
			require.NotNil(t, w.get("Secret", "record"))
			require.Nil(t, w.Get(t, "v1", "Namespace", "", w.namespace).GetDeletionTimestamp())

			w.Kubectl(t, "delete", "secret", "record", "-n", w.namespace)
			w.naming("ns", w.namespace, false).Refuses("kube_delete", "DataLoss")
			w.naming("ns", w.namespace, true).Wait(0).Retries("kube_delete")
		})
	}
}

func TestKubeStopRefusesAControlledWorkload(t *testing.T) {
	w := newWorld(t)
	owner := w.Create(t, w.namespace, configMap("operator", ""))[0]
	w.Create(t, w.namespace, deployment("web", "nginx", ""))
	w.edit("Deployment", "web", fmt.Sprintf(
		`{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "operator", "uid": %q, "controller": true}]}}`, owner.GetUID()))
	require.Contains(t, w.naming("deploy", "web", true).Refuses("kube_stop", "OwnershipConflict"), "controlled by ConfigMap operator")
	require.EqualValues(t, 1, w.at("Deployment", "web", "spec", "replicas"))
	w.naming("deploy", "web", false).Done("kube_delete")
	require.Nil(t, w.get("Deployment", "web"))
}

func TestKubeStopAndDeleteNeedConsentForAStatefulSetsClaims(t *testing.T) {
	for _, test := range []struct {
		method, policy string
		needsConsent   bool
	}{
		{"kube_stop", "whenScaled", true}, {"kube_stop", "whenDeleted", true},
		{"kube_delete", "whenScaled", false}, {"kube_delete", "whenDeleted", true},
	} {
		t.Run(test.method+" "+test.policy, func(t *testing.T) {
			w := newWorld(t)
			w.Create(t, w.namespace, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {
  serviceName: db, selector: {matchLabels: {app: db}}, persistentVolumeClaimRetentionPolicy: {`+test.policy+`: Delete},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}}}`)
			if test.needsConsent {
				require.Contains(t, w.naming("sts", "db", false).Refuses(test.method, "DataLoss"), "allow_data_loss")
				require.EqualValues(t, 1, w.at("StatefulSet", "db", "spec", "replicas"))
			}
			w.naming("sts", "db", test.needsConsent).Done(test.method)
			require.Nil(t, w.get("StatefulSet", "db"))
		})
	}
}

func TestKubeDeleteNeedsConsentForAVolume(t *testing.T) {
	w := newWorld(t)
	name := sandboxtest.UniqueName("volume")
	w.Create(t, "", "{apiVersion: v1, kind: PersistentVolume, metadata: {name: "+name+"}, spec: {storageClassName: "+name+
		", capacity: {storage: 1Mi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}}")
	w.naming("pv", name, false).Refuses("kube_delete", "DataLoss")
	require.Nil(t, w.Get(t, "v1", "PersistentVolume", "", name).GetDeletionTimestamp())
	w.naming("pv", name, true).Done("kube_delete")
	require.Nil(t, w.Get(t, "v1", "PersistentVolume", "", name))
}

func TestKubeDeleteOfCustomKindsAndTheirCRD(t *testing.T) {
	w := newWorld(t)
	kind := newWidgets(w)
	w.Create(t, "", kind.crd())
	w.Kubectl(t, "wait", "--for=condition=Established", "crd/"+kind.crdName())
	node := w.node(kind.object("name: held", ""))
	node.Done("create")
	w.Create(t, w.namespace, joined(kind.object("name: a", ""), kind.object("name: b", "")))
	exists := func(name string) bool { return w.Get(t, kind.group+"/v1", "Widget", w.namespace, name) != nil }

	require.Contains(t, w.naming("widgets", "a", false).Refuses("kube_delete", "UnknownKind"), "with its group")
	w.naming(kind.crdName(), "held", false).Refuses("kube_delete", "OwnershipConflict")
	w.naming("crd", kind.crdName(), false).Refuses("kube_delete", "DataLoss")
	require.Contains(t, w.naming("crd", kind.crdName(), true).Refuses("kube_delete", "OwnershipConflict"), "a node holds")
	w.naming(kind.crdName(), "a", false).Done("kube_delete")
	require.Equal(t, []bool{false, true, true}, []bool{exists("a"), exists("b"), exists("held")})
	w.naming("Widget."+kind.group, "b", false).Done("kube_stop")
	require.False(t, exists("b"))

	node.Done("delete")
	w.naming("crd", kind.crdName(), true).Done("kube_delete")
	require.Nil(t, kind.liveCRD(w))
}
