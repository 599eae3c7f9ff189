package field

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/json"
)

func object(t *testing.T, text string) map[string]any {
	t.Helper()
	var parsed map[string]any
	require.NoError(t, json.Unmarshal([]byte(text), &parsed))
	return parsed
}

func TestMerge(t *testing.T) {
	for name, test := range map[string][3]string{
		"maps":              {`{"a":{"b":1,"c":2}}`, `{"a":{"c":null,"d":{"e":3}}}`, `{"a":{"b":1,"d":{"e":3}}}`},
		"null makes no map": {`{}`, `{"a":{"b":null}}`, `{}`},
		"named lists":       {`{"l":[{"name":"a","x":1,"y":1},{"name":"b"}]}`, `{"l":[{"name":"c"},{"name":"a","x":2}]}`, `{"l":[{"name":"a","x":2,"y":1},{"name":"b"},{"name":"c"}]}`},
		"other lists":       {`{"l":[{"name":"a"},{"port":1}],"m":[1,2]}`, `{"l":[{"name":"a"}],"m":[3]}`, `{"l":[{"name":"a"}],"m":[3]}`},
		"one name twice":    {`{"l":[{"name":"v","at":1}]}`, `{"l":[{"name":"v","at":2},{"name":"v","at":3}]}`, `{"l":[{"name":"v","at":2},{"name":"v","at":3}]}`},
		"empty values":      {`{"l":[{"name":"a"}],"m":{"k":1}}`, `{"l":[],"m":{},"n":{}}`, `{"l":[],"m":{"k":1},"n":{}}`},
	} {
		t.Run(name, func(t *testing.T) {
			merged := object(t, test[0])
			Merge(merged, object(t, test[1]))
			require.Equal(t, object(t, test[2]), merged)
		})
	}
}

func TestDiffNamesTheSmallestFields(t *testing.T) {
	before := object(t, `{"c":[{"name":"a","args":["x","y"]},{"name":"gone"}],"ports":[{"port":1}],"env":[{"name":"1"},{"name":"2"}],"same":1}`)
	after := object(t, `{"c":[{"name":"a","args":["y","x"]}],"ports":[{"port":2}],"env":[{"name":"2"},{"name":"1"}],"same":1,"new":{"a.b":1}}`)
	var paths []string
	for _, difference := range Diff(before, after) {
		paths = append(paths, difference.Path.String())
	}
	require.Equal(t, []string{"c[name=a].args", "c[name=gone]", "env[0].name", "env[1].name", `new["a.b"]`, "ports[0].port"}, paths)
}

func TestMergePatch(t *testing.T) {
	patch := MergePatch(object(t, `{"a":{"b":1,"c":1},"l":[1],"same":1}`), object(t, `{"a":{"b":1,"d":1},"l":[1,2],"same":1}`))
	require.Equal(t, object(t, `{"a":{"c":null,"d":1},"l":[1,2]}`), patch)
}

func TestPatterns(t *testing.T) {
	subject := object(t, `{"hooks":[{"name":"a"},{"name":"b"}],"ports":[{"port":1}]}`)
	for text, want := range map[string][]string{
		".spec.replicas":                     {"spec.replicas"},
		`metadata.annotations["a.b/c"]`:      {`metadata.annotations["a.b/c"]`},
		`metadata.annotations['a.b/c']`:      {`metadata.annotations["a.b/c"]`},
		`metadata.labels.app\.example.com/x`: {`metadata.labels["app.example.com/x"]`},
		"data.app.properties":                {`data["app.properties"]`},
		"hooks[*].config":                    {"hooks[name=a].config", "hooks[name=b].config"},
		"hooks[1].config":                    {"hooks[name=b].config"},
		"hooks[name=absent].config":          nil,
		"ports[*].nodePort":                  {"ports[0].nodePort"},
	} {
		pattern, err := ParsePattern(text)
		require.NoError(t, err, text)
		var paths []string
		for _, path := range pattern.Paths(subject) {
			paths = append(paths, path.String())
		}
		require.Equal(t, want, paths, text)
	}
	for _, text := range []string{"", ".", "a..b", "a.", "a[", "a[]", "a[-1]", "a[x]", `a["b"`, `a["b"]c`, "a.*", "/spec/replicas", "{.spec}", "a b"} {
		_, err := ParsePattern(text)
		require.Error(t, err, text)
	}
}
