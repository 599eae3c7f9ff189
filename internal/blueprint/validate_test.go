package blueprint

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

// writeBlueprint returns a folder with a blueprint, and more files as pairs of name and text.
func writeBlueprint(t *testing.T, text string, more ...string) string {
	t.Helper()
	dir := t.TempDir()
	for files := append([]string{"blueprint.yaml", text}, more...); len(files) > 0; files = files[2:] {
		path := filepath.Join(dir, files[0])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(files[1]), 0o600))
	}
	return dir
}

func findingsOf(t *testing.T, text string, more ...string) *Findings {
	t.Helper()
	said, err := Validate(t.Context(), writeBlueprint(t, text, more...))
	require.NoError(t, err)
	return said
}

func nodeWithFile(file string) string {
	return header + "inputs: {i: {}}\nnode_templates:\n  a:\n    type: cloudify.nodes.kubernetes.resources.FileDefinedResource\n    properties:\n      file: " + file + "\n"
}

func TestWhatNeedsAManagerIsAWarningThatLoadRefuses(t *testing.T) {
	t.Parallel()
	const aws = version + "imports: ['plugin:cloudify-aws-plugin?version= >=2', plugin.yaml]\n"
	const related = header + "node_templates:\n  b: {type: cloudify.nodes.Root}\n  a:\n    type: cloudify.nodes.Root\n    relationships:\n      - target: b\n        "
	for _, c := range [][2]string{
		{aws + "node_templates: {a: {type: cloudify.nodes.aws.eks.Cluster}}\noutputs: {o: {value: {get_property: [a, x]}}}", "cloudify.nodes.aws.eks.Cluster"},
		{aws + "node_types: {mine: {derived_from: cloudify.nodes.aws.ec2.Vpc, properties: {c: {type: cloudify.datatypes.aws.Client}}}}\n" +
			"node_templates: {a: {type: mine, properties: {x: 1}}}\noutputs: {o: {value: {get_property: [a, y]}}}", "cloudify.nodes.aws.ec2.Vpc"},
		{aws + "node_templates: {a: {type: cloudify.nodes.File}}", "cloudify.nodes.File"},
		{version + "imports: [plugin.yaml, 'http://127.0.0.1:1/spec/aws-plugin/1.0/plugin.yaml']\n" + rootNode, "aws-plugin"},
		{version + "imports: [plugin.yaml, 'infra--blueprint:base']\n" + rootNode + "outputs: {o: {value: {get_input: infra--ip}}}", "infra--blueprint:base"},
		{header + podNode + "    properties: {definition: {metadata: {name: a}}}\n    interfaces: {cloudify.interfaces.lifecycle: {start: scripts/a.sh}}", "scripts/a.sh"},
		{header + "node_templates: {a: {type: cloudify.nodes.ServiceComponent}}", "cloudify.nodes.Component needs"},
		{header + "node_templates: {a: {type: cloudify.nodes.Container}}", "the agent of a Compute node"},
		{related + "type: cloudify.relationships.depends_on_shared_resource", "depends_on_shared_resource needs"},
		{related + "type: cloudify.relationships.depends_on\n        source_interfaces: {i: {establish: a.sh}}", "operations of relationships"},
		{header + rootNode + "outputs: {o: {value: {get_group_capability: [g, c]}}}", "get_group_capability"},
		{header + rootNode + "inputs: {i: {constraints: [{pattern: '(?!a)'}]}}", "lookaround"},
	} {
		said := findingsOf(t, c[0])
		require.Empty(t, said.Errors, c[0])
		require.Contains(t, said.Warnings.Error(), c[1])
		_, err := load(t, c[0])
		require.ErrorContains(t, err, c[1])
	}
	require.Empty(t, findingsOf(t, header+"node_templates: {a: {type: cloudify.nodes.Compute, properties: {agent_config: {install_method: none}}}}").Warnings)
	require.Contains(t, findingsOf(t, aws+strings.Replace(podNode, "Pod", "Pud", 1)).Errors.Error(), "did you mean")
	require.Contains(t, findingsOf(t, version+"imports: ['plugin:cloudify-kubernets-plugin']").Errors.Error(), "did you mean")
}

