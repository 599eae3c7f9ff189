package operations_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/chartserver"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// chartRelease is the Release "shop" of a chart from chartserver, beside the given Repo and Registry nodes.
func chartRelease(t *testing.T, w *world, config, flags string, servers ...*hosttest.Instance) *hosttest.Instance {
	t.Helper()
	sandboxtest.NeedRender(t)
	node := w.node()
	node.Params.Node.Type = "cloudify.nodes.helm.Release"
	for _, name := range []string{"options", "file", "validate_resource_status"} {
		node.Properties.Delete(name)
	}
	for _, server := range servers {
		params, err := server.Request()
		require.NoError(t, err)
		node.Params.Relationships = append(node.Params.Relationships, protocol.Relationship{
			Type: "cloudify.relationships.depends_on", Target: protocol.Target{Node: params.Node, Instance: params.Instance},
		})
	}
	return node.Set(fmt.Sprintf("resource_config: {name: shop, %s, flags: [{name: namespace, value: %s}, %s]}", config, w.namespace, flags))
}

func TestReleaseInstallsFromEverySource(t *testing.T) {
	t.Parallel()
	for _, source := range []string{"folder", "archive", "url", "repo node", "repo flag", "registry"} {
		t.Run(source, func(t *testing.T) {
			w := newWorld(t)
			repo, registry := chartserver.NewRepo(t, lockedCharts).Add("web", "1.2.0", "2.0.0"), chartserver.NewRegistry(t, lockedCharts)
			registry.Push("web", "1.2.0")
			registry.Push("web", "2.0.0")
			const version = "{name: version, value: ^1}"
			given := map[string]struct{ chart, flags string }{
				"folder":    {"charts/web", ""},
				"archive":   {"web.tgz", ""},
				"url":       {repo.URL + "/web-1.2.0.tgz", chartLogin},
				"repo node": {"shop/web", version},
				"repo flag": {"web", version + ", {name: repo, value: " + repo.URL + "}, " + chartLogin},
				"registry":  {"oci://" + registry.Host + "/charts/web", version},
			}[source]
			servers := map[string][]*hosttest.Instance{
				"repo node": {chartSourceNode(t, "Repo", "resource_config: {name: shop, repo_url: "+repo.URL+", flags: ["+chartLogin+"]}")},
				"registry":  {chartSourceNode(t, "Registry", "resource_config: {host: "+registry.Host+", flags: [{name: plain-http}, "+chartLogin+"]}")},
			}[source]
			files := chartserver.Files("web", "1.2.0")
			node := chartRelease(t, w, "chart: "+given.chart, given.flags, servers...).Write("web.tgz", string(chartserver.Pack(t, "web", files)))
			for name, content := range files {
				node.Write("charts/web/"+name, content)
			}
			node.Done("create")
			require.Equal(t, "1.2.0", w.at("ConfigMap", "shop-web", "data", "version"))
			require.NotContains(t, node.Said()+string(node.Params.Instance.RuntimeProperties), chartPassword)
			repo.Close()
			registry.Close()
			node.Params.BlueprintDir = t.TempDir()
			node.Done("delete")
			require.Nil(t, w.get("ConfigMap", "shop-web"))
		})
	}
}

func TestValuesReachTheChartUnchanged(t *testing.T) {
	w, repo := newWorld(t), chartserver.NewRepo(t, chartserver.Options{}).Add("web", "1.0.0", "2.0.0")
	const awkward = `{tag: "1.10", list: "a,b", x.y/z: v}`
	node := chartRelease(t, w, "chart: "+repo.URL+"/web-1.0.0.tgz, values_file: values.yaml, values: {map: "+awkward+`}, set_values: [
  {name: set.tag, value: "1.10"}, {name: set.list, value: "a,b"}, {name: 'set.x\.y/z', value: v}, {name: replicas, value: "3"}]`, "").
		Write("values.yaml", "file: "+awkward)
	want := map[string]any{"tag": "1.10", "list": "a,b", "x.y/z": "v"}
	reached := func() (values map[string]any) {
		require.NoError(t, json.Unmarshal(fmt.Append(nil, w.at("ConfigMap", "shop-web", "data", "values")), &values))
		return values
	}
	node.Input(`{chart: "", values_file: "", set_values: []}`).Done("create")
	require.Equal(t, map[string]any{"file": want, "map": want, "set": want, "replicas": 3.0}, reached())

	node.Write("other.yaml", "other: true").Input("{chart: " + repo.URL + "/web-2.0.0.tgz, values_file: other.yaml, set_values: [{name: replicas, value: 5}]}").Done("update")
	require.Equal(t, map[string]any{"other": true, "map": want, "set": want, "replicas": 5.0}, reached())
	require.Equal(t, "2.0.0", w.at("ConfigMap", "shop-web", "data", "version"))
}
