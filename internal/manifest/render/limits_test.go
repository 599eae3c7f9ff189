package render

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func rendering(t *testing.T, options Options, template func(amount int) string) func(int) error {
	return func(amount int) error {
		_, err := run(t, options, template(amount))
		require.True(t, err == nil || fault.Is(err, fault.LimitExceeded), err)
		return err
	}
}

func sized(format string) func(int) string {
	return func(n int) string { return strings.ReplaceAll(format, "N", fmt.Sprint(n)) }
}

func looped(times int, body string) string {
	return `{% for a in "` + strings.Repeat("a", times) + `" %}` + body + "{% endfor %}"
}

func TestLimitsOfBothEngines(t *testing.T) {
	inBoth(t, func(t *testing.T, options Options) {
		repeat := strings.Repeat
		of := func(template func(int) string) func(int) error { return rendering(t, options, template) }
		limittest.BothSides(t, "Nesting in a template", of(func(n int) string { return "{{ " + repeat("(", n) + "1" + repeat(")", n) + " }}" }))
		limittest.BothSides(t, "Nesting in a template", of(func(n int) string { return repeat("{% if 1 %}", n) + repeat("{% endif %}", n) }))
		limittest.BothSides(t, "Words of one tag", of(func(n int) string { return "{{ " + repeat("-", 1-n%2) + "1" + repeat("*1", (n-1)/2) + " }}" }))
		limittest.BothSides(t, "Size of a template's tags", of(func(n int) string { return "{{1}}{# a comment #}{{1" + repeat(" ", n-14) + "}}" }))
		limittest.BothSides(t, "Recursion in a template", of(sized("{% macro f(i) %}{% if i > 1 %}{{ f(i - 1) }}{% endif %}{% endmacro %}{{ f(N) }}")))
		limittest.BothSides(t, "Steps of a template", of(func(n int) string { return looped(n/1000, looped(999, "")) + looped(n%1000, "") }))
		limittest.BothSides(t, "Size of a template's text", of(func(n int) string { return looped(n/1024, repeat("x", 1024)) + repeat("x", n%1024) }))
		for _, source := range []string{
			`{% include "self" %}`, `{% extends "child" %}`, "{% macro f(a=f()) %}{% endmacro %}{{ f() }}",
			"{% macro f(a) %}{{ f(a + a) }}{% endmacro %}{{ f(secret) }}",
		} {
			_, err := run(t, options, source)
			require.True(t, fault.Is(err, fault.LimitExceeded), "%s: %v", source, err)
		}
	})
}

func TestLimitsOfJinja(t *testing.T) {
	t.Parallel()
	of := func(template func(int) string) func(int) error { return rendering(t, Options{}, template) }
	limittest.BothSides(t, "Size of a template's text", of(sized("{% set a = 'x' * N %}")))
	limittest.BothSides(t, "Items of a list or range", of(sized("{% set a = range(N) %}")))
	limittest.BothSides(t, "Bits of an integer", of(sized("{{ 2 ** (N - 1) }}")))
	limittest.BothSides(t, "Size of intermediate values", of(func(n int) string {
		return strings.Repeat("{% set a = 'x' * 1048576 %}", n>>20) + strings.Repeat("x", n%(1<<20))
	}))
}

func TestTheTimeLimitEndsALoop(t *testing.T) {
	inBoth(t, func(t *testing.T, options Options) {
		synctest.Test(t, func(t *testing.T) {
			limittest.BothSides(t, "Time of a template", func(nanoseconds int) error {
				options.Warn = func(string) {
					time.Sleep(time.Duration(nanoseconds - 1)) // The limit's own instant is too late.
					synctest.Wait()
				}
				_, err := run(t, options, looped(2, "{{ absent }}"))
				return err
			})
		})
	})
}
