package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

func (u *user) write(name, content string) string {
	u.t.Helper()
	require.NoError(u.t, os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600))
	return name
}

func (u *user) kubeconfigOf(name string, account *rest.Config) string {
	u.t.Helper()
	text, err := json.Marshal(map[string]any{
		"clusters": []any{map[string]any{"name": "c", "cluster": map[string]any{"server": account.Host, "certificate-authority-data": account.CAData}}},
		"users":    []any{map[string]any{"name": "u", "user": map[string]any{"token": account.BearerToken}}},
		"contexts": []any{map[string]any{"name": "x", "context": map[string]any{"cluster": "c", "user": "u"}}},
	})
	require.NoError(u.t, err)
	return u.write(name, string(text))
}

func TestDoctorChecksAKubeconfig(t *testing.T) {
	u := newUser(t)
	stdout, _ := u.run(0, "doctor", "--kubeconfig", u.cluster.Kubeconfig)
	require.Contains(t, stdout, "Cluster:     "+u.cluster.Config.Host+"\nVersion:     v1.")
	require.Contains(t, stdout, "system:masters")
	require.Contains(t, stdout, "Permissions: none is missing")

	limited := u.kubeconfigOf("limited", u.cluster.Account(t, u.namespace, "get", "create", "patch", "delete"))
	stdout, _ = u.run(0, "doctor", "--kubeconfig", limited, "-n", u.namespace)
	require.Contains(t, stdout, "User:        system:serviceaccount:"+u.namespace+":account-")
	require.Contains(t, stdout, "Optional:    list, watch on deployments.apps in namespace "+u.namespace)
	stdout, _ = u.run(1, "doctor", "--kubeconfig", limited)
	require.Contains(t, stdout, "Missing:     get, create, patch, delete on secrets in namespace default")
	require.NoDirExists(t, filepath.Join(u.dir, ".cfy-kube"))
}

func TestDoctorChecksEachConnectionOfABlueprint(t *testing.T) {
	u := newUser(t)
	u.kubeconfigOf("reader", u.cluster.Account(t, u.namespace, "get", "list", "watch"))
	stranger := rest.CopyConfig(u.cluster.Config)
	stranger.BearerToken = "mistyped-token"
	u.kubeconfigOf("stranger", stranger)
	node := func(id, kind, kubeconfig, more string) string {
		return fmt.Sprintf(`
  %s:
    type: cloudify.nodes.kubernetes.resources.%s
    properties: {client_config: {configuration: {blueprint_file_name: %s}}, options: {namespace: %s}, definition: {metadata: {name: %[1]s}}, %[5]s}`,
			id, kind, kubeconfig, u.namespace, more)
	}
	path := u.write("checked.yaml", "tosca_definitions_version: cloudify_dsl_1_4\nimports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin']\nnode_templates:"+
		node("settings", "ConfigMap", "reader", "")+node("found", "Secret", "reader", "use_external_resource: true")+
		node("space", "Namespace", "reader", "")+node("lost", "ConfigMap", "stranger", ""))

	stdout, stderr := u.run(1, "doctor", path, "--json")
	var diagnosis struct {
		Connections []struct {
			Nodes   []string
			Error   string
			Missing json.RawMessage `json:"missing_permissions"`
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &diagnosis), stderr)
	require.Len(t, diagnosis.Connections, 2)
	require.Equal(t, []string{"settings", "found", "space"}, diagnosis.Connections[0].Nodes)
	require.JSONEq(t, `[
		{"verbs": ["create", "patch", "delete"], "group": "", "resource": "configmaps", "namespace": "`+u.namespace+`", "optional": false},
		{"verbs": ["get", "create", "patch", "delete"], "group": "", "resource": "namespaces", "namespace": "", "optional": false},
		{"verbs": ["list", "watch"], "group": "", "resource": "namespaces", "namespace": "", "optional": true}]`, string(diagnosis.Connections[0].Missing))
	require.Contains(t, diagnosis.Connections[1].Error, "does not accept the token")
	require.NotContains(t, stdout+stderr, "mistyped-token")
	require.False(t, u.has("ConfigMap", "settings"))
}
