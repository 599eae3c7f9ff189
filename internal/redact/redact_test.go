package redact

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestText(t *testing.T) {
	var redactor Redactor
	redactor.Add("hunter2-long\n", "line one is secret\nline \"two\" as well", "word", "a")
	for text, want := range map[string]string{
		"token=hunter2-long;":                            "token=***;",
		"aHVudGVyMi1sb25nCg==":                           "***",
		`got "line one is secret\nline \"two\" as well"`: `got "***"`,
		`near: line "two" as well`:                       "near: ***",
		"a word in a password, word":                     "a *** in a password, ***",
	} {
		require.Equal(t, want, redactor.Text(text))
	}
}

func TestValueReachesNestedStrings(t *testing.T) {
	var redactor Redactor
	redactor.Add("hunter2-long")
	masked := redactor.Value(map[string]any{"env": []any{"x=hunter2-long", int64(1)}})
	require.Equal(t, map[string]any{"env": []any{"x=***", int64(1)}}, masked)
}
