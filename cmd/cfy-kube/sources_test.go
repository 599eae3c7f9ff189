package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/gitserver"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestApplyTakesAKustomizationAndGit(t *testing.T) {
	a := newApplier(t)
	sandboxtest.NeedRender(t)
	a.put("base/a.yaml", configManifest("a", "disk"))
	a.put("base/kustomization.yaml", "resources: [a.yaml]")
	a.put("prod/kustomization.yaml", "resources: [../base]\nnamePrefix: prod-")
	repository := gitserver.New(t)
	commit := repository.Commit(map[string]string{"k8s/b.yaml": configManifest("b", "git"), "k8s/sub/c.yaml": "["})
	address := "git::" + strings.Replace(repository.HTTP("hunter22"), "://", "://me:hunter22@", 1)

	said := a.apply(0, "-f", "prod", "-f", address+"//k8s?ref=main")
	require.Contains(t, said, commit)
	require.Equal(t, []any{"disk", "git"}, []any{a.value("prod-a"), a.value("b")})
	said += a.apply(1, "-f", address+"//absent") + a.apply(1, "-Rf", address+"//k8s")
	require.Contains(t, said, "-R does not read the subfolders")
	require.NotContains(t, said+a.stored(), "hunter22")

	a.put("prod/kustomization.yaml", "resources: [../gone]")
	require.Contains(t, a.apply(1, "-f", "prod"), "gone")
	require.NoError(t, os.RemoveAll(repository.Dir))
	a.run(0, "drift", "-d", "app")
}

func TestValidateChecksSourcesWithoutFetchingThem(t *testing.T) {
	a := newApplier(t)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("validate used the network") }))
	t.Cleanup(server.Close)
	validate := func(status int, entries ...string) string {
		a.put("sources.yaml", `tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml, "plugin:cloudify-kubernetes-plugin"]
node_templates:
  web:
    type: cloudify.nodes.kubernetes.resources.MultipleFileDefinedResources
    properties:
      files:
        - `+strings.Join(entries, "\n        - "))
		stdout, stderr := a.run(status, "validate", "sources.yaml")
		return stdout + stderr
	}
	a.put("k8s/a.yaml", configManifest("a", `"{{ $labels.job }}"`))
	a.put("prod/kustomization.yaml", "resources: [../k8s/a.yaml]")
	a.put("broken/a.yaml", "apiVersion: v1\nkind: ConfigMap\n")
	validate(0, "k8s", "prod/", `{resource_path: "`+server.URL+`/a.yaml", headers: {A: {get_secret: a}}}`,
		`{resource_path: "git::`+server.URL+`/r.git//k8s?ref=main", token: {get_secret: t}}`)

	said := validate(1, "broken", "git::"+strings.Replace(server.URL, "://", "://me:hunter22@", 1)+"/r.git?branch=main",
		`{resource_path: "`+server.URL+`", checksum: abc}`, "{resource_path: k8s, token: hunter22}")
	for _, want := range []string{"broken/a.yaml:1", "only ?ref=REF", "checksum must be", "token does not apply"} {
		require.Contains(t, said, want)
	}
	require.NotContains(t, said, "hunter22")
}

func TestReportShowsNoCredentialOfASource(t *testing.T) {
	a := newApplier(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, configManifest("a", "a")) }))
	t.Cleanup(server.Close)
	a.put("sources.yaml", `tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml, "plugin:cloudify-kubernetes-plugin"]
inputs: {from: {}, pass: {}}
node_templates:
  web:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      options: {namespace: `+a.namespace+`}
      file: {resource_path: {get_input: from}, headers: {X-Pass: {get_input: pass}}}
outputs:
  given: {value: [{get_input: from}, {get_input: pass}]}`)
	from := strings.Replace(server.URL, "://", "://me:hunter22-login@", 1) + "/a.yaml?sig=hunter22-query"
	a.run(0, "install", "sources.yaml", "-d", "app", "--kubeconfig", a.cluster.Kubeconfig, "-i", "from="+from, "-i", "pass=hunter22-header")
	a.run(0, "report", "-d", "app", "-o", "report.html")
	page, err := os.ReadFile(filepath.Join(a.dir, "report.html"))
	require.NoError(t, err)
	require.Contains(t, string(page), "/a.yaml")
	require.NotContains(t, string(page), "hunter22")
}
