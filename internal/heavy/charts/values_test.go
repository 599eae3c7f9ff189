package charts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/cfy-kube/cfy-kube/internal/heavy/charts"
	"github.com/cfy-kube/cfy-kube/internal/release"
)

func set(t *testing.T, name string, value any) map[string]any {
	t.Helper()
	values, err := charts.Values(t.Context(), release.Values{Settings: []release.Setting{{Name: name, Value: value}}}, nil)
	require.NoError(t, err, name)
	return values
}

func TestSetValuesMeanWhatSetMeant(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a", "image.tag", "hosts[1].name", "grid[0][1]", `labels.x\.y/z`} {
		for _, text := range []string{"true", "False", "null", "3", "-3", "0", "007", "1.10", "", "a b", "a=b", "{a,b}", "{1}"} {
			// Without the comma, Helm loses an empty value below an index.
			want, err := strvals.Parse(name + "=" + text + ",")
			require.NoError(t, err)
			require.Equal(t, want, set(t, name, text), "%s=%s", name, text)
		}
	}
	require.Equal(t, map[string]any{"tag": "1.21"}, set(t, "tag", 1.21))
	require.Equal(t, map[string]any{"tag": "2.0"}, set(t, "tag", 2.0))
}

func TestSetValuesKeepTextAndKeysWhole(t *testing.T) {
	t.Parallel()
	for _, value := range []any{"1.10", "a,b", "a=1,b=2", `C:\new`, `{"a":1}`, "{}", "{{ .Release.Name }}", "{a},b", "two\nlines", []any{"1", true}, map[string]any{"x.y/z": "3"}} {
		require.Equal(t, map[string]any{"a": value}, set(t, "a", value))
	}
	for _, name := range []string{`labels.x\.y/z`, `labels.x\\.y/z`, `labels."x\.y/z"`, `labels."x.y/z"`, `labels.'x.y/z'`} {
		require.Equal(t, map[string]any{"labels": map[string]any{"x.y/z": "v"}}, set(t, name, "v"))
	}
}

func TestOrderOfValues(t *testing.T) {
	t.Parallel()
	given := release.Values{
		Files:    []string{"first.yaml"},
		Maps:     []map[string]any{{"c": "map", "d": "map", "deep": map[string]any{"x.y/z": "1.10"}}},
		Settings: []release.Setting{{Name: "f", Value: "set_values"}, {Name: "g", Value: "set_values"}},
	}
	for _, flag := range [][2]string{
		{"set-literal", "i=a,b"}, {"set-file", "h=text,i=text"}, {"set-string", "g=1,h=1"}, {"set", "e=1,f=1"},
		{"set-json", `d="json",e="json"`}, {"set-json", `{"j": [1]}`}, {"values", "second.yaml"},
	} {
		taken, err := given.TakeFlag(flag[0], flag[1])
		require.NoError(t, err)
		require.True(t, taken)
	}
	values, err := charts.Values(t.Context(), given, blueprint(t, map[string]string{
		"first.yaml": "{a: first, b: first, deep: {kept: true}}", "second.yaml": "{b: second, c: second}", "text": "file",
	}))
	require.NoError(t, err)
	require.Equal(t, map[string]any{
		"a": "first", "b": "second", "c": "map", "d": "json", "e": int64(1), "f": "set_values", "g": "1", "h": "file", "i": "a,b",
		"j": []any{1.0}, "deep": map[string]any{"kept": true, "x.y/z": "1.10"},
	}, values)
}

func TestValuesFileIsReadAsHelmReadsItInAnyEncoding(t *testing.T) {
	t.Parallel()
	const clean = "a: &a {n: 3, on: yes, tag: \"1.10\", mode: 0644, day: 2020-01-02}\nb: {<<: *a, n: 4}\nc: 1\nc: ~\ntext: |\n  {{ kept }}\n  two\n---\na: {more: 1.5}\n"
	want, err := loader.LoadValues(strings.NewReader(clean))
	require.NoError(t, err)
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	for _, text := range []string{clean, "\xef\xbb\xbf" + windows, utf16(windows), "---\n# nothing\n---\n" + clean + "---\n"} {
		values, err := charts.Values(t.Context(), release.Values{Files: []string{"empty", "v.yaml"}}, blueprint(t, map[string]string{"v.yaml": text, "empty": ""}))
		require.NoError(t, err)
		require.Equal(t, want, values)
	}
}

func TestErrorsQuoteNoValue(t *testing.T) {
	t.Parallel()
	files := blueprint(t, map[string]string{"open.yaml": "a: 1\nb: \"" + password, "text.yaml": password, "alias.yaml": "a: *" + password})
	faulty := map[string]release.Values{
		"open.yaml":        {Files: []string{"open.yaml"}},
		"text.yaml:1":      {Files: []string{"text.yaml"}},
		"alias.yaml":       {Files: []string{"alias.yaml"}},
		"absent.yaml":      {Files: []string{"absent.yaml"}},
		"flag set is":      {Flags: []release.SetFlag{{Name: "set", Text: "a=b," + password}}},
		"flag set-json is": {Flags: []release.SetFlag{{Name: "set-json", Text: "a=" + password}}},
		"cannot set a.b":   {Settings: []release.Setting{{Name: "a", Value: password}, {Name: "a.b", Value: password}}},
		"cannot set a[x]":  {Settings: []release.Setting{{Name: "a[x]", Value: password}}},
	}
	for _, name := range []string{"a..b", "a.", ".a", `a."b`, "a=" + password} {
		faulty[name+".name must"] = release.Values{Settings: []release.Setting{{Property: strings.ReplaceAll(name, password, "x"), Name: name}}}
	}
	for words, given := range faulty {
		_, err := charts.Values(t.Context(), given, files)
		require.ErrorContains(t, err, strings.ReplaceAll(words, password, "x"))
		require.NotContains(t, err.Error(), password)
	}
}
