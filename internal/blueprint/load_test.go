package blueprint

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const (
	version  = "tosca_definitions_version: cloudify_dsl_1_5\n"
	header   = version + "imports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin']\n"
	rootNode = "node_templates: {a: {type: cloudify.nodes.Root}}\n"
	podNode  = "node_templates:\n  a:\n    type: cloudify.kubernetes.resources.Pod\n"
	fileNode = "node_templates: {a: {type: cloudify.kubernetes.resources.FileDefinedResource}}\n"
)

// load writes a blueprint, and more files as pairs of name and text.
func load(t *testing.T, text string, more ...string) (*Blueprint, error) {
	t.Helper()
	return Load(t.Context(), writeBlueprint(t, text, more...))
}

// forms returns testdata/forms.yaml as a runner has it: stored and read back.
func forms(t *testing.T) *Blueprint {
	t.Helper()
	loaded, err := Load(t.Context(), "testdata/forms.yaml")
	require.NoError(t, err)
	stored, err := json.Marshal(loaded)
	require.NoError(t, err)
	restored := &Blueprint{}
	require.NoError(t, json.Unmarshal(stored, restored))
	restored.Warnings = loaded.Warnings
	return restored
}

func parse(t *testing.T, text string) any {
	t.Helper()
	value, err := yamltext.Parse("test", []byte(text), yamltext.Cloudify)
	require.NoError(t, err)
	return value
}

func requireValue(t *testing.T, want string, got any) {
	t.Helper()
	require.Equal(t, ordered.Plain(parse(t, want)), ordered.Plain(got))
}

func TestLoadMergesTypes(t *testing.T) {
	t.Parallel()
	b := forms(t)
	require.Equal(t, "master", b.Nodes[0].ID, "a target comes before its source")
	require.Contains(t, b.Node("web").Relationships[0].TypeHierarchy, "cloudify.relationships.connected_to")

	settings := b.Node("settings")
	require.Equal(t, 2, settings.Instances)
	requireValue(t, "{namespace: shop, grace_period_seconds: 5}", settings.Properties.Get("options"))
	requireValue(t, "{apiVersion: v1, kind: ConfigMap, metadata: {}, spec: {}, data: {}, binaryData: {a: YQ==}, immutable: true}",
		settings.Properties.Get("definition"))

	const lifecycle = "cloudify.interfaces.lifecycle."
	create := settings.Operations[lifecycle+"create"]
	require.Equal(t, "cloudify_kubernetes.tasks.resource_create", create.Task)
	require.Equal(t, []any{3, 0.5}, []any{*create.MaxRetries, *create.RetryInterval})
	requireValue(t, "{a: 1, b: 3}", create.Inputs)
	require.NotContains(t, settings.Operations, lifecycle+"poststart")
	require.Equal(t, "cloudify_kubernetes.tasks.resource_delete", settings.Operations[lifecycle+"start"].Task)
}

func TestAnImportReplacesARedeclaredType(t *testing.T) {
	t.Parallel()
	b := forms(t)
	require.NotContains(t, b.Node("claim").TypeHierarchy, "cloudify.kubernetes.resources.CustomBlueprintDefinedResource")
	require.Len(t, b.Warnings, 1)
	require.Contains(t, b.Warnings[0].String(), "forms.yaml:24: this declaration of cloudify.kubernetes.resources.PersistentVolumeClaim has no effect")
}

func TestFileNodesWaitFromDSL14(t *testing.T) {
	t.Parallel()
	for dsl, want := range map[string]bool{"1_3": false, "1_4": true, "1_5": true} {
		b, err := load(t, strings.Replace(header, "1_5", dsl, 1)+fileNode)
		require.NoError(t, err)
		require.Equal(t, want, b.Node("a").Properties.Get("validate_resource_status"), dsl)
	}
}

