package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func (u *user) writeBlueprint(name, body string) {
	u.t.Helper()
	const head = "tosca_definitions_version: cloudify_dsl_1_5\nimports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin']\n"
	require.NoError(u.t, os.WriteFile(filepath.Join(u.dir, name), []byte(head+body), 0o600))
}

func TestScalingTouchesOnlyTheInstancesThatComeOrGo(t *testing.T) {
	u := newUser(t)
	u.writeBlueprint("app.yaml", `inputs: {shards: {}, copies: {type: integer}}
groups: {shard: {members: [copy]}}
policies: {shards: {type: cloudify.policies.scaling, targets: [shard], properties: {default_instances: {get_input: shards}}}}
node_templates:
`+u.node("copy", "ConfigMap", "{concat: [c, {get_attribute: [SELF, node_instance_index]}]}", "data: {}")+
		"    capabilities: {scalable: {properties: {default_instances: {get_input: copies}}}}\n")
	uids := func() map[int]string {
		found := map[int]string{}
		for index := range 6 {
			if object := u.cluster.Get(t, "v1", "ConfigMap", u.namespace, fmt.Sprint("c", index)); object != nil {
				found[index] = string(object.GetUID())
			}
		}
		return found
	}
	u.run(0, "install", "app.yaml", "-i", "shards=2", "-i", "copies=2", "--kubeconfig", u.cluster.Kubeconfig)
	first := uids()
	require.Len(t, first, 4)

	_, stderr := u.run(1, "install", "app.yaml", "-i", "copies=1")
	require.Contains(t, stderr, "use update to remove it")
	stdout, _ := u.run(0, "plan", "-d", "app", "-i", "copies=1")
	require.Contains(t, stdout, "0 to add, 0 to change, 0 to replace, 0 to move, 2 to delete.")
	u.run(0, "update", "-d", "app", "-i", "copies=1")
	require.Equal(t, map[int]string{1: first[1], 3: first[3]}, uids())

	u.run(0, "update", "-d", "app", "-i", "shards=3")
	grown := uids()
	require.Equal(t, map[int]string{1: first[1], 2: grown[2], 3: first[3]}, grown)

	u.run(0, "uninstall", "-d", "app", "-i", "shards=1") // An input of this run must orphan nothing.
	require.Empty(t, uids())
}

func TestCapabilitiesOfAnotherDeployment(t *testing.T) {
	u := newUser(t)
	u.writeBlueprint("infra.yaml", "node_templates:\n"+u.node("base", "ConfigMap", "base", "data: {}")+fmt.Sprintf(`capabilities:
  namespace: {value: {get_attribute: [base, kubernetes, metadata, namespace]}}
  kubeconfig: {value: %q}
  shout: {value: {string_upper: {get_secret: word}}}
`, u.cluster.Kubeconfig))
	u.writeBlueprint("app.yaml", `labels: {team: {values: [shop]}}
node_templates:
  app:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      options: {namespace: {get_environment_capability: namespace}}
      definition: {metadata: {name: app}, data: {team: {get_label: [team, 0]}, word: {get_capability: [infra, shout]}}}
`)
	u.writeBlueprint("tied.yaml", "node_templates:\n"+u.node("tied", "ConfigMap", "tied", "data: {}")+
		"      client_config: {configuration: {manager_file_path: {get_capability: [infra, kubeconfig]}}}\n")
	installInfra := func() { u.run(0, "install", "infra.yaml", "--kubeconfig", u.cluster.Kubeconfig) }
	install := []string{"install", "app.yaml", "--kubeconfig", u.cluster.Kubeconfig}

	_, stderr := u.run(1, install...)
	require.Contains(t, stderr, "--label csys-obj-parent:ID")
	require.Contains(t, stderr, `deployment "infra" is not in this state`)
	u.run(2, append(install, "--label", "infra")...)
	install = append(install, "--label", "csys-obj-parent:infra")
	installInfra()
	_, stderr = u.run(1, install...)
	require.Contains(t, stderr, `capability "shout" of deployment "infra": missing secrets: word`)
	u.run(1, "instances", "-d", "app")

	stdout, _ := u.run(0, "capabilities", "-d", "infra", "--secret", "word=hi", "--json")
	require.JSONEq(t, fmt.Sprintf(`{"namespace": %q, "kubeconfig": %q, "shout": "HI"}`, u.namespace, u.cluster.Kubeconfig), stdout)
	u.run(0, append(install, "--secret", "word=hi")...)
	require.Equal(t, map[string]any{"team": "shop", "word": "HI"}, u.cluster.Get(t, "v1", "ConfigMap", u.namespace, "app").Object["data"])
	stdout, _ = u.run(0, "plan", "-d", "app", "--secret", "word=hi")
	require.Equal(t, "No changes.\n", stdout, "the label is remembered")
	u.run(0, "install", "tied.yaml")

	u.run(0, "uninstall", "-d", "infra")
	u.run(0, "uninstall", "-d", "app")
	require.False(t, u.has("ConfigMap", "app"))
	_, stderr = u.run(1, "uninstall", "-d", "tied")
	require.Contains(t, stderr, "install it under that id")
	installInfra()
	u.run(0, "uninstall", "-d", "tied")
	require.False(t, u.has("ConfigMap", "tied"))
}