func TestValidateReadsResourceFiles(t *testing.T) {
	t.Parallel()
	const known, open = "{resource_path: a.yaml, template_variables: {n: a}}", "{resource_path: a.yaml, template_variables: {n: {get_input: i}}}"
	for _, c := range []struct{ file, content, error, warning string }{
		{known, configMap, "", ""},
		{"{resource_path: b.yaml}", configMap, "", `:8: node "a": b.yaml is not in the blueprint's folder; did you mean "a.yaml"?`},
		{"{resource_path: k8s-a.yaml}", configMap, "", `did you mean "a.yaml"?`},
		{"{resource_path: {get_input: i}}", "", "", ""},
		{"{resource_path: ../a.yaml}", "", "leaves the blueprint's folder", ""},
		{open, configMap + "---\nkind: Pod", "a.yaml:5: the object has no apiVersion", ""},
		{open, "# nothing", "holds no object", ""},
		{open, configMap + "{% if n %}", "a.yaml:4: ", ""},
		{open, "{{ n.all | indent(2) }}", "", ""},
		{known, "{{ ctx.node.properties.x }}", "", ""},
		{known, "kind: {{ n }}", "once rendered, a.yaml:1: the object has no apiVersion", ""},
		{known, configMap + "data: {a: '{{ m }}'}", "", "a.yaml, line 4: m is undefined"},
		{"{resource_path: a.yaml, template_engine: none}", configMap + "data: {a: '{% if'}", "", ""},
	} {
		said := findingsOf(t, nodeWithFile(c.file), "a.yaml", c.content)
		for _, pair := range [][2]string{{said.Errors.Error(), c.error}, {said.Warnings.Error(), c.warning}} {
			require.Contains(t, pair[0], pair[1], c)
			require.Equal(t, pair[1] == "", pair[0] == "", "%v: %s", c, pair[0])
		}
	}
}

func TestCheckDefinitionsFollowsInputs(t *testing.T) {
	t.Parallel()
	b, err := load(t, nodeWithFile("{resource_path: {get_input: i}}"), "a.yaml", configMap)
	require.NoError(t, err)
	require.NoError(t, b.CheckDefinitions(t.Context(), parse(t, "{i: a.yaml}").(*ordered.Map)))
	require.ErrorContains(t, b.CheckDefinitions(t.Context(), parse(t, "{i: b.yaml}").(*ordered.Map)), `node "a": b.yaml is not in`)
}

func TestExcerptsHideValues(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a:\n  type: cloudify.nodes.Rot # hunter2": "type: cloudify.nodes.Rot",
		"timeuot: 30":                   "timeuot: 30",
		"api_key: hunter2, really: yes": "api_key: ***",
		"passwrd: 1234":                 "passwrd: ***",
		"a: {concat: ['x, y: z', {get_input: imag}, hunter2]}":   "a: {concat: [***, {get_input: imag}, ***]}",
		"a: {get_property: [web, port], b: \"hunter2":            "a: {get_property: [web, port], b: ***",
		"stringData:\n  name: hunter2":                           "name: ***",
		"x: {data: {type: hunter2}}":                             "x: {data: {type: ***}}",
		"key: |\n  a\n\n  hunter2: b":                            "",
		"key: &k \"a\n  hunter2: b":                              "",
		"a:\n  - hunter2":                                        "",
		"hunter2==":                                              "",
		"create: echo hunter2":                                   "create: ***",
		"imports:\n- 'n--https://me:hunter2@h/a.yaml?t=hunter2'": "- n--https://h/a.yaml",
		"imports:\n  - https://me:hun/ter2@h/a.yaml":             "- (a malformed URL)",
		"imports: ['https://me:hunter2@h/a.yaml']":               "imports: [***]",
	} {
		require.Equal(t, want, excerpt([]byte(text), 1+strings.Count(text, "\n")), text)
	}
}

