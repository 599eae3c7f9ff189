package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func TestLifecycleWithoutListOrWatch(t *testing.T) {
	w := newWorld(t)
	kind := newWidgets(w)
	w.node(kind.crd()).Done("create")
	node := w.node(deployment("web", "web:1", ""), kind.object("name: w", ""),
		"{% for i in range(25) %}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c{{ i }} }\n{% endfor %}").
		Set("validate_resource_status: true").Connect(w.Account(t, w.namespace, "get", "create", "patch", "delete"))
	node.Done("create")
	require.True(t, *node.Done("check_status").Result.Healthy)
	require.Equal(t, "delete: 27", node.Done("delete").Message)
	require.Nil(t, w.get("Deployment", "web"))
}

func TestOnlyGetAndPatch(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", "k: v"))
	node.Done("create")
	limited := w.Account(t, w.namespace, "get", "patch")
	node.Connect(limited).Input("resource_definition_changes: {data: {k: w}}").Done("update_resource_definition")
	require.Equal(t, "w", w.at("ConfigMap", "a", "data", "k"))
	require.Contains(t, w.node(configMap("b", "")).Connect(limited).Refuses("create", "Forbidden"), "cannot create")
}

func TestForbiddenIsNotGone(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", ""))
	node.Done("create")
	installed := node.State()
	node.Connect(w.Account(t, w.namespace, "create"))
	for _, method := range []string{"read", "check_status", "delete"} {
		node.Refuses(method, "Forbidden")
		require.Equal(t, installed, node.State())
	}
}

func TestAMasterBeatsClientConfig(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", ""))
	properties, err := ordered.Encode(node.Properties.Child("client_config"))
	require.NoError(t, err)
	node.Set("client_config: {}").Refuses("create", "InvalidCredentials")

	node.Set("client_config: {configuration: {file_content: broken}}").Params.Relationships = []protocol.Relationship{{
		Type:   "cloudify.relationships.depends_on",
		Target: protocol.Target{Node: protocol.Node{ID: "master", Type: "cloudify.kubernetes.nodes.Master", Properties: properties}},
	}}
	node.Done("create")
	require.NotNil(t, w.get("ConfigMap", "a"))
}

func TestABlankMasterNeverHidesClientConfig(t *testing.T) {
	node := newWorld(t).node(configMap("a", ""))
	node.Params.Host.AmbientCredentials = true
	node.Params.Relationships = []protocol.Relationship{{
		Type:   "cloudify.kubernetes.relationships.managed_by_master",
		Target: protocol.Target{Node: protocol.Node{ID: "master", Type: "cloudify.kubernetes.nodes.Master"}},
	}}
	node.Refuses("create", "InvalidCredentials")
	require.Contains(t, node.Said(), "the Master master replaces this node's client_config")
}
