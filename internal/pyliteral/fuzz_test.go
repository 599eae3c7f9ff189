package pyliteral_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
)

// repr writes a value as Python would read it.
func repr(value any) string {
	var items []string
	switch typed := value.(type) {
	case nil:
		return "None"
	case bool:
		return map[bool]string{true: "True", false: "False"}[typed]
	case string:
		return pyliteral.Quote(typed)
	case float64:
		return pyliteral.Float(typed)
	case []any:
		for _, item := range typed {
			items = append(items, repr(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		for key, item := range typed {
			items = append(items, repr(key)+": "+repr(item))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func FuzzLiteral(f *testing.F) {
	for _, seed := range []string{
		"{u'a': (1, -2.5,), 80: None, # note\n}", `[True, False, (), (1), (1,)]`, `[0x1F, 0o644, 1_000, 1e3, 5L]`,
		`'it\'s\n\xe9\u20ac\U0001F600\101\d'`, `r'\n\'' "b" '''c'd'''`, `{"a": [1, -0.5e-3, "\u00e9\n"], "b": {}}`,
		`{'token': hunter2}`, `'hunter2`, `'\N{hunter2}'`, "'''one\ntwo'''", "'one\\\ntwo' \\\n 'three'",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := pyliteral.Parse(text)
		if !strings.Contains(text, "\r") && !strings.HasPrefix(text, "\uFEFF") {
			for _, variant := range []string{"\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
				same, sameErr := pyliteral.Parse(variant)
				require.Equal(t, fmt.Sprint(err), fmt.Sprint(sameErr), "%q", variant)
				require.Equal(t, value, same, "%q", variant)
			}
		}
		if err != nil {
			require.NotContains(t, err.Error(), "hunter2")
			return
		}
		subscripts, assigned, err := pyliteral.ParseAssignment("['a'][-1] = " + repr(value))
		require.NoError(t, err)
		require.Equal(t, []any{"a", int64(-1)}, subscripts)
		require.Equal(t, value, assigned)

		// Of JSON's escapes, Python reads only \/ in another way.
		var asJSON any
		if json.Valid([]byte(text)) && !strings.Contains(text, `\/`) && kjson.Unmarshal([]byte(text), &asJSON) == nil {
			require.Equal(t, asJSON, value)
		}
	})
}
