package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const claim = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"

func (u *user) node(id, kind, name, body string) string {
	return fmt.Sprintf("  %s:\n    type: cloudify.nodes.kubernetes.resources.%s\n    properties:\n      definition: {metadata: {name: %s, namespace: %s}, %s}\n",
		id, kind, name, u.namespace, body)
}

// with writes the blueprint, and runs a command on it.
func (u *user) with(status int, command string, nodes ...string) string {
	u.t.Helper()
	const head = "tosca_definitions_version: cloudify_dsl_1_4\nimports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin']\nnode_templates:\n"
	require.NoError(u.t, os.WriteFile(filepath.Join(u.dir, "app.yaml"), []byte(head+strings.Join(nodes, "")), 0o600))
	stdout, stderr := u.run(status, append(strings.Fields(command), "app.yaml", "-d", "app", "--kubeconfig", u.cluster.Kubeconfig)...)
	return stdout + stderr
}

func TestUpdateAddsRemovesAndMoves(t *testing.T) {
	u := newUser(t)
	first := []string{u.node("a", "ConfigMap", "a", "data: {k: one, x: z}"), u.node("b", "ConfigMap", "b", "data: {}"), u.node("disk", "PersistentVolumeClaim", "disk", claim)}
	require.Contains(t, u.with(0, "plan", first...), "3 to add")
	require.NoDirExists(t, filepath.Join(u.dir, ".cfy-kube"))
	u.with(0, "install", first...)
	a, disk := u.cluster.Get(t, "v1", "ConfigMap", u.namespace, "a"), u.cluster.Get(t, "v1", "PersistentVolumeClaim", u.namespace, "disk")

	second := []string{u.node("a2", "ConfigMap", "a", "data: {k: two}"), u.node("c", "ConfigMap", "c", "data: {}"), u.node("disk2", "PersistentVolumeClaim", "disk", claim)}
	require.Contains(t, u.with(0, "plan", second...), "1 to add, 1 to change, 0 to replace, 2 to move, 1 to delete.")
	u.with(0, "update", second...)
	moved := u.cluster.Get(t, "v1", "ConfigMap", u.namespace, "a")
	require.Equal(t, a.GetUID(), moved.GetUID())
	require.Equal(t, map[string]any{"k": "two"}, moved.Object["data"])
	require.Equal(t, disk.GetUID(), u.cluster.Get(t, "v1", "PersistentVolumeClaim", u.namespace, "disk").GetUID())
	require.False(t, u.has("ConfigMap", "b"))
	require.Equal(t, map[string]string{"a2": "started", "c": "started", "disk2": "started"}, u.states("app"))
	require.Equal(t, "No changes.\n", u.with(0, "plan", second...))

	u.with(1, "plan", second[0])
	require.Contains(t, u.with(1, "update", second[0]), "nothing was changed")
	require.True(t, u.has("ConfigMap", "c"))
	u.with(0, "update --allow-data-loss", second[0])
	require.False(t, u.has("PersistentVolumeClaim", "disk"))
}

func TestAFailedUpdatePrunesNothing(t *testing.T) {
	for _, ending := range []string{"uninstall", "update"} {
		t.Run(ending, func(t *testing.T) {
			u := newUser(t)
			u.with(0, "install", u.node("old", "ConfigMap", "old", "data: {}"))
			late := func(key string) []string {
				return []string{
					u.node("a", "ConfigMap", "a", "data: {}"),
					u.node("late", "ConfigMap", "late", "data: {"+key+": {get_attribute: [a, kubernetes, metadata, uid]}}") +
						"    relationships: [{type: cloudify.relationships.depends_on, target: a}]\n",
				}
			}
			require.Contains(t, u.with(0, "plan", late("'bad key'")...), "known after installing a")
			u.with(1, "update", late("'bad key'")...)
			require.True(t, u.has("ConfigMap", "a"))
			require.True(t, u.has("ConfigMap", "old"))
			if ending == "update" {
				u.with(0, "update", late("key")...)
				require.True(t, u.has("ConfigMap", "late"))
				require.False(t, u.has("ConfigMap", "old"))
			}
			u.run(0, "uninstall", "-d", "app")
			for _, name := range []string{"old", "a", "late"} {
				require.False(t, u.has("ConfigMap", name), name)
			}
		})
	}
}

func TestDriftStatusAndHeal(t *testing.T) {
	u := newUser(t)
	u.with(0, "install", u.node("a", "ConfigMap", "a", "data: {k: one}"), u.node("b", "ConfigMap", "b", "data: {}"))
	u.cluster.Patch(t, "v1", "ConfigMap", u.namespace, "a", `{"data":{"k":"edited"}}`)
	u.cluster.Delete(t, "v1", "ConfigMap", u.namespace, "b")
	stdout, _ := u.run(3, "drift", "-d", "app")
	require.Contains(t, stdout, `~ data.k: "edited" -> "one"`)
	stdout, _ = u.run(3, "status", "-d", "app")
	require.Regexp(t, `/b +no`, stdout)
	u.run(0, "heal", "-d", "app")
	u.run(0, "execute", "check_drift", "-d", "app")
	u.run(0, "execute", "check_status", "-d", "app")
}