func TestImportsOfThePlugin(t *testing.T) {
	t.Parallel()
	for _, reference := range []string{
		"plugin:cloudify-kubernetes-plugin?version= >=2.13.15",
		"plugin.yaml",
		"copy/plugin.yaml",
		"https://cloudify.co/spec/kubernetes-plugin/2.7.0/plugin_1_4.yaml",
		"https://raw.githubusercontent.com/cloudify-cosmo/cloudify-kubernetes-plugin/master/v2_plugin.yaml",
		"types/a.yaml",
	} {
		b, err := load(t, version+"imports: ['https://cloudify.co/spec/cloudify/6.4.0/types.yaml', '"+reference+"']\n"+fileNode,
			"copy/plugin.yaml", "plugins: {kubernetes: {package_name: cloudify-kubernetes-plugin}}",
			"types/a.yaml", "\ufeffimports: [b.yaml]\r\n",
			"types/b.yaml", "imports: [a.yaml, ../blueprint.yaml, 'plugin:cloudify-kubernetes-plugin']")
		require.NoError(t, err, reference)
		require.Equal(t, "cloudify.nodes.Root", b.Node("a").TypeHierarchy[0])
	}
}

func TestLoadRefuses(t *testing.T) {
	t.Parallel()
	const create = header + podNode + "    interfaces: {cloudify.interfaces.lifecycle: {create: "
	for _, c := range [][2]string{
		{"", "must be cloudify_dsl_1_3"},
		{"- a", "must be cloudify_dsl_1_3"},
		{header + "a: [", "blueprint.yaml:"},
		{header + rootNode + "---\na: b", ":5: a blueprint file holds one YAML document"},
		{header, "no node_templates"},
		{header + rootNode + "output: {}", `:4: the file has the unknown key "output"; did you mean "outputs"?`},
		{header + rootNode + "policy_types: {p: {source: x}}", `"policy_types" is not supported`},
		{header + rootNode + "workflows: {install: x.y}", "own install workflow"},
		{version + "imports: ['plugin:cloudify-aws-plugin']", "cloudify-aws-plugin\" needs a Cloudify manager"},
		{version + "imports: [/x.yaml]", "must be a relative path"},
		{version + "imports: [x.yaml]", "does not exist"},
		{header + "node_templates: {a: {type: cloudify.nodes.Compute}}", "needs a Cloudify manager"},
		{header + "node_templates: {a: 3}", "must be a map"},
		{header + rootNode + "node_types: {x: {derived_from: x}}", "derives from or contains itself"},
		{header + rootNode + "data_types: {x: {properties: {p: {type: x}}}}", "derives from or contains itself"},
		{header + rootNode + "inputs: {i: {type: integer, default: x}}", `"i" must be an integer`},
		{header + rootNode + "inputs: {i: {constraints: [{near: 3}]}}", `"near" is not supported`},
		{header + rootNode + "outputs: {o: {value: {get_property: [SELF, x]}}}", "SELF has a meaning only in a node"},
		{header + rootNode + "outputs: {o: {value: {get_group_capability: [d, c]}}}", "get_group_capability needs a Cloudify manager"},
		{header + "node_templates: {a: {type: cloudify.kubernetes.resources.MultipleFileDefinedResources}}", `"files" is required`},
		{header + podNode + "    relationships: [{type: cloudify.relationships.depends_on, target: a}]", "cycle: a -> a"},
		{header + podNode + "    properties: {definition: {get_property: [a, definition]}}", "functions form a cycle"},
		{header + podNode + "    properties: {use_external_resource: {get_secret: s}}", "no function there"},
		{header + podNode + "    instances: {deploy: -1}", "number of instances"},
		{create + "scripts/create.sh}}", "runs scripts/create.sh"},
		{create + "{max_retries: many}}}", "max_retries must be an integer"},
	} {
		_, err := load(t, c[0])
		require.ErrorContains(t, err, c[1], c[0])
	}
}

func TestLoadReportsEveryProblemWithItsLine(t *testing.T) {
	t.Parallel()
	_, err := load(t, header+`dsl_definitions:
  - &shared
    timeuot: 3
inputs: {image: {}}
node_templates:
  a:
    type: cloudify.kubernetes.resources.Pod
    properties:
      <<: *shared
      concurrency: hunter2
      definition:
        spec: {concat: [{get_input: imag}]}
    relationships:
      - type: cloudify.relationships.depends_on
        target: nowhere
`)
	var problems dsltype.Problems
	require.ErrorAs(t, err, &problems)
	require.Len(t, problems, 4)
	for _, want := range []string{
		`:5: node "a": property "timeuot" is not declared`, `:12: node "a": property "concurrency" must be an integer`,
		`:14: {get_input: imag}: there is no such input; did you mean "image"?`, `:17: a relationship of node "a" has the unknown target`,
	} {
		require.ErrorContains(t, err, want)
	}
	require.NotContains(t, err.Error(), "hunter2")
}
