package blueprint

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// serveFiles returns the URL of a server that wants a password, with that password in it.
func serveFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, found := files[r.URL.Path]
		switch _, password, _ := r.BasicAuth(); {
		case password != "hunter2":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/endless/"):
			_, _ = w.Write([]byte("imports: [more/x.yaml]"))
		case found:
			_, _ = w.Write([]byte(text))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "://", "://me:hunter2@", 1)
}

func TestImportsByURL(t *testing.T) {
	t.Parallel()
	site := serveFiles(t, map[string]string{
		"/lib/a.yaml": "imports: [sub/b.yaml, plugin.yaml, cloudify/types/types.yaml]\nnode_types: {shop: {derived_from: base}}",
		"/lib/sub/b.yaml": "\ufeffimports: ['../a.yaml?token=hunter2']\r\n" +
			"node_types: {base: {derived_from: cloudify.kubernetes.resources.Pod, properties: {town: {default: Orléans}}}}",
		"/wrong.yaml": "node_types:\n  shop: {derived_from: cloudify.nodes.Rot}",
		"/local.yaml": "imports: ['file:///x.yaml']",
	})
	importing := func(path string) string {
		return version + "imports:\n  - " + site + path + "?token=hunter2\nnode_templates: {a: {type: shop}}\n"
	}
	b, err := load(t, importing("/lib/a.yaml"))
	require.NoError(t, err)
	require.Equal(t, "Orléans", b.Node("a").Properties.Get("town"))
	stored, err := json.Marshal(b)
	require.NoError(t, err)
	require.NotContains(t, string(stored), "hunter2")

	for path, want := range map[string]string{
		"/wrong.yaml":     `/wrong.yaml:2: unknown node type "cloudify.nodes.Rot"`,
		"/absent.yaml":    "/absent.yaml: the server answered 404",
		"/local.yaml":     "URL is malformed",
		"/endless/x.yaml": "more than the limit of 500 imports",
	} {
		said := findingsOf(t, importing(path))
		require.Contains(t, said.Errors.Error(), want)
		shown, err := json.Marshal(said)
		require.NoError(t, err)
		require.NotContains(t, string(shown), "hunter2")
	}
}

func TestCancellingEndsADownload(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer server.Close()
	_, err := Load(ctx, writeBlueprint(t, version+"imports: ['"+server.URL+"/a.yaml']\n"+rootNode))
	require.ErrorIs(t, err, context.Canceled)
}

func TestLocalImports(t *testing.T) {
	t.Parallel()
	dir := writeBlueprint(t, "",
		"app/blueprint.yaml", version+`imports: [types.yaml, ../common/a.yaml, link.yaml, {'plugin:cloudify-kubernetes-plugin': {}}]
workflows: {mine: x.y}
node_templates:
  a: {relationships: [{type: cloudify.relationships.depends_on, target: b}]}`,
		"app/types.yaml", "node_types: {cloudify.nodes.Root: {}}\nworkflows: {install: x.y}",
		"app/parts/c.yaml", "node_templates: {b: {type: cloudify.nodes.Root}, c: {type: cloudify.nodes.Volume}}",
		"common/a.yaml", `imports: [parts/c.yaml, ../app/blueprint.yaml]
workflows: {mine: x.z}
node_templates:
  a: {type: cloudify.nodes.Root, relationships: [{type: cloudify.relationships.depends_on, target: c}]}`)
	require.NoError(t, os.Symlink("../common/a.yaml", filepath.Join(dir, "app", "link.yaml")))
	b, err := Load(t.Context(), filepath.Join(dir, "app"))
	require.NoError(t, err)
	links := b.Node("a").Relationships
	require.Equal(t, []string{"b", "c"}, []string{links[0].Target, links[1].Target})
	require.Len(t, b.Warnings, 2)
	require.Contains(t, b.Warnings[0].Message, "outside the blueprint's folder")
}

func TestConstraintsAsCloudifyAppliesThem(t *testing.T) {
	t.Parallel()
	b, err := load(t, header+rootNode+`inputs:
  most: {type: integer, default: 5}
  ports: {type: list, item_type: integer, default: [1], constraints: [{less_or_equal: {get_input: most}}]}
  word: {default: ab, constraints: [{pattern: '[a-z]+\Z', error_message: Use small letters.}]}
`)
	require.NoError(t, err)
	for given, want := range map[string]string{
		"{ports: [5, 1]}":       "",
		"{ports: [9], most: 9}": "",
		"{ports: [1, 6]}":       `each item of input "ports" must meet the constraint less_or_equal`,
		"{word: aB}":            "(Use small letters.)",
	} {
		_, err := b.ResolveInputs(parse(t, given).(*ordered.Map))
		if want == "" {
			require.NoError(t, err, given)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}

func TestADefaultThatCannotBeUsedIsRefusedOnlyIfItIs(t *testing.T) {
	t.Parallel()
	for call, want := range map[string]string{"{get_input: absent}": "no such input", "{get_group_capability: [g, c]}": "get_group_capability"} {
		b, err := load(t, header+rootNode+"inputs: {i: {default: "+call+"}}")
		require.NoError(t, err)
		require.Contains(t, b.Warnings[0].String(), `:4: input "i" must be given`)
		_, err = b.ResolveInputs(nil)
		require.ErrorContains(t, err, want)
		_, err = b.ResolveInputs(parse(t, "{i: x}").(*ordered.Map))
		require.NoError(t, err)
	}
}
