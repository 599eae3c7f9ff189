package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// operatorBundle has two CRDs of a megabyte each, and a ConfigMap.
func operatorBundle(group string) string {
	var text strings.Builder
	for _, kind := range []string{"Gear", "Lever"} {
		fmt.Fprintf(&text, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]ss}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
`, strings.ToLower(kind), group, kind)
		for i := range 1000 {
			fmt.Fprintf(&text, "          field%d: {type: string, description: %s}\n", i, strings.Repeat("It says what it does. ", 46))
		}
	}
	return text.String() + configManifest("operator", "v")
}

func TestAnOperatorBundleDoesNotSwellTheState(t *testing.T) {
	const small = 40 << 10
	t.Parallel()
	t.Run("apply", func(t *testing.T) {
		a, group := newApplier(t), sandboxtest.UniqueName("g")+".example.com"
		bundle := operatorBundle(group)
		require.Greater(t, len(bundle), 2<<20)
		a.put("bundle.yaml", bundle)
		require.Less(t, len(a.apply(0, "-f", "bundle.yaml", "--dry-run")), small)
		a.apply(0, "-f", "bundle.yaml")
		require.Less(t, len(a.stored()), len(bundle)+small, "the manifests are stored once")

		a.cluster.Patch(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "gears."+group,
			`{"spec": {"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`)
		stdout, _ := a.run(3, "drift", "-d", "app")
		require.Contains(t, stdout, "gears."+group, "drift does not depend on the mirror")
		require.Contains(t, stdout, "900 more fields; --json shows all")
		require.Less(t, len(stdout), len(bundle)/4)

		a.run(0, "uninstall", "-d", "app")
		require.Nil(t, a.cluster.Get(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "gears."+group))
	})
	t.Run("chart", func(t *testing.T) {
		u, group := newUser(t), sandboxtest.UniqueName("g")+".example.com"
		sandboxtest.NeedRender(t)
		node := hosttest.New(t, u.cluster, u.namespace, "").
			Write("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}").Write("app/templates/all.yaml", operatorBundle(group)).
			Set("resource_config: {name: shop, chart: app, flags: [{name: namespace, value: " + u.namespace + "}]}")
		node.Params.Node.Type = "cloudify.nodes.helm.Release"
		node.Properties.Delete("options")
		node.Wait(300).Done("create")
		require.Contains(t, string(node.Params.Instance.RuntimeProperties), "gears."+group)
		require.Less(t, len(node.Params.Instance.RuntimeProperties)+len(node.Said()), small)
		node.Done("delete")
	})
}
