package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestRenamingAReleaseNodeKeepsItsRelease(t *testing.T) {
	u := newUser(t)
	sandboxtest.NeedRender(t)
	u.cluster.Helm(t, "create", filepath.Join(u.dir, "app"))
	run := func(node, command string, args ...string) {
		blueprint := fmt.Sprintf(`tosca_definitions_version: cloudify_dsl_1_5
imports: [cloudify/types/types.yaml, "plugin:cloudify-helm-plugin"]
node_templates:
  %s:
    type: cloudify.nodes.helm.Release
    properties:
      resource_config: {name: shop, chart: app, flags: [{name: namespace, value: %s}]}
`, node, u.namespace)
		require.NoError(t, os.WriteFile(filepath.Join(u.dir, "release.yaml"), []byte(blueprint), 0o600))
		u.run(0, append([]string{command, "-d", "shop", "--kubeconfig", u.cluster.Kubeconfig}, args...)...)
	}
	run("old", "install", "release.yaml")
	before := u.cluster.Get(t, "v1", "Service", u.namespace, "shop-app").GetUID()
	run("new", "update")
	require.Equal(t, before, u.cluster.Get(t, "v1", "Service", u.namespace, "shop-app").GetUID())
	run("new", "drift")
	run("new", "uninstall")
	require.Empty(t, u.cluster.Helm(t, "list", "--short", "--namespace", u.namespace))
}
