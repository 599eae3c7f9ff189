package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
)

func (w *world) master() *hosttest.Instance {
	master := w.inline("ConfigMap", "{}")
	master.Properties = master.Properties.Child("client_config")
	master.Params.Node.Type, master.Params.Node.TypeHierarchy = "cloudify.nodes.kubernetes.Master", nil
	return master
}

func TestKubeDeleteSparesANamesake(t *testing.T) {
	for _, next := range []string{"kube_delete", "delete"} {
		t.Run(next, func(t *testing.T) {
			w := newWorld(t)
			w.Create(t, w.namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [example.com/hold]}}")
			master := w.master().Wait(0).Input("{resource: cm, name: a, namespace: " + w.namespace + "}")
			master.Retries("kube_delete")
			w.edit("ConfigMap", "a", `{"metadata": {"finalizers": null}}`)
			namesake := w.Create(t, w.namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")[0]

			master.Params.RetryNumber = 1
			master.Done(next)
			require.Equal(t, namesake.GetUID(), w.get("ConfigMap", "a").GetUID())
			require.Nil(t, master.State("__cfy_kube"))
		})
	}
}

func TestKubeRunIntoAMissingNamespaceLeavesTheMasterRemovable(t *testing.T) {
	w := newWorld(t)
	master := w.master().Wait(0).Input("{name: web, image: nginx, namespace: " + w.namespace + "-absent}")
	_, err := master.Call(t.Context(), "kube_run")
	require.ErrorContains(t, err, w.namespace+"-absent")
	master.Done("delete")
	require.Nil(t, master.State("__cfy_kube"))
}
