package operations_test

import (
	"crypto/sha512"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/gitserver"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const sourceToken = "source-token-marker"

// website serves one page, to those who send sourceToken in some way.
type website struct {
	url      string
	page     atomic.Pointer[string]
	requests atomic.Int32
}

const pageDown = "down"

func newWebsite(t *testing.T, page string) *website {
	site := &website{}
	site.page.Store(&page)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.requests.Add(1)
		switch page := *site.page.Load(); {
		case !strings.Contains(r.Header.Get("Authorization")+r.URL.RawQuery, sourceToken):
			w.WriteHeader(http.StatusUnauthorized)
		case page == pageDown:
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = io.WriteString(w, page)
		}
	}))
	t.Cleanup(server.Close)
	site.url = server.URL + "/app.yaml"
	return site
}

func (s *website) entry(more string) string {
	return fmt.Sprintf(`{resource_path: %q, headers: {Authorization: "Bearer %s\n"}, %s}`, s.url, sourceToken, more)
}

func (w *world) fromEntries(entries ...string) *hosttest.Instance {
	return w.inline("MultipleFileDefinedResources", "{validate_resource_status: false, files: ["+strings.Join(entries, ", ")+"]}")
}

func requireNoSourceToken(t *testing.T, node *hosttest.Instance) {
	t.Helper()
	require.NotContains(t, node.Said()+string(node.Params.Instance.RuntimeProperties), sourceToken)
}

func TestSourceAtURLIsPrunedOnlyByItsContent(t *testing.T) {
	w := newWorld(t)
	site := newWebsite(t, joined(configMap("a", `k: "{{ $labels.job }}"`), configMap("b", "")))
	node := w.fromEntries(fmt.Sprintf("%q", site.url+"?token="+sourceToken), "own.yaml").Set("allow_empty: true").Write("own.yaml", configMap("own", ""))
	node.Done("create")
	require.Equal(t, "{{ $labels.job }}", w.at("ConfigMap", "a", "data", "k"))
	require.Equal(t, "b", node.State("kubernetes", site.url+"#1", "metadata", "name"))

	for page, reason := range map[string]string{
		"": "InvalidDefinition", "[]": "InvalidDefinition", "# gone\n---\n": "InvalidDefinition", `{"message": "log in"}`: "InvalidDefinition",
		"\ufeff\n<!DOCTYPE html>" + sourceToken: "DownloadFailed",
	} {
		site.page.Store(&page)
		require.Contains(t, node.Refuses("update", reason), site.url)
	}
	site.page.Store(new(pageDown))
	node.Fails("update", protocol.CodeRetryable, "DownloadFailed")
	require.NotNil(t, w.get("ConfigMap", "b"))

	site.page.Store(new(configMap("a", "")))
	require.True(t, *node.Done("check_drift").Result.Drift)
	require.Equal(t, "delete", hosttest.Actions(node.Done("update"))["ConfigMap/b"])
	requireNoSourceToken(t, node)

	before := site.requests.Load()
	node.NoCheckpoints = true
	node.Done("check_status")
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "a"))
	require.Equal(t, before, site.requests.Load())
}

func TestSourceChecksum(t *testing.T) {
	w := newWorld(t)
	page := configMap("a", "")
	site := newWebsite(t, page+"\n")
	node := w.fromEntries(site.entry(fmt.Sprintf("checksum: 'sha512:%X'", sha512.Sum512([]byte(page)))))
	require.Contains(t, node.Refuses("create", "DownloadFailed"), "has the checksum sha512:")
	site.page.Store(&page)
	node.Done("create")
	require.NotNil(t, w.get("ConfigMap", "a"))
}

func TestSourceThatFailedAnInstallLetsItBeUninstalled(t *testing.T) {
	w := newWorld(t)
	site := newWebsite(t, pageDown)
	node := w.fromEntries(site.entry(""))
	node.Fails("create", protocol.CodeRetryable, "DownloadFailed")
	node.Done("delete")
	require.Contains(t, node.Said(), "nothing was deleted")

	site.page.Store(new(configMap("a", "")))
	node.Done("create")
	node.Params.Instance.RuntimeProperties = nil
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "a"), "with the state lost, the source names the objects")
}

func TestSourceTemplatesSeeOnlyWhatTheyAreGiven(t *testing.T) {
	w := newWorld(t)
	site := newWebsite(t, configMap("a", `given: "{{ v }} {{ ctx.node.id }}", more: "{{ ctx.node.properties is defined }} {{ ctx.instance.runtime_properties is defined }}"`))
	node := w.fromEntries(site.entry("template_variables: {v: 1}")).Write("private.yaml", configMap("private", ""))
	node.Done("create")
	require.Equal(t, map[string]any{"given": "1 web", "more": "False False"}, w.at("ConfigMap", "a", "data"))

	site.page.Store(new(`{% include "private.yaml" %}`))
	require.Contains(t, node.Refuses("update", "InvalidTemplate"), "cannot be included here")
}

