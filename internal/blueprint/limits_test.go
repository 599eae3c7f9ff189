package blueprint

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

// loading tries a blueprint with further imports, which are pairs of name and text.
func loading(t *testing.T, text string, imports ...string) error {
	t.Helper()
	names := "cloudify/types/types.yaml"
	for i := 0; i < len(imports); i += 2 {
		names += ", " + imports[i]
	}
	_, err := load(t, version+"imports: ["+names+"]\n"+text, imports...)
	return err
}

func TestLimitsOfImports(t *testing.T) {
	t.Parallel()
	blank := func(size int) string { return "{}" + strings.Repeat(" ", size-2) }
	limittest.BothSides(t, "Size of a blueprint file", func(size int) error { return loading(t, rootNode, "a.yaml", blank(size)) })
	limittest.BothSides(t, "Imported files", func(count int) error {
		var files []string
		for i := range count {
			files = append(files, fmt.Sprint(i, ".yaml"), "{}")
		}
		return loading(t, rootNode, files...)
	})
	limittest.BothSides(t, "Size of all imports", func(size int) error {
		part := blank(size / 5)
		return loading(t, rootNode, "a.yaml", part, "b.yaml", part, "c.yaml", part, "d.yaml", part, "e.yaml", blank(size-4*len(part)))
	})
}

// It is not parallel, since it replaces the default transport.
func TestImportsEndAtTheirTimeLimit(t *testing.T) {
	defer func(original http.RoundTripper) { http.DefaultTransport = original }(http.DefaultTransport)
	synctest.Test(t, func(t *testing.T) {
		loadTwo := func(beyond time.Duration) error {
			http.DefaultTransport = limittest.SlowServer((time.Duration(limittest.Stated(t, "Time of all imports")) + beyond) / 2)
			_, err := load(t, version+"imports: [cloudify/types/types.yaml, 'http://127.0.0.1/a.yaml', 'http://127.0.0.1/b.yaml']\n"+rootNode)
			return err
		}
		require.NoError(t, loadTwo(-time.Second))
		require.Regexp(t, limittest.Pattern(t, "Time of all imports"), loadTwo(time.Second))
	})
}

func TestLimitsOfTypes(t *testing.T) {
	t.Parallel()
	limittest.BothSides(t, "Chain of types", func(length int) error {
		text := "data_types:\n"
		for i := range length {
			text += fmt.Sprintf("  t%d: {derived_from: t%d}\n", i, i+1)
		}
		return loading(t, fmt.Sprintf("%s  t%d: {properties: {}}\n%s", text, length, rootNode))
	})
	limittest.BothSides(t, "Fields of data types", func(count int) error {
		fields := func(prefix string, count int, schema string) (text string) {
			for i := range count {
				text += fmt.Sprintf("%s%d: %s, ", prefix, i, schema)
			}
			return text
		}
		const plain = "{default: 1}"
		return loading(t, "data_types: {row: {properties: {"+fields("f", 499, plain)+"}}}\n"+
			"node_types: {grid: {properties: {"+fields("r", count/500, "{type: row, default: {}}")+fields("f", count%500, plain)+"}}}\n"+
			"node_templates: {a: {type: grid}}")
	})
}

func TestLimitsOfFunctions(t *testing.T) {
	t.Parallel()
	limittest.BothSides(t, "Growth by functions", func(size int) error {
		_, err := (&Blueprint{}).Evaluate(strings.Repeat("x", size-valueCost), Scope{})
		return err
	})
	limittest.BothSides(t, "Chain of references", func(length int) error {
		inputs := parseMap(t, "{i1: x}")
		for i := 1; i < length; i++ {
			inputs.Set(fmt.Sprint("i", i+1), parse(t, fmt.Sprintf("{get_input: i%d}", i)))
		}
		_, err := (&Blueprint{}).Evaluate(parse(t, fmt.Sprintf("{get_input: i%d}", length)), Scope{Inputs: inputs})
		return err
	})
}

func TestLimitsOfInstances(t *testing.T) {
	t.Parallel()
	nodes := func(counts ...any) string {
		text := "inputs: {n: {default: 1}}\nnode_templates:\n"
		for i, count := range counts {
			text += fmt.Sprintf("  n%d: {type: cloudify.nodes.Root, capabilities: {scalable: {properties: {default_instances: %v}}}}\n", i, count)
		}
		return text
	}
	limittest.BothSides(t, "Instances of a node", func(count int) error { return loading(t, nodes(count)) })
	limittest.BothSides(t, "Instances of a deployment", func(count int) error {
		return loading(t, nodes(append(slices.Repeat([]any{1000}, count/1000), count%1000)...))
	})
	limittest.BothSides(t, "Instances of a deployment", func(count int) error {
		b, err := load(t, header+nodes(append(slices.Repeat([]any{1000}, 19), 500, "{get_input: n}")...))
		require.NoError(t, err)
		_, err = b.Scaled(Scope{Inputs: parseMap(t, fmt.Sprintf("{n: %d}", count-19_500))})
		return err
	})
}
