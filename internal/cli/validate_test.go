package cli

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const blueprintWithoutItsFile = `tosca_definitions_version: cloudify_dsl_1_5
imports: [plugin.yaml]
node_templates:
  web:
    type: cloudify.kubernetes.resources.FileDefinedResource
    properties:
      file: {resource_path: absent.yaml}
`

func TestValidatePrintsEveryProblem(t *testing.T) {
	t.Parallel()
	path := write(t, blueprintWithoutItsFile+"      client_config: {configuration: {api_optoins: {api_key: hunter2}}}\n")
	status, stdout, stderr := run(t, "validate", path)
	require.Equal(t, ExitFailure, status)
	require.Equal(t, path+" has 1 error, with 1 warning.\n", stdout)
	require.Contains(t, stderr, "did you mean \"api_options\"?\n     8 | client_config: {configuration: {api_optoins: {api_key: ***}}}\n")
	require.Contains(t, stderr, "warning: "+path+":7: ")

	status, stdout, _ = run(t, "validate", path, "--json")
	require.Equal(t, ExitFailure, status)
	var said verdict
	require.NoError(t, json.Unmarshal([]byte(stdout), &said))
	require.False(t, said.Valid)
	require.Equal(t, 8, said.Errors[0].Line)
	require.True(t, said.Warnings[0].Unsupported)
}

func TestAMissingFileIsAWarningThatInstallRefuses(t *testing.T) {
	t.Parallel()
	path, state := write(t, blueprintWithoutItsFile), t.TempDir()
	status, stdout, _ := run(t, "validate", path)
	require.Equal(t, ExitSuccess, status)
	require.Contains(t, stdout, "is valid, with 1 warning; install would refuse it")

	status, _, stderr := run(t, "install", path, "--state-dir", state)
	require.Equal(t, ExitFailure, status)
	require.Contains(t, stderr, `node "web": absent.yaml is not in the blueprint's folder`)
	stored, err := filepath.Glob(filepath.Join(state, "*", "*", "*.json"))
	require.NoError(t, err)
	require.Empty(t, stored)
}

func TestEveryExampleValidates(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("../../examples/*/blueprint.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		status, _, stderr := run(t, "validate", path)
		require.Equal(t, ExitSuccess, status, stderr)
	}
}

func TestATaskThatCannotRunIsNotInstallable(t *testing.T) {
	t.Parallel()
	status, stdout, stderr := run(t, "validate", write(t, `tosca_definitions_version: cloudify_dsl_1_5
imports: [plugin.yaml]
node_templates:
  web:
    type: cloudify.nodes.Root
    interfaces: {cloudify.interfaces.lifecycle: {create: kubernetes.cloudify_kubernetes.tasks.resource_craete}}
`))
	require.Equal(t, ExitSuccess, status)
	require.Contains(t, stdout, "install would refuse it")
	require.Contains(t, stderr, "resource_craete, which cfy-kube cannot run")
}
