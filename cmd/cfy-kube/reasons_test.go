package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFailureNamesItsReason(t *testing.T) {
	u := newUser(t)
	const blueprint = `tosca_definitions_version: cloudify_dsl_1_5
imports: [cloudify/types/types.yaml, plugin:cloudify-kubernetes-plugin]
node_templates:
  settings:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties: {definition: {metadata: {name: settings}}}
`
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "first.yaml"), []byte(blueprint), 0o600))

	_, stderr := u.run(1, "install", "first.yaml")
	require.Contains(t, stderr, "set KUBECONFIG or --kubeconfig")
	require.Contains(t, stderr, "\nreason: InvalidCredentials\n")
}
