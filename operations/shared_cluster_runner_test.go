package operations_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

const sharedBlueprint = `tosca_definitions_version: cloudify_dsl_1_5
imports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin']
node_templates:
  cluster:
    type: cloudify.nodes.kubernetes.resources.SharedCluster
    properties:
      resource_config: {deployment: {id: eks}}
      client_config: {configuration: {manager_file_path: %q}}
      options: &options {namespace: %s}
  settings:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties: {definition: {metadata: {name: settings}}, options: *options}
    relationships: [{type: cloudify.relationships.kubernetes.connected_to_shared_cluster, target: cluster}]
`

func TestSharedClusterInTheRunner(t *testing.T) {
	w := newWorld(t)
	home := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "blueprint.yaml"), fmt.Appendf(nil, sharedBlueprint, w.Kubeconfig, w.namespace), 0o600))
	run := func(args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), sandboxtest.Executable(t), append(args, "-d", w.namespace, "--timeout", "1m")...)
		command.Dir, command.Env = home, []string{"HOME=" + home, "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}
		output, err := command.CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}
	require.Contains(t, run("plan", "blueprint.yaml", "--json"), "known_after")
	require.Contains(t, run("install", "blueprint.yaml"), "refresh_config need a Cloudify manager")
	require.NotNil(t, w.get("ConfigMap", "settings"))
	run("drift")
	run("status")

	w.Kubectl(t, "delete", "secrets,configmap", "-n", w.namespace, "--all")
	run("heal")
	require.NotNil(t, w.get("ConfigMap", "settings"))
	run("update")

	run("uninstall")
	require.Nil(t, w.get("ConfigMap", "settings"))
	require.Equal(t, "serviceaccount/default", w.Kubectl(t, "get", "serviceaccounts,secrets", "-n", w.namespace, "-o", "jsonpath=serviceaccount/{.items[*].metadata.name}"))
}
