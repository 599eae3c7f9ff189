package blueprint

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

func surroundedScope(t *testing.T, b *Blueprint) Scope {
	t.Helper()
	scope := formsScope(t, b)
	scope.Labels = Labels{"team": {"a", "b"}, parentLabel: {"infra"}}
	scope.Capability = func(deploymentID, name string) (any, error) {
		if deploymentID != "infra" || name != "net" {
			return nil, errors.New("gone")
		}
		return parse(t, "{zones: [x, {get_secret: token}]}"), nil
	}
	return scope
}

func TestEveryFunction(t *testing.T) {
	t.Parallel()
	b := forms(t)
	scope := surroundedScope(t, b)
	for call, want := range map[string]string{
		"{merge: [{a: {x: 1}, b: 1}, {a: {y: 2}}, {}]}":                             "{a: {y: 2}, b: 1}",
		"{string_find: [héllo, l]}":                                                 "2",
		"{string_find: [hello, z]}":                                                 "-1",
		"{string_replace: [a.b.c, ., '-']}":                                         "a-b-c",
		"{string_replace: [a.b.c, ., '-', 1]}":                                      "a-b.c",
		"{string_replace: [a.b.c, ., '-', 0]}":                                      "a.b.c",
		"{string_replace: [ab, '', '-', -1]}":                                       "-a-b-",
		"{string_split: ['a,,b', ',']}":                                             "[a, '', b]",
		"{string_split: [{get_secret: ip}, ., -1]}":                                 "'1'",
		"{string_lower: ÀB}":                                                        "àb",
		"{string_upper: straße}":                                                    "STRASSE",
		"{get_attributes_list: [settings, node_instance_index]}":                    "[1, 2]",
		"{get_attributes_dict: [web, node_instance_id, [kubernetes, hosts], none]}": "{web_1: {node_instance_id: web_1, kubernetes.hosts: [h], none: null}}",
		"[{get_sys: [deployment, name]}, {get_sys: [deployment, blueprint]}]":       "[shop, forms]",
		"[{get_label: team}, {get_label: [team, 1]}, {get_label: [team, '0']}]":     "[[a, b], b, a]",
		"{get_capability: [infra, net, zones, 0]}":                                  "x",
		// What another deployment gives stays data.
		"{get_environment_capability: [net, zones, 1]}": "{get_secret: token}",
	} {
		got, err := b.Evaluate(parse(t, call), scope)
		require.NoError(t, err, call)
		requireValue(t, want, got)
	}
	for call, want := range map[string]string{
		"{merge: [{get_secret: token}]}":               "item 1 is",
		"{string_find: [{get_secret: token}, 1]}":      "item 2 is",
		"{string_split: [{get_secret: token}, '']}":    "not empty",
		"{string_split: [{get_secret: token}, t, 2]}":  "out of range",
		"{string_upper: [{get_secret: token}]}":        "takes one text",
		"{get_attributes_dict: [web, a.b, [a, b]]}":    "each different",
		"{get_label: {get_secret: token}}":             "no such label",
		"{get_label: [team, 2]}":                       "out of range",
		"{get_capability: [infra, net, zones, 2]}":     "nothing at that path",
		"{get_capability: [{get_secret: token}, net]}": "gone",
	} {
		_, err := b.Evaluate(parse(t, call), scope)
		require.ErrorContains(t, err, want, call)
		require.NotContains(t, err.Error(), "hunter2")
	}
	long := strings.Repeat("x", 10_000)
	_, err := b.Evaluate(parse(t, "{string_replace: ["+long+", x, "+long+"]}"), scope)
	require.True(t, fault.Is(err, fault.LimitExceeded), err)
}

