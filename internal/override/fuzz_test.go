package override_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

func FuzzOverrides(f *testing.F) {
	for _, c := range changes {
		f.Add(c.overrides)
	}
	for _, c := range mistakes {
		f.Add(c[1])
	}
	f.Add("['spec']['containers'][-1]['env'] = [\n{'name': \"A\", 'value': (1, None)}]")
	f.Add(`[{target: {kind: Secret}, patch: [{op: copy, from: /stringData/password, path: /a}, {op: move, from: /a, path: /stringData/b}]}]`)
	f.Add(`[{target: {kind: Secret}, patch: {stringData: {password: null, b: c}}}, {target: {kind: Secret}, patch: {data: {b: YQ==}}}]`)
	const all = both + "\n---\n" + secret
	f.Fuzz(func(t *testing.T, text string) {
		quote := func(text string) string {
			quoted, _ := json.Marshal(text)
			return string(quoted)
		}
		for _, overrides := range []string{text, quote(text)} {
			var concealed []string
			documents, err := overridden(all, overrides, func(values ...string) { concealed = append(concealed, values...) })
			if err != nil {
				require.False(t, fault.Is(err, fault.Internal), err)
				// A patch that reads "from" the Secret can make a name of its value.
				if !strings.Contains(text, "hunter") && !strings.Contains(text, "from") {
					require.NotContains(t, err.Error(), "hunter2")
				}
				continue
			}
			require.Len(t, documents, 3)
			for _, document := range documents {
				require.NotNil(t, document.Object)
			}
			if len(concealed) > 0 {
				require.Subset(t, concealed, manifest.SecretValues(documents[2].Object))
			}
			if overrides != text && !strings.ContainsAny(text, "\r\uFEFF") && text != "" {
				same, err := overridden(all, quote("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")), ignore)
				require.NoError(t, err)
				require.Equal(t, asJSON(t, documents), asJSON(t, same))
			}
		}
	})
}
