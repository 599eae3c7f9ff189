package render

import (
	"context"
	"encoding/json"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

func include(files map[string]string) func(string) ([]byte, error) {
	return func(path string) ([]byte, error) {
		if text, ok := files[path]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}
}

func run(t *testing.T, options Options, source string) (string, error) {
	t.Helper()
	var err error
	options.Variables, err = ordered.DecodeMap([]byte(`{"n": 25000000, "cpu": 0.5, "big": 9007199254740993, "null": null, "a-b": 1,
		"words": ["no", "007", "1234e56"], "odd": "<&>{{ x }}", "secret": "hunter2", "m": {"z": 0.5, "a": ["no"]}}`))
	require.NoError(t, err)
	options.Include = include(map[string]string{
		"part": "\ufeff{{ n }}\r\nx", "self": `{% include "self" %}`, "child": `{% extends "child" %}`, "bad": "\n\n{{ $ }}",
	})
	text, err := Render(t.Context(), "app.yaml", []byte(source), options)
	return string(text), err
}

func inBoth(t *testing.T, test func(*testing.T, Options)) {
	t.Parallel()
	for _, engine := range []string{"jinja", "pongo2"} {
		t.Run(engine, func(t *testing.T) { test(t, Options{Engine: engine}) })
	}
}

func requireOutputs(t *testing.T, options Options, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		got, err := run(t, options, source)
		assert.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestJinjaMatchesJinja2(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/jinja2.json")
	require.NoError(t, err)
	var recorded struct {
		Variables *ordered.Map
		Files     map[string]string
		Cases     []struct {
			Template string
			Output   *string
		}
	}
	require.NoError(t, json.Unmarshal(data, &recorded))
	require.NotEmpty(t, recorded.Cases)
	for _, c := range recorded.Cases {
		got, err := Render(t.Context(), "t", []byte(c.Template), Options{Variables: recorded.Variables, Include: include(recorded.Files)})
		if c.Output == nil {
			assert.True(t, fault.Is(err, fault.InvalidTemplate), "%s gave %q", c.Template, got)
		} else if assert.NoError(t, err, c.Template) {
			assert.Equal(t, *c.Output, string(got), c.Template)
		}
	}
}

func TestValuesSurvive(t *testing.T) {
	inBoth(t, func(t *testing.T, options Options) {
		requireOutputs(t, options, map[string]string{
			"{{ n }} {{ cpu }} {{ big }} {{ cpu * 3 }}":        "25000000 0.5 9007199254740993 1.5",
			`{% for v in words %}"{{ v }}"{% endfor %}`:        `"no""007""1234e56"`,
			"${HOME} {{ odd }}":                                "${HOME} <&>{{ x }}",
			"{{ odd|b64encode|b64decode }} {{ n|b64encode }}":  "<&>{{ x }} MjUwMDAwMDA=",
			"{{ m|to_yaml }}":                                  "a:\n  - \"no\"\nz: 0.5",
			"\ufeffa\r\n{% if cpu == 0.5 -%}\r\n b{% endif %}": "a\nb",
			`{% include "part" %}`:                             "25000000\nx",
			"no tags\n":                                        "no tags\n",
		})
	})
}

func TestEngineSpecifics(t *testing.T) {
	t.Parallel()
	requireOutputs(t, Options{Engine: "pongo2", Strict: true}, map[string]string{
		"{% for k, v in m %}{{ forloop.Counter }}{{ k }}={{ v }} {% endfor %}":                   `1a=["no"] 2z=0.5 `,
		"{% verbatim %}{{ $value }}{% endverbatim %}":                                            "{{ $value }}",
		`{{ x|default:cpu }}{{ null }} {{ "c" + cpu }} {{ words|join:"," }}`:                     "0.5 c0.5 no,007,1234e56",
		"{% macro f(a) %}{% filter upper %}{{ a }}{% endfilter %}{% endmacro %}{{ f(words.0) }}": "NO",
	})
	requireOutputs(t, Options{Engine: "none"}, map[string]string{"{{ $value }}": "{{ $value }}"})
	_, err := run(t, Options{Engine: "mustache"}, "a")
	require.True(t, fault.Is(err, fault.InvalidProperty))
}

func TestUndefined(t *testing.T) {
	inBoth(t, func(t *testing.T, options Options) {
		var warnings []string
		options.Warn = func(message string) { warnings = append(warnings, message) }
		requireOutputs(t, options, map[string]string{"{% if x %}{% endif %}\n{{ m.q }}{{ m.q|upper }}": "\n"})
		require.Len(t, warnings, 1)
		require.Contains(t, warnings[0], "app.yaml, line 2: m.q is undefined")
		options.Strict = true
		_, err := run(t, options, "{% if x %}{% endif %}{{ y|upper }}")
		require.ErrorContains(t, err, "y is undefined")
	})
}

func TestErrorsNameThePlaceAndNoValue(t *testing.T) {
	inBoth(t, func(t *testing.T, options Options) {
		for source, want := range map[string]string{
			"\n{{ $value }}": "template_engine: none", "\n{% if n %}\n": "app.yaml, line 2", "\n{{ n n }}\n": "app.yaml, line 2",
			"\n{{ secret|b64decode }}": "app.yaml, line 2", "{% include secret %}": "no file", `{% include "bad" %}`: "bad, line 3",
			`{% ssi "part" %}`: "ssi", "\n{{ secret() }}": "app.yaml, line 2", "\n\n{{ n / 0 }}": "app.yaml, line 3",
		} {
			_, err := run(t, options, source)
			require.ErrorContains(t, err, want, source)
			require.True(t, fault.Is(err, fault.InvalidTemplate), source)
			require.NotContains(t, err.Error(), "hunter2")
		}
	})
}

func TestStopsWithTheContext(t *testing.T) {
	inBoth(t, func(t *testing.T, options Options) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		options.Warn = func(string) { cancel() }
		_, err := Render(ctx, "t", []byte(`{% for a in "abc" %}{{ x }}{% endfor %}`), options)
		require.ErrorIs(t, err, context.Canceled)
	})
}

func TestGarbageGetsATemplateError(t *testing.T) {
	inBoth(t, func(t *testing.T, options Options) {
		words := strings.Fields(`{{ }} {% %} {# #} - + ( ) [ ] { } ' " \ , . : | = % ! é 1 1. 0x 1e n m words if else endif for in endfor is not set raw endraw macro join`)
		random := rand.New(rand.NewPCG(1, 2))
		for range 5000 {
			source := []string{"{{ ", "{% ", "{% if n %}{% "}[random.IntN(3)]
			closer := map[byte]string{'{': " }}", '%': " %}"}[source[1]]
			for range random.IntN(7) {
				source += words[random.IntN(len(words))] + " "[:random.IntN(2)]
			}
			if _, err := run(t, options, source+closer); err != nil {
				require.True(t, fault.Is(err, fault.InvalidTemplate), source)
				require.False(t, options.Engine == "jinja" && strings.Contains(err.Error(), "cannot evaluate"), "panic on %s", source)
			}
		}
	})
}
