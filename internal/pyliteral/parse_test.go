package pyliteral_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
)

func TestParse(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]any{
		"{u'a': (1, -2.5,), 80: None, # note\n}": map[string]any{"a": []any{int64(1), -2.5}, "80": nil},
		`[True, False, (), (1), (1,)]`:           []any{true, false, []any{}, int64(1), []any{int64(1)}},
		`[0x1F, 0o644, 1_000, 1e3, 5L]`:          []any{int64(31), int64(420), int64(1000), 1000.0, int64(5)},
		"\uFEFF[1\\\r\n, #\r'''a\r\nb''']":       []any{int64(1), "a\nb"},
		`9007199254740993`:                       int64(9007199254740993),
		`'it\'s\n\xe9\u20ac\U0001F600\101\d'`:    "it's\né€😀A\\d",
		`r'\n\'' "b" '''c'd'''`:                  `\n\'bc'd`,
	} {
		got, err := pyliteral.Parse(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
}

func TestParseRefusesWhatIsNotData(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		``, `hunter2`, `len('hunter2')`, `1 + 1`, `{'a'}`, `{'a': 1 'b': 2}`, `[,]`, `{[]: 1}`, `'hunter2`, `'\x4'`, `'\ud800'`,
		`1e999`, `inf`, `99999999999999999999`, `b'a'`, "'a\nb'",
	} {
		_, err := pyliteral.Parse(text)
		require.ErrorContains(t, err, "line 1, column ", text)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	t.Parallel()
	const text = `{u'a\u20ac\101': [r'\'', (1.5, None)], "b": '''\x41'''}`
	for end := range len(text) {
		_, err := pyliteral.Parse(text[:end])
		require.Error(t, err, text[:end])
	}
}

func TestDepthLimit(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("[", pyliteral.MaxDepth) + strings.Repeat("]", pyliteral.MaxDepth)
	_, err := pyliteral.Parse(text)
	require.NoError(t, err)
	_, err = pyliteral.Parse("[" + text + "]")
	require.True(t, fault.Is(err, fault.LimitExceeded))
}
