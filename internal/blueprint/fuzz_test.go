package blueprint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// The fuzzed text is only ever a value or an input, so it can import nothing.
func FuzzFunctions(f *testing.F) {
	for _, seed := range []string{
		"{get_input: [size, cpu]}", "{get_property: [master, configuration, api_options, host]}", "{get_property: [SELF, options]}",
		"{get_attribute: [web, kubernetes, hosts, -1]}", "{get_attribute: [master, configuration]}", "{get_attribute: [SELF, node_instance_index]}",
		"{get_attributes_list: [settings, node_instance_id]}", "{get_attributes_dict: [web, data, [kubernetes, hosts]]}",
		"{get_secret: [json, a]}", "{get_secret: [token, a]}", "{get_input: {get_secret: token}}", "{get_property: [{get_secret: token}, a]}",
		"{concat: [yes, ~, 1.0e+16, [a, {k: {get_secret: token}}]]}", "{merge: [{a: 1}, {get_input: size}]}", "{get_input: fuzzed}",
		"{string_find: [{get_secret: token}, t]}", "{string_replace: [aXa, a, {get_secret: token}, 1]}", "{string_split: [a.b, ., -1]}",
		"{string_upper: {string_lower: Straße}}", "{get_sys: [deployment, name]}", "{get_label: [team, 0]}",
		"{get_capability: [base, net, a]}", "{get_environment_capability: net}", "{get_label: {get_secret: token}}",
	} {
		f.Add(seed, "{a: [1, {get_secret: ip}]}")
		f.Add("{concat: [{get_input: [fuzzed, a]}, {get_input: size}]}", "{a: "+seed+"}")
	}
	b, err := Load(f.Context(), "testdata/forms.yaml")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text, input string) {
		value, err := yamltext.Parse("value", []byte(text), yamltext.Cloudify)
		given, inputErr := yamltext.Parse("input", []byte(input), yamltext.Cloudify)
		if err != nil || inputErr != nil {
			return
		}
		scope := formsScope(t, b)
		scope.Inputs.Set("fuzzed", given)
		scope.Labels = Labels{"team": {"a", "b"}, parentLabel: {"base"}}
		scope.Capability = func(string, string) (any, error) { return parse(t, "{a: {get_secret: token}}"), nil }
		secret, read := scope.Secret, false
		scope.Secret = func(name string) (string, bool) { read = true; return secret(name) }
		encode := func(value any) string {
			encoded, err := ordered.Encode(value)
			require.NoError(t, err)
			return string(encoded)
		}
		written := encode([]any{value, scope.Inputs})

		needed, _ := b.Needs(value, scope)
		require.False(t, read, "a rehearsal reads no secret")
		result, err := b.Evaluate(value, scope)
		require.Equal(t, written, encode([]any{value, scope.Inputs}), "evaluating changes nothing")
		if err != nil {
			if !strings.Contains(written, "hunt") {
				require.NotContains(t, strings.ToLower(err.Error()), "hunter2")
			}
			return
		}
		require.False(t, holdsUnknown(result))
		// A name that only a run can compute hides what lies behind it from a rehearsal.
		if read && strings.Count(encode([]any{value, given}), `"get_`) == 1 {
			require.NotEmpty(t, needed)
		}
		stored, err := ordered.Decode([]byte(encode(value)))
		require.NoError(t, err)
		again, err := b.Evaluate(stored, scope)
		require.NoError(t, err)
		require.Equal(t, encode(result), encode(again), "a stored blueprint means the same")
	})
}
