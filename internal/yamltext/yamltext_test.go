package yamltext_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
	kyaml "sigs.k8s.io/yaml"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func asJSON(t *testing.T, text string, dialect yamltext.Dialect) string {
	t.Helper()
	value, err := yamltext.Parse("f", []byte(text), dialect)
	require.NoError(t, err, text)
	encoded, err := ordered.Encode(value)
	require.NoError(t, err)
	return string(encoded)
}

func TestDialects(t *testing.T) {
	t.Parallel()
	for _, row := range [][3]string{
		{`[0644, 0o644, 0x1F, 089, 1_000, 1e3, 1.10, 1.0]`, `[420,420,31,89,1000,1000,1.1,1]`, `[420,"0o644",31,"089",1000,"1e3",1.1,1.0]`},
		{`[on, yes, y, off, NO, n, ~, "on"]`, `[true,true,true,false,false,false,null,"on"]`, `[true,true,"y",false,false,"n",null,"on"]`},
		{`[2024-01-01, 12:30, =, -1:30.5, 1.2.3]`, `["2024-01-01","12:30","=","-1:30.5","1.2.3"]`, `["2024-01-01",750,"=",-90.5,"1.2.3"]`},
		{`[9007199254740993, !!str 1, !!int "2", !!binary aGk=]`, `[9007199254740993,"1",2,"hi"]`, ""},
		{"- é: ! 80\n  ? b\n  ! c: &x ! on\n- !\n- *x", `[{"é":"80","b":null,"c":"on"},"","on"]`, `[{"é":80,"b":null,"c":true},null,true]`},
		{`{8080: a, on: b}`, `{"8080":"a","true":"b"}`, ""},
		{"- &b {a: 1, b: 1}\n- &c {b: 3, c: 3}\n- {a: 2, <<: [*b, *c]}", `[{"a":1,"b":1},{"b":3,"c":3},{"b":1,"c":3,"a":2}]`, ""},
		{"{\n\t\"a\": \"\\/\\ud83d\\ude00\", \"b\": 1e3}", `{"a":"/😀","b":1000}`, `{"a":"/😀","b":1000.0}`},
		{"# nothing\n---\n", "null", ""},
	} {
		if row[2] == "" {
			row[2] = row[1]
		}
		require.Equal(t, row[1], asJSON(t, row[0], yamltext.Kubernetes))
		require.Equal(t, row[2], asJSON(t, row[0], yamltext.Cloudify))
	}
	require.Equal(t, `[{"a":3,"b":2},12345678901234567890123]`, asJSON(t, "[{a: 1, b: 2, a: 3}, 12345678901234567890123]", yamltext.Cloudify))
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	t.Parallel()
	scalars := rapid.OneOf(
		rapid.StringMatching(`[-+]?(0[xob]?)?[0-9_]{0,22}(\.[0-9_]{0,3})?([eE][-+]?[0-9]{1,3})?`),
		rapid.StringMatching(`[-+.0-9_:a-fxo]{1,6}`),
		rapid.StringMatching(`(?i)(y|n|yes|no|on|off|true|false|null|~|\.inf|\.nan)`),
	)
	rapid.Check(t, func(t *rapid.T) {
		for _, scalar := range rapid.SliceOfN(scalars, 30, 30).Draw(t, "scalars") {
			text := []byte("a: " + scalar + "\n")
			got, err := yamltext.Parse("f", text, yamltext.Kubernetes)
			converted, theirErr := kyaml.YAMLToJSON(text)
			if theirErr != nil {
				require.Error(t, err, scalar)
				continue
			}
			require.NoError(t, err, scalar)
			var want map[string]any
			require.NoError(t, kjson.Unmarshal(converted, &want))
			require.Equal(t, want, ordered.Plain(got), scalar)
		}
	})
}

func TestErrorsNameTheLineAndHideTheValue(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a: 1\npin: *hunter2\nb: 2":         "f:2: invalid YAML or JSON: an alias has no anchor",
		"a: 1\npin: !hunter2\n":             "f:2: the YAML tag is not supported",
		"a: 1\npin: !!int hunter2\n":        "f:2: the value cannot be read as !!int",
		"a: &x 1\n---\nb: *x":               "f:3: an alias refers to an anchor in another document",
		"a: &x\n  b: *x":                    "f:2: an alias refers to a value that contains it",
		"a: 1\nb: hunter2\xff\nc: 1":        "f:2: the text is not valid UTF-8",
		"\xff\xfea\x00\n\x00\x00\xd8a\x00":  "f:2: the text is not valid UTF-16",
		"a:\n  b: 1\n  c: 1\n d: hunter2\n": "f:4: invalid YAML",
		"a:\n\tb: 1\n":                      "f:2: invalid YAML",
		"a: 1\nb: \x01\nc: 1":               "f:2: invalid YAML",
		"a: 1\nb: .inf":                     "f:2: JSON has no infinite number",
		"a: 1\nb: {{ hunter2 }}":            "f:2: a key is a map or a list",
		"a: 1\n<<: 1":                       "f:2: << needs a map",
		"{\"a\": 1,\n\"a\": 2}":             `f:2: the key "a" is already set on line 1`,
		"a: 1\n---\nb: 2":                   "f:3: a second document",
	} {
		_, err := yamltext.Parse("f", []byte(text), yamltext.Kubernetes)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
		require.ErrorAs(t, err, new(*yamltext.Error))
		require.True(t, fault.Is(err, fault.InvalidDefinition))
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	repeated := func(mebibytes int) string {
		return "a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", mebibytes*16) + "]\n"
	}
	laughs := "a0: &a0 x\n"
	for i := range 80 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	const growth = yamltext.MaxAliasGrowth >> 20
	for _, text := range []string{nested(yamltext.MaxDepth), repeated(growth - 1)} {
		_, err := yamltext.Parse("f", []byte(text), yamltext.Kubernetes)
		require.NoError(t, err)
	}
	for i, text := range []string{
		nested(yamltext.MaxDepth + 1), nested(20_000), "- &a " + nested(yamltext.MaxDepth-1) + "\n- [*a]",
		laughs, repeated(growth), repeated(growth/2) + "---\n" + repeated(growth/2),
	} {
		_, err := yamltext.Documents("f", []byte(text))
		require.True(t, fault.Is(err, fault.LimitExceeded), "%d: %v", i, err)
	}
}
