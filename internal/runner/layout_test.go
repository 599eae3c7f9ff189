package runner

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func plainNode(id, rest string) string {
	return fmt.Sprintf("  %s: {type: cloudify.nodes.Root, %s}\n", id, rest)
}

func linked(kind, target, properties string) string {
	return fmt.Sprintf("relationships: [{type: cloudify.relationships.%s, target: %s, properties: {%s}}]", kind, target, properties)
}

func TestInstancesFindTheirRelatives(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	indexOf := func(node string) string {
		return ", properties: {resource_id: {get_attribute: [" + node + ", node_instance_index]}}"
	}
	nodes := []string{
		plainNode("host", "instances: {deploy: 1}"),
		plainNode("app", "instances: {deploy: 2}, "+linked("contained_in", "host", "")+indexOf("host")),
		plainNode("one", "instances: {deploy: 2}, "+linked("connected_to", "app", "connection_type: all_to_one")+indexOf("app")),
		plainNode("all", linked("connected_to", "app", "")),
		plainNode("near", linked("depends_on", "app", "")+indexOf("host")),
	}
	const rest = `groups: {g: {members: [host, app, near]}}
policies: {p: {type: cloudify.policies.scaling, targets: [g], properties: {default_instances: 2}}}
outputs:
  app: {value: {get_attributes_list: [app, resource_id]}}
  one: {value: {get_attributes_list: [one, resource_id]}}
  near: {value: {get_attributes_list: [near, resource_id]}}
`
	err := s.install(shop, append(nodes, plainNode("lost", "instances: {deploy: 1}"+indexOf("host")), rest)...)
	require.ErrorContains(t, err, `resource_id of node "lost"`)
	require.ErrorContains(t, err, `node "host" has 2 instances`)
	_, err = s.Instances(t.Context(), "shop")
	require.Error(t, err, "nothing was stored")

	require.NoError(t, s.install(shop, append(nodes, rest)...))
	outputs, err := s.Outputs(t.Context(), shop)
	require.NoError(t, err)
	text, err := ordered.Encode(outputs)
	require.NoError(t, err)
	require.JSONEq(t, `{"app": [1, 1, 2, 2], "one": [1, 1], "near": [1, 2]}`, string(text))

	d, err := s.open(t.Context(), shop)
	require.NoError(t, err)
	// Two hosts, then four apps, two of one, all, and two of near.
	require.Equal(t, graph{nil, nil, {0}, {0}, {1}, {1}, {2}, {2}, {2, 3, 4, 5}, {2, 3}, {4, 5}}, d.dependencies())
	for at, place := range []string{"0", "1", "0\x00g\x001", "1\x00g\x001"} {
		require.Equal(t, instanceID("shop", "app", place), d.byNode["app"][at].id, "ids must never change")
	}
}

func TestCapabilitiesHaveLimits(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	offer := func(id, value string) {
		require.NoError(t, s.install(Request{DeploymentID: id}, plainNode("a", "properties: {}"), "capabilities: {c: {value: "+value+"}}"))
	}
	read := func(id string) error {
		_, err := s.Capabilities(t.Context(), Request{DeploymentID: id})
		return err
	}
	offer("a", "{get_capability: [b, c]}")
	offer("b", "{get_capability: [a, c]}")
	require.ErrorContains(t, read("a"), "capabilities form a cycle: b.c -> a.c -> b.c")
	offer("own", "{get_capability: [own, c]}")
	require.ErrorContains(t, read("own"), "its own capability")

	offer("d0", "end")
	limittest.Pin(t, "Chain of capabilities", maxCapabilityDepth)
	for depth := range maxCapabilityDepth + 1 {
		offer(fmt.Sprint("d", depth+1), fmt.Sprintf("{get_capability: [d%d, c]}", depth))
	}
	require.NoError(t, read("d10"))
	require.ErrorContains(t, read("d11"), "more than 10 deep")

	require.Error(t, s.install(Request{DeploymentID: "half"}, node("a", lifecycle(answers("create", "Forbidden"))), node("b", after("a")),
		"capabilities: {c: {value: {get_attribute: [b, last]}}}"))
	offer("reader", "{get_capability: [half, c]}")
	require.ErrorContains(t, read("reader"), `its node "b" is not installed`)
}

func TestALabelsMissingInputHidesNoSecret(t *testing.T) {
	t.Parallel()
	err := newScripted(t).install(shop, plainNode("a", "properties: {resource_id: {get_secret: word}}"),
		"inputs: {env: {}}\nlabels: {csys-obj-parent: {values: [{get_input: env}]}}")
	require.ErrorContains(t, err, `input "env" is required`)
	require.ErrorContains(t, err, "missing secrets: word")
}
