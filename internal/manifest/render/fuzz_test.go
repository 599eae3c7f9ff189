package render

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

func FuzzJinja(f *testing.F) {
	data, err := os.ReadFile("testdata/jinja2.json")
	require.NoError(f, err)
	var recorded struct {
		Variables *ordered.Map
		Files     map[string]string
		Cases     []struct{ Template string }
	}
	require.NoError(f, json.Unmarshal(data, &recorded))
	for _, c := range recorded.Cases {
		f.Add(c.Template)
	}
	for _, seed := range []string{"{{ pin + 1 }}", "{% include pin %}", "{{ m[pin].a }}", "{{ pin % 1 }}", "{{ [1] | map(pin) | list }}", "{{ pin.format(a) }}"} {
		f.Add(seed)
	}
	recorded.Variables.Set("pin", "hunter2")
	variables, err := ordered.Encode(recorded.Variables)
	require.NoError(f, err)

	f.Fuzz(func(t *testing.T, source string) {
		// The limits allow a template more work than fuzzing can wait for.
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		render := func(source string) (string, error) {
			var warnings []string
			text, err := Render(ctx, "t", []byte(source), Options{
				Variables: recorded.Variables, Include: include(recorded.Files), Warn: func(message string) { warnings = append(warnings, message) },
			})
			if !strings.Contains(source, "hunter") {
				require.NotContains(t, fmt.Sprint(err, warnings), "hunter2")
			}
			require.NotContains(t, fmt.Sprint(err), "the engine cannot evaluate", "a panic was recovered")
			return string(text), err
		}
		text, err := render(source)
		after, _ := ordered.Encode(recorded.Variables)
		require.Equal(t, string(variables), string(after))
		if !utf8.ValidString(source) || strings.ContainsAny(source, "\x00\r\uFEFF") {
			return
		}
		same, sameErr := render("\uFEFF" + strings.ReplaceAll(source, "\n", "\r\n"))
		_, syntaxErr := CheckSyntax(ctx, "t", []byte(source), "jinja")
		switch {
		case ctx.Err() != nil:
		case err != nil:
			require.True(t, fault.Is(err, fault.InvalidTemplate) || fault.Is(err, fault.LimitExceeded), err)
			require.EqualError(t, sameErr, err.Error())
		default:
			require.NoError(t, syntaxErr)
			require.NoError(t, sameErr)
			require.Equal(t, text, same)
		}
	})
}