func TestEncodingsGiveTheSameResult(t *testing.T) {
	t.Parallel()
	const good = version + "imports: [plugin.yaml, é.yaml]\ndescription: |\n  Déjà\n  vu\nnode_templates:\n  café: {type: thé}\n"
	const imported = "node_types:\n  thé:\n    derived_from: cloudify.nodes.Root\n    properties: {crème: {default: brûlée}}\n"
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			require.NoError(t, err)
			return encoded
		}
	}
	var first string
	for _, save := range []func(string) string{
		strings.Clone, strings.NewReplacer("\n", "\r").Replace, strings.NewReplacer("\n", "\r\n").Replace, utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
		func(text string) string { return "\ufeff" + text },
	} {
		b, err := load(t, save(good), "é.yaml", save(imported))
		require.NoError(t, err)
		require.Equal(t, "brûlée", b.Node("café").Properties.Get("crème"))
		b.Dir = ""
		stored, err := json.Marshal(b)
		require.NoError(t, err)
		if first == "" {
			first = string(stored)
		}
		require.Equal(t, first, string(stored))

		said := findingsOf(t, save(good+"  b: {type: the}\n"), "é.yaml", save(imported)).Errors
		require.Len(t, said, 1)
		require.Equal(t, []any{8, "b: {type: the}"}, []any{said[0].Line, said[0].Text})
	}
}

func TestInstallRefusesWhatValidateCallsAnError(t *testing.T) {
	t.Parallel()
	const files = header + "node_templates: {a: {type: cloudify.kubernetes.resources.MultipleFileDefinedResources, properties: {files: "
	for _, c := range [][3]string{
		{nodeWithFile("{resource_path: a.yaml}"), "a: [", "a.yaml:1: "},
		{nodeWithFile("{resource_path: a.yaml}"), configMap + "{% if n %}", "a.yaml:4: "},
		{nodeWithFile("{resource_path: a.yaml}"), "kind: Pod", "has no apiVersion"},
		{header + fileNode, "", "resource_path is required"},
		{files + "[{resource_path: a.yaml, template_variabels: {}}]}}}", configMap, `did you mean "template_variables"?`},
		{header + podNode + "    properties: {definition: 'a: ['}", "", "definition:1: "},
		{header + podNode + "    properties: {definition: {metadata: {title: a}}}", "", "has no metadata.name"},
	} {
		require.Contains(t, findingsOf(t, c[0], "a.yaml", c[1]).Errors.Error(), c[2], c)
		b, err := load(t, c[0], "a.yaml", c[1])
		require.NoError(t, err)
		require.ErrorContains(t, b.CheckDefinitions(t.Context(), b.unknownInputs()), c[2], c)
	}
	b, err := load(t, nodeWithFile("{resource_path: a.yaml, template_variables: {n: {get_input: i}}}"), "a.yaml", configMap+"data: {{ n }}")
	require.NoError(t, err)
	require.NoError(t, b.CheckDefinitions(t.Context(), parse(t, "{i: '{}'}").(*ordered.Map)))
	require.NoError(t, b.CheckDefinitions(t.Context(), parse(t, "{i: {get_secret: s}}").(*ordered.Map)))
	require.ErrorContains(t, b.CheckDefinitions(t.Context(), parse(t, "{i: '['}").(*ordered.Map)), "once rendered")
}

func TestMisspellingsThatCloudifyPassesOverGetAWarning(t *testing.T) {
	t.Parallel()
	const pod = header + podNode + "    properties: {definition: {metadata: {name: a}}}\n"
	for text, want := range map[string]string{
		"outputs: {o: {value: [{get_secrt: s}]}}":                                           `did you mean "get_secret"?`,
		"outputs: {o: {value: {get_ready: s, concept: {merged: 1}}}}":                       "",
		"    interfaces: {cloudify.interfaces.lifecyle: {delete: {}}}":                      `did you mean "cloudify.interfaces.lifecycle.delete"?`,
		"    interfaces: {cloudify.interfaces.lifecycle: {craete: {max_retries: 1}}}":       `did you mean "cloudify.interfaces.lifecycle.create"?`,
		"    interfaces: {cloudify.interfaces.lifecycle: {create: {timeout: 1}, stop: {}}}": "",
	} {
		said := findingsOf(t, pod+text)
		require.Empty(t, said.Errors, text)
		require.Contains(t, said.Warnings.Error(), want, text)
		require.Equal(t, want == "", len(said.Warnings) == 0, text)
	}
}
