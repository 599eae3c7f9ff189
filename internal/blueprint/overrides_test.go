package blueprint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func nodeOfType(typeName, properties string) string {
	return header + "inputs: {i: {}}\nnode_templates:\n  a:\n    type: cloudify.kubernetes." + typeName + "\n    properties: " + properties + "\n"
}

func TestValidateChecksOverridesMicroservicesAndMasters(t *testing.T) {
	t.Parallel()
	files := []string{"m.yaml", configMap, "nameless.yaml", "apiVersion: v1\nkind: ConfigMap\n", "more/a.yaml", configMap, "more/b.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: b}}"}
	for text, message := range map[string]string{
		nodeWithFile(`{resource_path: m.yaml, overrides: ["['a'] = b"]}`):                           "overrides[0] must assign plain data",
		nodeWithFile(`{resource_path: {get_input: i}, overrides: [{patch: [{op: put}]}]}`):          "op must be",
		nodeWithFile(`{resource_path: m.yaml, overrides: [{pach: {a: {get_secret: s}}}]}`):          "pach",
		nodeWithFile(`{resource_path: m.yaml, overrides: [{target: {kind: Pod}, patch: {}}]}`):      "matches nothing",
		nodeWithFile(`{resource_path: more, overrides: [{target: {kind: Secret}, patch: {}}]}`):     "",
		nodeWithFile(`{resource_path: nameless.yaml, overrides: [{patch: {metadata: {name: a}}}]}`): "",
		nodeWithFile(`{resource_path: nameless.yaml, overrides: {get_input: i}}`):                   "",

		nodeOfType("resources.MultipleFileDefinedResources", `{files: [{resource_path: m.yaml, overrides: [{patch: {data: {}}}]}]}`): "",

		nodeOfType("Master", "{install: false, install_docker: false, master_port: 8080}"): "",
		nodeOfType("Master", "{install: {get_input: i}}"):                                  "",
		nodeOfType("Master", "{install: true}"):                                            "install must be false",
		nodeOfType("Master", "{install_docker: true}"):                                     "install_docker must be false",

		nodeOfType("Microservice", "{name: a}"):                                              "needs one of",
		nodeOfType("Microservice", "{image: x, config_path: m.yaml}"):                        "only one of",
		nodeOfType("Microservice", "{image: x, name: A, port: 80}"):                          "name must be",
		nodeOfType("Microservice", "{config_path: absent.yaml, config_overrides: [3]}"):      "overrides[0] must be a map",
		nodeOfType("Microservice", `{config_files: [{file: m.yaml, overrides: ["[0]=1"]}]}`): "there is no [0]",
		nodeOfType("Microservice", "{image: {get_input: i}, name: a, port: 80}"):             "",
		nodeOfType("Microservice", "{image: x, name: a, port: {get_input: i}}"):              "",
		nodeOfType("Microservice", "{config_files: [{get_input: i}]}"):                       "",
		nodeOfType("Microservice", "{config_path: m.yaml, config_overrides: ''}"):            "",
	} {
		if said := findingsOf(t, text, files...); message == "" {
			require.Empty(t, said.Errors, text)
		} else {
			require.Contains(t, said.Errors.Error(), message, text)
		}
	}
}
