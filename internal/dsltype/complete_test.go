package dsltype

import (
	"testing"

	"github.com/stretchr/testify/require"

	cfykube "github.com/cfy-kube/cfy-kube"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const resources = "cloudify.kubernetes.resources."

func complete(t *testing.T, typeName, properties string, derived ...string) (*ordered.Map, error) {
	t.Helper()
	set, err := Plugin()
	require.NoError(t, err)
	given, err := ordered.DecodeMap([]byte(properties))
	require.NoError(t, err)
	before := encode(t, given)
	completed, err := set.Complete(append(set.Hierarchy(resources+typeName), derived...), given)
	require.Equal(t, before, encode(t, given), "the caller's map is left alone")
	return completed, err
}

func encode(t *testing.T, value any) string {
	t.Helper()
	data, err := ordered.Encode(value)
	require.NoError(t, err)
	return string(data)
}

func TestHierarchy(t *testing.T) {
	t.Parallel()
	set, err := Plugin()
	require.NoError(t, err)
	want := []string{"cloudify.nodes.Root"}
	for _, name := range []string{"ResourceBase", "ResourceWithValidateStatus", "BlueprintDefinedResource", "Role", "ClusterRole"} {
		want = append(want, "cloudify.nodes.kubernetes.resources."+name, resources+name)
	}
	require.Equal(t, want, set.Hierarchy(resources+"ClusterRole"))
	require.Contains(t, set.Hierarchy("cloudify.kubernetes.relationships.managed_by_master"), "cloudify.relationships.depends_on")
	require.Nil(t, set.Hierarchy("my.Type"))
}

func TestCompleteFillsDefaults(t *testing.T) {
	t.Parallel()
	completed, err := complete(t, "Job", `{"options": {"namespace": null}, "timeout": null,
		"client_config": {"configuration": {"api_options": {}}, "authentication": {}}}`)
	require.NoError(t, err)
	require.JSONEq(t, `{"options": {"namespace": "default"}, "use_external_resource": false, "create_if_missing": false,
		"use_if_exists": true, "take_ownership": false, "allow_node_redefinition": true, "wait_for": [],
		"prune": true, "allow_empty": false, "allow_data_loss": false, "replace_on_immutable": false, "ignore_fields": [], "store_secret_data": true,
		"wait_for_ingress_address": false, "concurrency": 16, "validate_resource_status": true, "definition": {}}`, encode(t, completed))

	completed.Child("definition").Set("kind", "Job")
	again, err := complete(t, "Job", `{}`)
	require.NoError(t, err)
	require.Zero(t, again.Child("definition").Len(), "defaults are copied")
}

func TestCompleteAccepts(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ typeName, key, given, want string }{
		{"Pod", "definition", `"kind: Pod"`, `"kind: Pod"`},
		{"Pod", "definition", `{"get_secret": "x"}`, `{"get_secret": "x"}`},
		{"Pod", "validate_resource_status", `"False"`, `false`},
		{"Pod", "timeout", `"1.5"`, `1.5`},
		{"Pod", "options", `{"namespace": 2024, "grace_period_seconds": "5"}`, `{"namespace": "2024", "grace_period_seconds": 5}`},
		{"Pod", "client_config", `{"configuration": {"kind": "Config", "users": []}}`, `{"configuration": {"kind": "Config", "users": []}}`},
		{"CustomBlueprintDefinedResource", "api_mapping", `{"read": {"api": "A"}, "update": {}}`, `{"read": {"api": "A"}}`},
		{"MultipleFileDefinedResources", "files", `["a", {"resource_path": "b", "template_engine": "none"}]`,
			`[{"resource_path": "a", "template_engine": "jinja", "strict_variables": false, "overrides": []},
			  {"resource_path": "b", "template_engine": "none", "strict_variables": false, "overrides": []}]`},
	} {
		completed, err := complete(t, c.typeName, `{"`+c.key+`": `+c.given+`}`)
		require.NoError(t, err, c.given)
		require.JSONEq(t, c.want, encode(t, completed.Get(c.key)))
	}
}

func TestCompleteRefuses(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		`{"validate_resource_status": "hunter2"}`:          `"validate_resource_status" must be a boolean`,
		`{"options": {"grace_period_seconds": "hunter2"}}`: `"options.grace_period_seconds" must be an integer`,
		`{"options": {"namespace": ["hunter2"]}}`:          `"options.namespace" must be a string`,
		`{"client_config": "hunter2"}`:                     `"client_config" must be a map`,
		`{"timeout": {"get_secret": "hunter2"}}`:           `"timeout" must be a number`,
		`{"files": "hunter2"}`:                             `"files" must be a list`,
		`{"files": [null]}`:                                `"files[0]" must be a map`,
		`{"files": [{"resource_pth": "hunter2"}]}`:         `did you mean "resource_path"?`,
		`{"timeuot": "hunter2"}`:                           `did you mean "timeout"?`,
	} {
		_, err := complete(t, "MultipleFileDefinedResources", given)
		require.ErrorContains(t, err, want)
		require.True(t, fault.Is(err, fault.InvalidProperty))
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestCompleteLeavesADerivedTypeItsOwnProperties(t *testing.T) {
	t.Parallel()
	completed, err := complete(t, "Pod", `{"team": "a", "options": {"zone": "b"}}`, "my.Pod")
	require.NoError(t, err)
	require.Equal(t, "a", completed.Text("team"))
	require.JSONEq(t, `{"namespace": "default", "zone": "b"}`, encode(t, completed.Get("options")))

	_, err = complete(t, "Pod", `{"take_ownership": 3}`, "my.Pod")
	require.ErrorContains(t, err, "must be a boolean")
}

func BenchmarkPlugin(b *testing.B) {
	for b.Loop() {
		_, err := readPlugin("plugin.yaml", cfykube.PluginYAML(""))
		require.NoError(b, err)
	}
}

func TestEveryNodeTakesThePropertiesOfCloudifysRoot(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Pod", "SharedCluster"} {
		completed, err := complete(t, name, `{"resource_id": "web", "use_external_resource": false}`)
		require.NoError(t, err)
		require.Equal(t, "web", completed.Text("resource_id"))
	}
}
