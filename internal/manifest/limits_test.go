package manifest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

func TestLimitsOfAManifest(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	limittest.BothSides(t, "Size of a manifest", func(size int) error {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "m"), nil, 0o600))
		require.NoError(t, os.Truncate(filepath.Join(dir, "m"), int64(size)))
		_, err := manifest.ReadFile(dir, "m")
		return err
	})
	limittest.BothSides(t, "Size of a manifest", func(size int) error {
		_, err := manifest.Decode("m", []byte("{}"+strings.Repeat(" ", size-2)))
		return err
	})
	limittest.BothSides(t, "Objects of a node", func(count int) error {
		_, err := manifest.Decode("m", []byte(strings.Repeat("---\nkind: Pod\n", count)))
		return err
	})
}

func TestLimitsOfYAMLAndLiterals(t *testing.T) {
	t.Parallel()
	read := func(text string) error {
		_, err := yamltext.Documents("m", []byte(text))
		return err
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	limittest.BothSides(t, "Nesting of YAML and JSON", func(depth int) error { return read(nested(depth)) })
	limittest.BothSides(t, "Nesting of YAML and JSON", func(depth int) error { return read(strings.Repeat("- ", depth) + "x") })
	limittest.BothSides(t, "Nesting of a Python literal", func(depth int) error {
		_, err := pyliteral.Parse(nested(depth))
		return err
	})
	limittest.BothSides(t, "Growth by aliases", func(size int) error {
		const part, cost = 1 << 16, 32
		text := func(size int) string { return strings.Repeat("x", size-cost) }
		return read(fmt.Sprintf("[&a %s, &b %s, *b%s]", text(part), text(part+size%part), strings.Repeat(", *a", size/part-1)))
	})
	// The count is of signs, so a comment tries it without the cost of a parse.
	limittest.BothSides(t, "Keys and items", func(count int) error { return read("# " + strings.Repeat(",", count)) })
	for _, sign := range []string{"[", "{", ": ", "-\n", "?\t", "-\u2028"} {
		limittest.BothSides(t, "Keys and items", func(count int) error {
			return yamltext.CheckEntries("m", []byte("a-b:c"+strings.Repeat(sign, count)))
		})
	}
}
