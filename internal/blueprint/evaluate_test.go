package blueprint

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

func parseMap(t *testing.T, text string) *ordered.Map {
	t.Helper()
	entries, ok := parse(t, text).(*ordered.Map)
	require.True(t, ok)
	return entries
}

func formsScope(t *testing.T, b *Blueprint) Scope {
	t.Helper()
	inputs, err := b.ResolveInputs(nil)
	require.NoError(t, err)
	secrets := map[string]string{"ip": "10.0.0.1", "port": "6443", "token": "hunter2", "json": `{"a": {"get_secret": "token"}}`}
	instances := map[string][]Instance{
		"web":      {{ID: "web_1", RuntimeProperties: parseMap(t, "{kubernetes: {hosts: [h]}, data: {get_secret: token}}")}},
		"settings": {{ID: "s_0"}, {ID: "s_1", Index: 1}},
	}
	return Scope{
		Inputs: inputs, Self: "settings", SelfInstance: "s_1", DeploymentID: "shop",
		Secret:    func(name string) (string, bool) { text, ok := secrets[name]; return text, ok },
		Instances: func(id string) []Instance { return instances[id] },
	}
}

func TestEvaluate(t *testing.T) {
	t.Parallel()
	b := forms(t)
	scope := formsScope(t, b)
	for _, c := range [][2]string{
		{"{get_input: size}", "{replicas: 9007199254740993, cpu: 1.0}"},
		{"{get_property: [master, configuration, api_options, host]}", "https://10.0.0.1:6443"},
		{"{get_property: [web, definition, metadata, labels]}", "{app: web}"},
		{"{get_attribute: [web, kubernetes, hosts, -1]}", "h"},
		{"{get_attribute: [web, kubernetes, hosts, 1]}", "null"},
		{"{get_attribute: [web, options, namespace]}", "default"},
		{"[{get_attribute: [SELF, node_instance_id]}, {get_attribute: [SELF, node_instance_index]}]", "[s_1, 2]"},
		{"{get_sys: [deployment, id]}", "shop"},
		{`{concat: [yes, ~, 1.0, 0644, 1.0e+16, [a, "it's\n", {k: no}]]}`, `"TrueNone1.04201e+16['a', \"it's\\n\", {'k': False}]"`},
		// What a cluster or a secret holds stays data.
		{"{get_attribute: [web, data]}", "{get_secret: token}"},
		{"{concat: [{get_attribute: [web, data]}]}", `"{'get_secret': 'token'}"`},
		{"{get_secret: [json, a]}", "{get_secret: token}"},
	} {
		got, err := b.Evaluate(parse(t, c[0]), scope)
		require.NoError(t, err, c[0])
		requireValue(t, c[1], got)
	}
	address, err := b.Evaluate(b.Outputs[0].Value, scope)
	require.NoError(t, err)
	require.Equal(t, "h", address)
}

func TestEvaluateRefuses(t *testing.T) {
	t.Parallel()
	b := forms(t)
	scope := formsScope(t, b)
	scope.Self = "web"
	for call, want := range map[string]string{
		"{get_secret: other}":                      "was not given",
		"{get_secret: [token, a]}":                 "is JSON",
		"{get_input: {get_secret: token}}":         "no such input",
		"{get_input: [size, {get_secret: token}]}": "nothing at that path",
		"{get_attribute: [settings, x]}":           "2 instances",
		"{get_property: web}":                      "at least one key",
		"{get_input: []}":                          "takes a name",
		"{concat: {get_secret: token}}":            "takes a list",
	} {
		_, err := b.Evaluate(parse(t, call), scope)
		require.ErrorContains(t, err, want, call)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestRunawayReferencesAreRefused(t *testing.T) {
	t.Parallel()
	inputs := parseMap(t, "{i0: x}")
	for level := range 60 {
		inputs.Set(fmt.Sprint("i", level+1), parse(t, fmt.Sprintf("{concat: [{get_input: i%d}, {get_input: i%[1]d}]}", level)))
	}
	_, err := (&Blueprint{}).Evaluate(parse(t, "{get_input: i60}"), Scope{Inputs: inputs})
	require.True(t, fault.Is(err, fault.LimitExceeded), err)
}

func TestWhateverReferencesMultiplyCountsTowardsTheLimit(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("1", 1<<20)
	keyed := ordered.NewMap()
	keyed.Set(long, nil)
	for _, large := range []any{long, keyed, json.Number(long)} {
		inputs := ordered.NewMap()
		inputs.Set("large", large)
		copies := func(count int) any { return parse(t, "["+strings.Repeat("{get_input: large}, ", count)+"]") }
		b := &Blueprint{}
		_, err := b.Evaluate(copies(65), Scope{Inputs: inputs})
		require.True(t, fault.Is(err, fault.LimitExceeded), "%T: %v", large, err)

		rehearsal := b.rehearse(inputs)
		for range 2 {
			_, err = rehearsal.evaluate(copies(63), anyNode)
			require.NoError(t, err, "each value has a budget of its own")
		}
		_, err = rehearsal.evaluate(copies(65), anyNode)
		require.True(t, fault.Is(err, fault.LimitExceeded), "%T: %v", large, err)
	}
}

func TestSecrets(t *testing.T) {
	t.Parallel()
	b := forms(t)
	inputs := formsScope(t, b).Inputs
	require.Equal(t, []string{"ip", "port", "token"}, b.Secrets(b.Node("master").Properties, inputs))
	require.Equal(t, []string{"ip", "port"}, b.Secrets(parse(t, "{get_input: [connection, host]}"), inputs))
	require.Contains(t, b.Secrets(parse(t, "{get_attribute: [master, configuration]}"), inputs), "token")
	require.Empty(t, b.Secrets(b.Node("web").Properties, inputs))
}

const withInputs = header + rootNode + `
data_types: {size: {properties: {cpu: {default: 1}}}}
inputs:
  tag: {constraints: [{pattern: '\d+\.'}, {max_length: 4}]}
  count: {type: integer, constraints: [{in_range: [1, 3]}]}
  on_off: {type: boolean, required: false}
  size: {type: size}
  labels: {type: dict, default: {team: a}}
outputs: {team: {value: {get_input: [labels, team]}}}
`

func TestResolveInputs(t *testing.T) {
	t.Parallel()
	b, err := load(t, withInputs)
	require.NoError(t, err)
	given := ordered.NewMap()
	for name, text := range map[string]string{"tag": "1.10", "count": "2", "labels": "{team: b}"} {
		value, err := b.InputFromText(name, text)
		require.NoError(t, err)
		given.Set(name, value)
	}
	inputs, err := b.ResolveInputs(given)
	require.NoError(t, err)
	requireValue(t, "{tag: '1.10', count: 2, on_off: null, size: {cpu: 1}, labels: {team: b}}", inputs)

	for text, wanted := range map[string][]string{
		"{tags: x, on_off: 3}":              {`no input "tags"; did you mean "tag"?`, `"tag" is required`, `"count" is required`, "must be a boolean"},
		"{tag: v1.10, count: 4}":            {"constraint pattern", "constraint max_length: 4", "constraint in_range: [1, 3]"},
		"{tag: '1.', count: 1, labels: {}}": {"output team: {get_input: ['labels', 'team']}"},
	} {
		_, err := b.ResolveInputs(parseMap(t, text))
		for _, want := range wanted {
			require.ErrorContains(t, err, want)
		}
	}
}
