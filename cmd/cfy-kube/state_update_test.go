package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUpdatesAndCapabilitiesWorkFromStateInTheCluster(t *testing.T) {
	u := newUser(t)
	infra := func(status int, command, data string, more string) {
		u.writeBlueprint("infra.yaml", "node_templates:\n"+u.node("base", "ConfigMap", "base", "data: "+data)+more+
			"capabilities:\n  word: {value: {get_attribute: [base, kubernetes, data, k]}}\n")
		u.run(status, u.inCluster(command, "infra.yaml", "-d", "infra")...)
	}
	word := func() any { return u.cluster.Get(t, "v1", "ConfigMap", u.namespace, "app").Object["data"] }
	u.writeBlueprint("app.yaml", "node_templates:\n"+u.node("app", "ConfigMap", "app", "data: {k: {get_capability: [infra, word]}}"))
	infra(0, "install", "{k: one}", u.node("old", "ConfigMap", "old", "data: {}"))
	u.run(0, u.inCluster("install", "app.yaml")...)
	require.Equal(t, map[string]any{"k": "one"}, word())

	// This node fails only once the update is under way, which leaves a former revision stored.
	late := u.node("late", "ConfigMap", "late", "data: {'bad key': {get_attribute: [first, kubernetes, metadata, uid]}}") +
		"    relationships: [{type: cloudify.relationships.depends_on, target: first}]\n" + u.node("first", "ConfigMap", "first", "data: {}")
	infra(1, "update", "{k: two}", late)
	require.True(t, u.has("ConfigMap", "old") && u.has("ConfigMap", "first"))
	infra(0, "update", "{k: two}", strings.Replace(late, "'bad key'", "key", 1))
	require.False(t, u.has("ConfigMap", "old"))
	u.run(0, u.inCluster("update", "-d", "app")...)
	require.Equal(t, map[string]any{"k": "two"}, word())

	for _, id := range []string{"infra", "app"} {
		u.run(0, u.inCluster("uninstall", "-d", id)...)
	}
	require.False(t, u.has("ConfigMap", "app") || u.has("ConfigMap", "base") || u.has("ConfigMap", "late"))
	u.requireNoState()
}
