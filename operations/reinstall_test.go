package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const smallClaim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"

func TestAFailedUpdateIsNotFollowedByAReinstall(t *testing.T) {
	w := newWorld(t)
	node := w.installed(smallClaim, configMap("a", "k: v"))
	node.Params.WorkflowID = "update"
	redefine(node, configMap("a", "k: v")).Refuses("update", "DataLoss")
	require.Contains(t, node.Refuses("delete", "ReinstallRefused"), "allow_data_loss")
	require.Nil(t, w.get("PersistentVolumeClaim", "data").GetDeletionTimestamp())

	redefine(node, smallClaim, configMap("a", "k: v")).Done("update")
	require.Nil(t, node.State("__cfy_kube", "unfinished"))

	node.Set("prune: 3").Refuses("update", "InvalidProperty")
	node.Refuses("delete", "ReinstallRefused")
	require.Equal(t, "delete: 2", node.Input("allow_data_loss: true").Done("delete").Message)
	require.Empty(t, node.State())
}

func TestUninstallFollowsAFailedUpdate(t *testing.T) {
	w := newWorld(t)
	node := w.installed(configMap("a", "k: v"))
	redefine(node, "{{").Refuses("update", "InvalidTemplate")
	node.Params.WorkflowID = "uninstall"
	require.Equal(t, "delete: 1", node.Done("delete").Message)
}

func TestWhatHealCannotMendMayBeReinstalledUnlessItHoldsData(t *testing.T) {
	w := newWorld(t)
	failing := job("name: j", "backoffLimit: 0", "fail")
	node := w.installed(failing).Set("validate_resource_status: true")
	node.Params.WorkflowID = "heal"
	node.Refuses("heal", "ResourceFailed")
	node.Done("delete")

	redefine(node, failing, smallClaim).Refuses("heal", "ResourceFailed")
	node.Refuses("delete", "ReinstallRefused")
}
