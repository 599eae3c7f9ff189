// Package limittest holds tests to the figures in docs/limits.md. A limit is
// named by the first cell of its row.
package limittest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func checkout(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		require.NotEqual(t, dir, filepath.Dir(dir), "the test runs outside the checkout")
		dir = filepath.Dir(dir)
	}
}

// table maps each limit's name to its figure, as written.
func table(t testing.TB) map[string]string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(checkout(t), "docs", "limits.md"))
	require.NoError(t, err)
	figures := map[string]string{}
	for line := range strings.Lines(string(page)) {
		if cells := strings.Split(line, "|"); len(cells) > 3 && strings.ContainsAny(cells[2], "0123456789") {
			figures[strings.TrimSpace(cells[1])] = strings.TrimSpace(cells[2])
		}
	}
	return figures
}

// Stated returns a limit as a count, in bytes or in nanoseconds.
func Stated(t testing.TB, name string) int {
	t.Helper()
	digits, unit, _ := strings.Cut(strings.ReplaceAll(table(t)[name], ",", ""), " ")
	number, err := strconv.Atoi(digits)
	factor := map[string]int{"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "minute": int(time.Minute)}[strings.TrimSuffix(unit, "s")]
	require.True(t, err == nil && factor > 0, "docs/limits.md states no limit %q", name)
	return number * factor
}

// Pin requires the program's figure to be the stated one.
func Pin[Figure ~int | ~int64](t testing.TB, name string, figure Figure) {
	t.Helper()
	require.Equal(t, Stated(t, name), int(figure), name)
}

// BothSides requires try to accept the stated amount, and to refuse one more with the figure in its message.
func BothSides(t testing.TB, name string, try func(amount int) error) {
	t.Helper()
	limit := Stated(t, name)
	require.NoError(t, try(limit), "at the limit: %s", name)
	err := try(limit + 1)
	require.Error(t, err, "past the limit: %s", name)
	require.Regexp(t, Pattern(t, name), err.Error(), name)
}

// Pattern matches the ways in which a message spells a limit.
func Pattern(t testing.TB, name string) string {
	t.Helper()
	limit := Stated(t, name)
	return `\b(` + table(t)[name] + "|" + strconv.Itoa(limit) + "|" + time.Duration(limit).String() + `)\b`
}
