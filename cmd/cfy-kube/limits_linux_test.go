package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// capped runs the program with 1 GiB of memory and 20 seconds of CPU time. Past either, it crashes or is killed.
func (u *user) capped(status int, stdin io.Reader, args ...string) string {
	u.t.Helper()
	args = append([]string{"-c", `ulimit -d 1048576 && ulimit -t 20 && exec "$0" "$@"`, sandboxtest.Executable(u.t)}, args...)
	p := &process{Cmd: exec.CommandContext(u.t.Context(), "sh", args...)}
	p.Dir, p.Env, p.Stdin, p.Stdout, p.Stderr = u.dir, []string{"HOME=" + u.dir}, stdin, &p.stdout, &p.stderr
	require.NoError(u.t, p.Start())
	stdout, stderr := u.await(p, status)
	require.Less(u.t, len(stdout+stderr), 10_000)
	return stdout + stderr
}

func (u *user) cappedCreate(node *hosttest.Instance) string {
	u.t.Helper()
	params, err := node.Request()
	require.NoError(u.t, err)
	request, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": "create", "params": params})
	require.NoError(u.t, err)
	return u.capped(0, bytes.NewReader(request), "rpc")
}

// doubling makes 60 lines, of which each refers twice to the one before.
func doubling(format string) (text string) {
	for i := range 60 {
		text += fmt.Sprintf(format, i+1, i)
	}
	return text
}

func TestTheWorstInputsAreRefusedUnderACap(t *testing.T) {
	t.Parallel()
	// filled repeats a part up to the size of the largest manifest.
	filled := func(start, part string) func() string {
		return func() string { return start + strings.Repeat(part, (32<<20-len(start))/len(part)) }
	}
	just := func(text string) func() string { return func() string { return text } }
	loops := func(body string) func() string {
		return just(strings.Repeat(`{% for a in "`+strings.Repeat("a", 100)+`" %}`, 20) + body + strings.Repeat("{% endfor %}", 20))
	}
	for _, worst := range []struct {
		limit, engine string
		text          func() string
	}{
		{"Size of a manifest", "none", func() string { return strings.Repeat(" ", 32<<20+1) }},
		{"Keys and items", "none", filled("a: [", "0,")},
		{"Nesting of YAML and JSON", "none", just(strings.Repeat("[", 1_000_000))},
		{"Growth by aliases", "none", just("a0: &a0 x\n" + doubling("a%d: &a%[1]d [*a%d, *a%[2]d]\n"))},
		{"Objects of a node", "none", just(strings.Repeat("---\nkind: Pod\n", 100_000))},
		{"Size of a template's tags", "jinja", filled("", "{{1}}")},
		{"Size of a template's tags", "pongo2", filled("", "x{##}")},
		{"Steps of a template", "jinja", loops("")},
		{"Steps of a template", "pongo2", loops("")},
		{"Size of a template's text", "jinja", loops(strings.Repeat("x", 1000))},
		{"Size of a template's text", "pongo2", loops(strings.Repeat("x", 1000))},
		{"Recursion in a template", "jinja", just(`{% include "app.yaml" %}`)},
		{"Recursion in a template", "pongo2", just("{% macro f() %}{{ f() }}{{ f() }}{% endmacro %}{{ f() }}")},
		{"Items of a list or range", "jinja", just("{{ range(10 ** 12) | list }}")},
		{"Bits of an integer", "jinja", just("{{ 9 ** (9 ** 9) }}")},
		{"Size of intermediate values", "jinja", just(doubling("{%% set a%d = 'x' * (30000000 + %d) %%}"))},
	} {
		t.Run(worst.limit+" "+worst.engine, func(t *testing.T) {
			u := newUser(t)
			file := "file: {resource_path: app.yaml, template_engine: " + worst.engine + "}"
			node := hosttest.WithManifest(t, u.cluster, u.namespace, worst.text()).Set(file).
				Write("blueprint.yaml", limitsHeader+"node_templates: {a: {type: cloudify.nodes.kubernetes.resources.FileDefinedResource, properties: {"+file+"}}}")
			figure := "(limit of|more than) " + limittest.Pattern(t, worst.limit)
			require.Regexp(t, figure+".*LimitExceeded", u.cappedCreate(node))
			require.Regexp(t, figure, u.capped(1, nil, "validate", filepath.Join(node.Params.BlueprintDir, "blueprint.yaml")))
		})
	}
	t.Run("blueprint", func(t *testing.T) {
		a := newApplier(t)
		for limit, text := range map[string]string{
			"Keys and items": "description: [" + strings.Repeat("0,", 8_000_000),
			"Growth by functions": "node_types: {t: {properties: {p: {}}}}\nnode_templates:\n  n0: {type: t, properties: {p: [" + strings.Repeat("0,", 1000) + "]}}\n" +
				doubling("  n%d: {type: t, properties: {p: [{get_property: [n%d, p]}, {get_property: [n%[2]d, p]}]}}\n"),
			"Fields of data types": "node_templates: {a: {type: n}}\nnode_types: {n: {properties: {p: {type: t60, default: {}}}}}\ndata_types:\n  t0: {properties: {}}\n" +
				doubling("  t%d: {properties: {a: {type: t%d, default: {}}, b: {type: t%[2]d, default: {}}}}\n"),
		} {
			a.put("worst.yaml", limitsHeader+text)
			require.Regexp(t, limittest.Pattern(t, limit), a.capped(1, nil, "validate", "worst.yaml"))
		}
	})
	t.Run("request", func(t *testing.T) {
		u := newUser(t)
		zero, err := os.Open("/dev/zero")
		require.NoError(t, err)
		defer zero.Close()
		require.Regexp(t, limittest.Pattern(t, "Size of a request"), u.capped(0, io.LimitReader(zero, 1<<30), "rpc"))
		dense := `{"jsonrpc": "2.0", "id": 1, "method": "create", "params": {"deployment_id": "d", "instance": {"id": "i"},` +
			`"node": {"id": "n", "type": "t", "properties": {"definition": [` + strings.Repeat("0,", 4_000_000) + `0]}}}}`
		require.Regexp(t, limittest.Pattern(t, "Keys and items"), u.capped(0, strings.NewReader(dense), "rpc"))
	})
}

const limitsHeader = "tosca_definitions_version: cloudify_dsl_1_5\nimports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin']\n"
