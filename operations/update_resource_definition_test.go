package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const change = "update_resource_definition"

func TestAChangeMergesByNameAndAwaitsTheRollout(t *testing.T) {
	w := newWorld(t)
	node := w.node(deployment("web", "web:1", "")).Set("validate_resource_status: true")
	node.Done("create")
	reply := node.Input(`resource_definition_changes: "{'metadata': {'resourceVersion': '0'}, 'spec': {'template': {'spec': {'containers': [{'name': 'web', 'image': 'web:2',}],}},}}"`).Done(change)
	require.Equal(t, []protocol.Field{{Path: "spec.template.spec.containers[name=web].image", Live: "web:1", Desired: "web:2"}}, reply.Result.Changes[0].Fields)
	require.EqualValues(t, 80, w.at("Deployment", "web", "spec", "template", "spec", "containers", "0", "ports", "0", "containerPort"))
	require.EqualValues(t, 2, node.State("kubernetes", "app.yaml#0", "status", "observed_generation"))
	require.EqualValues(t, 1, node.State("kubernetes", "app.yaml#0", "status", "replicas"))
}

func TestChangesAddUpAndNullRemoves(t *testing.T) {
	w := newWorld(t)
	node := w.inline("ConfigMap", "definition: {metadata: {name: a}, data: {a: x, b: x}}")
	node.Done("create")
	for _, changes := range []string{`{data: {c: x}}`, `'{"data": {"a": null}}'`, `"data:\n  concat: z"`} {
		node.Input("resource_definition_changes: " + changes).Done(change)
	}
	require.Equal(t, map[string]any{"b": "x", "c": "x", "concat": "z"}, w.at("ConfigMap", "a", "data"))
}

func TestChangingASecret(t *testing.T) {
	w := newWorld(t)
	node := w.inline("Secret", "definition: {metadata: {name: s}, stringData: {keep: first-marker, drop: second-marker}}")
	node.Done("create")
	reply := node.Input("resource_definition_changes: {stringData: {keep: third-marker, drop: null}}").Done(change)
	require.Equal(t, []protocol.Field{{Path: "data.drop", Live: "***"}, {Path: "data.keep", Live: "***", Desired: "***"}}, reply.Result.Changes[0].Fields)
	require.Equal(t, map[string]any{"keep": "dGhpcmQtbWFya2Vy"}, w.at("Secret", "s", "data"))
	require.Equal(t, "dGhpcmQtbWFya2Vy", node.State("kubernetes", "data", "keep"))
	require.NotRegexp(t, "marker|dGhpcmQtbWFya2Vy", node.Said())
}

func TestARefusedChangeIsShortAndForgotten(t *testing.T) {
	w := newWorld(t)
	node := w.node(job("name: j", "", ""))
	node.Done("create")
	installed := node.State()
	message := node.Input("resource_definition_changes: {spec: {template: {spec: {containers: [{name: work, image: 'worker:2'}]}}}}").Refuses(change, "Invalid")
	require.Contains(t, message, "spec.template")
	require.NotContains(t, node.Said(), "env-value-marker")
	require.Equal(t, installed, node.State())
}

func TestChangesThatCannotBeMade(t *testing.T) {
	w := newWorld(t)
	w.Create(t, w.namespace, configMap("foreign", "k: v"))
	node := w.node(configMap("a", "k: v"), configMap("foreign", "k: v"))
	node.Done("create")
	require.Contains(t, node.Refuses(change, "InvalidProperty"), "is required")
	require.Contains(t, node.Input("resource_definition_changes: {data: {k: w}}").Refuses(change, "InvalidProperty"), "fits both")
	require.Contains(t, node.Input("resource_definition_changes: {metadata: {name: b}}").Refuses(change, "InvalidProperty"), "names no object")
	node.Input("resource_definition_changes: {metadata: {name: a}, data: {k: 1}}").Refuses(change, "InvalidDefinition")
	node.Input("resource_definition_changes: {metadata: {name: foreign}, data: {k: w}}").Refuses(change, "OwnershipConflict")
	reply := node.Input("resource_definition_changes: {kind: ConfigMap, metadata: {name: a}, data: {k: w}}").Done(change)
	require.Equal(t, map[string]string{"ConfigMap/a": "update"}, hosttest.Actions(reply))
	require.Equal(t, "v", w.at("ConfigMap", "foreign", "data", "k"))
}
