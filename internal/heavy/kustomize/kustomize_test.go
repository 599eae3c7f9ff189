package kustomize

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/heavy/git"
	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/gitserver"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

const (
	password  = "hunter2-password"
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: plain}\n"
)

type tree = map[string]string

func project() tree {
	return tree{
		"base/kustomization.yaml": `resources: [web.yaml, service.yaml]
configMapGenerator:
- {name: settings, literals: [MODE=base], envs: [settings.env], files: [logo=logo.bin]}
`,
		"base/settings.env": "COLOUR=blue\nSIZE=2\n",
		"base/logo.bin":     "\xff\xfe\r\n\x00",
		"base/service.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: 80}]}\n",
		"base/web.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
      - name: web
        image: web:1
        args:
        - |
          two
          lines
        envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: login}}]
`,
		"parts/debug@1/kustomization.yml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {debug: 'yes'}\n",
		"overlay/kustomization.yaml": `resources: [../base]
components: [../parts/debug@1]
namePrefix: prod-
images: [{name: web, newTag: "2"}]
secretGenerator: [{name: login, literals: [password=` + password + `]}]
configMapGenerator: [{name: settings, behavior: merge, literals: [MODE=prod]}]
transformers: [plugins]
patches:
- path: replicas.yaml
- target: {kind: Service}
  patch: '[{"op": "replace", "path": "/spec/ports/0/port", "value": 8080}]'
