package runner

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
)

const helmBlueprint = `tosca_definitions_version: cloudify_dsl_1_3
imports: ['plugin:cloudify-helm-plugin']
node_templates:
  helm: {type: cloudify.nodes.helm.Binary}
  repo:
    type: cloudify.nodes.helm.Repo
    properties: {resource_config: {name: ours, repo_url: 'http://127.0.0.1:1', flags: [{name: username, value: me}]}}
    interfaces: {cloudify.interfaces.lifecycle: {start: {inputs: {flags: [{name: password, value: {get_secret: login}}]}}}}
    relationships: [{type: cloudify.helm.relationships.run_on_host, target: helm}]
  registry:
    type: cloudify.nodes.helm.Registry
    properties: {resource_config: {host: '127.0.0.1:1', flags: [{name: password, value: written-down}]}}
  release:
    type: cloudify.nodes.helm.Release
    properties: {resource_config: {name: web, chart: ours/web, set_values: [{name: a, value: {get_secret: value}}]}}
    interfaces: {cloudify.interfaces.lifecycle: {start: {inputs: {flags: [{name: namespace, value: shop}]}}}}
    relationships: [{type: cloudify.relationships.connected_to, target: registry}]
`

func installHelm(t *testing.T) (*scripted, Request) {
	t.Helper()
	s, request := newScripted(t), shop
	request.Secrets = map[string]string{"login": "open-sesame", "value": "hush-hush"}
	path := filepath.Join(s.dir, "blueprint.yaml")
	require.NoError(t, os.WriteFile(path, []byte(helmBlueprint), 0o600))
	source, err := blueprint.Load(t.Context(), path)
	require.NoError(t, err)
	require.Empty(t, source.Warnings)
	_, err = s.Install(t.Context(), request, InstallOptions{Blueprint: source})
	require.NoError(t, err)
	return s, request
}

func (s *scripted) callOf(nodeID string) call {
	s.t.Helper()
	for _, request := range s.calls {
		if request.Params.Node.ID == nodeID {
			return request
		}
	}
	require.Fail(s.t, "no call", nodeID)
	return call{}
}

func resourceConfig(t *testing.T, properties json.RawMessage) string {
	t.Helper()
	var members map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(properties, &members))
	return string(members[helmConfig])
}

func TestAReleaseGetsEveryChartSourceUntilItsUninstall(t *testing.T) {
	t.Parallel()
	s, _ := installHelm(t)
	links := s.callOf("release").Params.Relationships
	require.Len(t, links, 2)
	require.Equal(t, []string{"cloudify.relationships.connected_to", dependsOn}, []string{links[0].Type, links[1].Type})
	require.Contains(t, resourceConfig(t, links[0].Target.Node.Properties), "written-down")
	require.JSONEq(t, `{"name": "ours", "repo_url": "http://127.0.0.1:1", "flags": [{"name": "username", "value": "me"}, {"name": "password", "value": "open-sesame"}]}`,
		resourceConfig(t, links[1].Target.Node.Properties))
	require.ElementsMatch(t, []string{"helm create 0", "repo create 0", "registry create 0", "release create 0"}, s.seen())

	_, err := s.Uninstall(t.Context(), shop, false)
	require.NoError(t, err)
	require.JSONEq(t, `{"name": "web", "chart": "ours/web", "flags": []}`, resourceConfig(t, s.callOf("release").Params.Node.Properties))
	require.ElementsMatch(t, []string{"helm delete 0", "repo delete 0", "registry delete 0", "release delete 0"}, s.seen())
}

func TestHelmWorkflowsAreUpdatesWithInputs(t *testing.T) {
	t.Parallel()
	s, request := installHelm(t)
	s.seen()
	_, err := s.UpgradeRelease(t.Context(), request, "", map[string]any{"chart": "ours/other", "flags": []any{"given"}})
	require.NoError(t, err)
	params := s.callOf("release").Params
	require.Equal(t, WorkflowUpgradeRelease, params.WorkflowID)
	require.JSONEq(t, `{"chart": "ours/other", "flags": [{"name": "namespace", "value": "shop"}, "given"], "set_values": [], "values_file": ""}`, string(params.Inputs))
	require.Len(t, params.Relationships, 2)
	_, err = s.UpdateRepositories(t.Context(), request, "repo", nil)
	require.NoError(t, err)
	require.Equal(t, []string{"release update 0", "repo update 0"}, s.seen())

	_, err = s.UpgradeRelease(t.Context(), request, "repo", nil)
	require.ErrorContains(t, err, "upgrade_release takes a cloudify.nodes.helm.Release")
	_, err = s.UpgradeRelease(t.Context(), request, "", map[string]any{"flags": "wait"})
	require.ErrorContains(t, err, "flags must be a list")
	_, err = s.UpgradeRelease(t.Context(), shop, "", nil)
	require.ErrorContains(t, err, "login")
	require.Empty(t, s.seen())
}

func TestAPasswordAmongHelmFlagsIsConcealed(t *testing.T) {
	t.Parallel()
	s, request := installHelm(t)
	d, err := s.open(t.Context(), request)
	require.NoError(t, err)
	var c concealer
	c.learn(d)
	require.NotContains(t, c.Text("ours written-down"), "written-down")
	require.Contains(t, c.Text("ours written-down"), "ours")
}