func TestLoadRefusesFunctionsLabelsAndGroups(t *testing.T) {
	t.Parallel()
	const (
		output = rootNode + "outputs: {o: {value: "
		scaled = "policies: {p: {type: cloudify.policies.scaling, targets: [g, h], properties: {default_instances: 40}}}\n"
	)
	three := func(ofB string) string {
		return "node_templates: {a: {type: cloudify.nodes.Root}, c: {type: cloudify.nodes.Root}, b: {type: cloudify.nodes.Root, " + ofB + "}}\n"
	}
	const inA = "{type: cloudify.relationships.contained_in, target: a}"
	for text, want := range map[string]string{
		output + "{get_consumers: ids}}}":                                                                "get_consumers needs a Cloudify manager",
		output + "{get_sys: [tenant, name]}}}":                                                           "needs a Cloudify manager",
		output + "{get_sys: [deployment, size]}}}":                                                       "get_sys takes",
		output + "{get_capability: infra}}}":                                                             "get_capability takes",
		output + "{string_replace: [{get_secret: s}, a]}}}":                                              "string_replace takes",
		output + "{get_attributes_list: [nobody, x]}}}":                                                  "no such node",
		rootNode + "labels: {'a b': {values: [x]}}":                                                      "a label's key",
		rootNode + "labels: {a: {values: [1]}}":                                                          "put it in quotes",
		rootNode + "labels: {csys-obj-parnet: {values: [x]}}":                                            `did you mean "csys-obj-parent"`,
		rootNode + "policies: {p: {type: heal, targets: [g]}}":                                           `policy "p" has the type "heal"`,
		rootNode + "groups: {g: {members: [a], policies: {up: {type: threshold}}}}":                      `policy "up" of group "g", of type "threshold", needs a Cloudify manager`,
		rootNode + scaled + "groups: {g: {members: [h]}, h: {members: [g]}}":                             "member of itself",
		rootNode + scaled + "groups: {g: {members: [a]}, h: {members: [a]}}":                             "two scaling groups",
		rootNode + scaled + "groups: {g: {members: [h]}, h: {members: [a]}}":                             "more than 1000 instances",
		rootNode + scaled + "groups: {g: {members: [z]}}":                                                `unknown member "z"`,
		three("relationships: ["+inA+"]") + scaled + "groups: {g: {members: [b, c]}, h: {members: [a]}}": "contained in the same node",
		three("relationships: [" + inA + ", {type: cloudify.relationships.contained_in, target: c}]"):    "contained in two nodes",
		three("capabilities: {scalable: {properties: {default_instances: 3, max_instances: 2}}}"):        "more than max_instances",
		three("relationships: [{type: cloudify.relationships.connected_to, target: a, properties: {connection_type: all_to_one}}]") +
			scaled + "groups: {g: {members: [a, b]}, h: {members: [c]}}": "all_to_one cannot lead",
	} {
		_, err := load(t, header+text)
		require.ErrorContains(t, err, want, text)
	}
}

func TestLabelsAndCountsAreKnownEarly(t *testing.T) {
	t.Parallel()
	b, err := load(t, header+`inputs: {n: {}, env: {}}
deployment_settings: {display_name: {concat: [Shop, ' ', {get_input: env}]}}
labels:
  Zone: {values: [{get_environment_capability: [net, zones, 0]}, {get_sys: [deployment, name]}]}
  csys-obj-parent: {values: [{get_input: env}]}
node_templates:
  a: {type: cloudify.nodes.Root, capabilities: {scalable: {properties: {default_instances: {get_input: n}, min_instances: 1}}}}
`)
	require.NoError(t, err)
	scope := surroundedScope(t, forms(t))
	scope.Labels, scope.Inputs = Labels{"zone": {"z"}}, parseMap(t, "{n: '3', env: infra}")
	labels, err := b.ResolveLabels(scope)
	require.NoError(t, err)
	require.Equal(t, Labels{"zone": {"Shop infra", "x", "z"}, parentLabel: {"infra"}, "obj-type": {"kubernetes"}}, labels, "the plugin brings a label")
	scaled, err := b.Scaled(scope)
	require.NoError(t, err)
	require.Equal(t, []int{3, 1}, []int{scaled.Nodes[0].Instances, b.Nodes[0].Instances})

	scope.SecretCapability = func(string, string) bool { return true }
	_, err = b.ResolveLabels(scope)
	require.ErrorContains(t, err, "cannot come from a secret")
	for count, want := range map[string]string{"0": "less than min_instances", "1.5": "must be an integer", "{get_secret: port}": "cannot come from a secret"} {
		scope.Inputs = parseMap(t, "{n: "+count+"}")
		_, err = b.Scaled(scope)
		require.ErrorContains(t, err, want)
	}
}