`,
		"overlay/replicas.yaml":              "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 3}\n",
		"overlay/plugins/kustomization.yaml": "resources: [labels.yaml]\n",
		"overlay/plugins/labels.yaml":        "apiVersion: builtin\nkind: LabelTransformer\nmetadata: {name: l}\nlabels: {tier: web}\nfieldSpecs: [{path: metadata/labels, create: true}]\n",
	}
}

func onDisk(t *testing.T, files tree) resource.Folder {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return resource.Folder(dir)
}

func build(t *testing.T, files resource.Files, folder string) (string, error) {
	output, err := New(git.New()).Build(t.Context(), files, folder)
	return string(output), err
}

func TestOutputEqualsKubectls(t *testing.T) {
	t.Parallel()
	folder := onDisk(t, project())
	want := sandboxtest.Shared(t).Kubectl(t, "kustomize", filepath.Join(string(folder), "overlay"))
	require.Contains(t, want, "image: web:2")
	windows := project()
	for name, content := range windows {
		if name != "base/logo.bin" {
			windows[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
		}
	}
	for _, files := range []resource.Files{folder, resource.Hosted{Content: folder.Read}, onDisk(t, windows)} {
		output, err := build(t, files, "overlay")
		require.NoError(t, err)
		require.Equal(t, want, output)
	}
}

func TestAHostsFaultAtAnyReadStaysTransient(t *testing.T) {
	t.Parallel()
	folder := onDisk(t, project())
	for failing := 1; ; failing++ {
		reads := 0
		_, err := build(t, resource.Hosted{Content: func(ctx context.Context, name string) ([]byte, error) {
			if reads++; reads == failing {
				return nil, fault.Transient(fault.Unreachable, "the host is busy")
			}
			return folder.Read(ctx, name)
		}}, "overlay")
		if reads < failing {
			require.NoError(t, err)
			require.Greater(t, reads, len(project()))
			return
		}
		require.ErrorContains(t, err, "the host is busy")
		require.True(t, fault.Of(err).Retryable)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	secret := "secretGenerator: [{name: s, literals: [a=" + password + "]}]\n"
	patcher := "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: " + server.URL + "/p.yaml}"
	for kustomization, want := range map[string]string{
		"":                                "empty",
		"resources: [../bare]":            "bare is neither",
		"resourcez: [a]":                  "resourcez",
		"resources: [absent.yaml]":        "app/absent.yaml is neither",
		"resources: [broken.yaml]":        "app/broken.yaml:",
		"resources: [../../source-root]":  "leaves the blueprint",
		"components: [/source-root/app]":  "leaves the blueprint",
		"resources: [../plain.yaml]":      "not in or below",
		"resources: [.]":                  "cycle",
		"helmCharts: [{name: web}]":       "helm.Release",
		"generators: [exec.yaml]":         "never started",
		"transformers: [patcher.yaml]":    "is remote",
		"validators: ['" + patcher + "']": "is remote",
		"transformers: [../patched]":      "may have only resources",
		"resources: ['git@127.0.0.1:r']":  "127.0.0.1:r is not fetched",
		"bases: ['file:///repo//base']":   "is not fetched",
		"secretGenerator: [{name: s, literals: [" + password + "]}]":                                                                           "literal 1",
		"secretGenerator: [{name: s, literals: [a=" + password + ", a=b]}]":                                                                    "repeats the key",
		"secretGenerator: [{name: s, envs: [latin.env]}]":                                                                                      "UTF-8",
		"secretGenerator: [{name: s, behavior: merge, literals: [a=" + password + "]}]":                                                        "Secret s does not exist",
		secret + "patches: [{patch: 'stringData: " + password + "x'}]":                                                                         "patch",
		secret + `patches: [{target: {kind: Secret}, patch: '[{"op": "remove", "path": "/metadata/name"}]'}]` + "\nresources: [nameless.yaml]": "missing metadata.name",
	} {
		_, err := build(t, onDisk(t, tree{
			"app/kustomization.yaml":     kustomization,
			"app/broken.yaml":            "a: b\n c: [" + password,
			"app/latin.env":              "a=" + password + "\xff",
			"app/nameless.yaml":          "{apiVersion: v1, kind: Secret, stringData: {a: " + password + "}}",
			"app/exec.yaml":              "{apiVersion: example.com/v1, kind: Mine, metadata: {name: m, annotations: {config.kubernetes.io/function: 'exec: {path: ./absent}'}}}",
			"app/patcher.yaml":           patcher,
			"patched/kustomization.yaml": "patches: [{path: p.yaml}]",
			"bare/plain.yaml":            configMap,
			"plain.yaml":                 configMap,
		}), "app")
		require.ErrorContains(t, err, want, kustomization)
		require.False(t, fault.Of(err).Retryable)
		require.NotEqual(t, fault.Internal, fault.Of(err).Reason)
		require.NotContains(t, err.Error(), password)
		require.NotContains(t, err.Error(), base64.StdEncoding.EncodeToString([]byte(password)))
	}
	require.Zero(t, requests.Load())
}

func TestRemoteBasesAndFiles(t *testing.T) {
	t.Parallel()
	repo := gitserver.New(t)
	repo.Commit(project())
	repo.Git("tag", "v1")
	repo.Commit(tree{"overlay/kustomization.yaml": "resources: [../../private]"})
	url := repo.HTTP("")
	web := httptest.NewServer(http.FileServer(http.Dir(onDisk(t, tree{"plain.yaml": configMap, "motd": "hello"}))))
	defer web.Close()
	with := func(kustomization string) (string, error) {
		return build(t, onDisk(t, tree{"kustomization.yaml": kustomization, "private/kustomization.yaml": "namePrefix: x"}), ".")
	}

	output, err := with("resources: ['" + url + "//overlay?ref=v1', " + web.URL + "/plain.yaml]\nconfigMapGenerator: [{name: m, files: [" + web.URL + "/motd]}]")
	require.NoError(t, err)
	for _, text := range []string{"name: prod-web", "name: plain", "motd: hello"} {
		require.Contains(t, output, text)
	}
	_, err = with("resources: [" + url + "/overlay]")
	require.ErrorContains(t, err, "leaves the blueprint or repository")
	_, err = with("resources: [" + repo.HTTP("token") + "//base]")
	require.ErrorContains(t, err, "none of the node's credentials")
}