func TestSourceFolder(t *testing.T) {
	w := newWorld(t)
	node := w.node().Set("file: {resource_path: ./k8s}").
		Write("k8s/b.yml", joined(configMap("b", ""), configMap("c", ""))).Write("k8s/a.yaml", configMap("a", `k: "{{ v }}"`)).
		Write("k8s/empty.yaml", "").Write("k8s/.hidden.yaml", "[").Write("k8s/README.md", "[").Write("k8s/sub/d.yaml", "[").Write("none/notes.txt", "")
	var order []string
	for _, change := range node.Done("create").Result.Changes {
		order = append(order, change.Name)
	}
	require.Equal(t, []string{"a", "b", "c"}, order)
	require.Equal(t, "{{ v }}", node.State("kubernetes", "k8s/a.yaml", "data", "k"))
	require.Equal(t, "c", node.State("kubernetes", "k8s/b.yml#1", "metadata", "name"))
	require.Contains(t, node.Said(), "sub is left out")

	node.Set("file: {resource_path: k8s/, template_variables: {v: x}}").Done("update")
	require.Equal(t, "x", w.at("ConfigMap", "a", "data", "k"))
	require.Contains(t, node.Set("{allow_empty: true, file: {resource_path: none}}").Refuses("update", "InvalidDefinition"), "holds no .yaml")
	node.Set("file: {resource_path: absent}").Refuses("update", "FileNotFound")

	// A delete that is mapped to another operation removes only what its inputs name.
	node.Input("file: {resource_path: more}").Write("more/e.yaml", configMap("e", "")).Done("create")
	require.Equal(t, map[string]string{"ConfigMap/e": "delete"}, hosttest.Actions(node.Write("more/e.yaml", "[").Done("delete")))
}

func TestSourceInGit(t *testing.T) {
	w := newWorld(t)
	sandboxtest.NeedRender(t)
	repository := gitserver.New(t)
	first := repository.Commit(map[string]string{
		"k8s/a.yaml": configMap("a", `k: "{{ v }}"`), "k8s/b.yaml": configMap("b", ""),
		"one.yaml": configMap("one", `k: "{% include 'part.txt' %} {{ ctx.node.properties is defined }}"`), "part.txt": "git",
	})
	var fetches atomic.Int32
	handler := repository.Handler(sourceToken)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			fetches.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	address := "git::" + server.URL + gitserver.Path
	withLogin := strings.Replace(address, "://", "://me:"+sourceToken+"@", 1)
	node := w.fromEntries(
		fmt.Sprintf("%q", withLogin+"//k8s?ref=main"),
		fmt.Sprintf("{resource_path: %q, token: %s, template_variables: {}}", address+"//one.yaml?ref=main", sourceToken),
	).Write("part.txt", "blueprint")
	node.Done("create")
	require.EqualValues(t, 1, fetches.Load())
	require.Equal(t, "{{ v }}", node.State("kubernetes", address+"//k8s/a.yaml", "data", "k"))
	require.Equal(t, "git False", w.at("ConfigMap", "one", "data", "k"))
	require.Equal(t, map[string]any{"address": address + "//k8s", "ref": "main", "commit": first}, node.State("git_sources", "0"))

	repository.Git("rm", "k8s/b.yaml")
	second := repository.Commit(nil)
	require.True(t, *node.Done("check_drift").Result.Drift)
	require.Equal(t, first, node.State("git_sources", "0", "commit"))
	require.Equal(t, "delete", hosttest.Actions(node.Done("update"))["ConfigMap/b"])
	require.Equal(t, second, node.State("git_sources", "1", "commit"))

	repository.Git("rm", "k8s/a.yaml")
	repository.Commit(nil)
	require.Contains(t, node.Refuses("update", "FileNotFound"), "k8s")
	requireNoSourceToken(t, node)

	before := fetches.Load()
	node.NoCheckpoints = true
	_, err := node.CallWith(t.Context(), []string{installedAlone(t), "rpc"}, "delete")
	require.NoError(t, err)
	require.Nil(t, w.get("ConfigMap", "a"))
	require.Equal(t, before, fetches.Load())
	require.JSONEq(t, "{}", string(node.Params.Instance.RuntimeProperties))
}

func TestSourceInGitOverSSH(t *testing.T) {
	w := newWorld(t)
	sandboxtest.NeedRender(t)
	repository := gitserver.New(t)
	commit := repository.Commit(map[string]string{"a.yaml": configMap("a", "")})
	url, key, knownHosts := repository.SSH()
	node := w.fromEntries(fmt.Sprintf("{resource_path: %q, ssh_key: %q, known_hosts: %q}", "git::"+url, key, knownHosts))
	node.Done("create")
	require.Equal(t, commit, node.State("git_sources", "0", "commit"))

	node.Set("files: [a.yaml]").Write("a.yaml", configMap("a", "")).Done("update")
	require.Nil(t, node.State("git_sources"))
}

func TestDeleteFindsUnrecordedObjectsBesideASourceThatItSpares(t *testing.T) {
	w := newWorld(t)
	site := newWebsite(t, configMap("remote", ""))
	node := w.fromEntries(site.entry(`overrides: [{patch: {data: {k: v}}}]`), "own.yaml").Write("own.yaml", configMap("a", ""))
	node.NoCheckpoints = true
	node.Done("create")
	beforeKill := node.Params.Instance.RuntimeProperties
	node.Write("own.yaml", joined(configMap("a", ""), configMap("b", ""))).Done("update")
	node.Params.Instance.RuntimeProperties = beforeKill

	node.Done("delete")
	for _, name := range []string{"remote", "a", "b"} {
		require.Nil(t, w.get("ConfigMap", name), name)
	}
}

func TestAMicroservicesAddressIsMaskedLikeAnyOther(t *testing.T) {
	w := newWorld(t)
	site := newWebsite(t, "{apiVersion: v1, kind: "+sourceToken+", metadata: {name: echo}}")
	for _, properties := range []string{"{config_path: %q}", "{config_files: [{file: %q}]}"} {
		node := w.inline("ConfigMap", fmt.Sprintf(properties, site.url+"?token="+sourceToken)).Wait(0)
		node.Params.Node.Type, node.Params.Node.TypeHierarchy = "cloudify.kubernetes.Microservice", nil
		_, err := node.Call(t.Context(), "create")
		require.ErrorContains(t, err, "***")
		requireNoSourceToken(t, node)
	}
}
