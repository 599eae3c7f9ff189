package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// applier is a user who has manifests, and no blueprint.
type applier struct {
	*user
	stdin string
}

func newApplier(t *testing.T) *applier {
	t.Helper()
	return &applier{user: newUser(t)}
}

func (a *applier) put(name, text string) {
	a.t.Helper()
	path := filepath.Join(a.dir, name)
	require.NoError(a.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(a.t, os.WriteFile(path, []byte(text), 0o600))
}

func (a *applier) apply(status int, args ...string) string {
	a.t.Helper()
	args = append([]string{"apply", "-d", "app", "-n", a.namespace, "--kubeconfig", a.cluster.Kubeconfig}, args...)
	p := &process{Cmd: exec.CommandContext(a.t.Context(), sandboxtest.Executable(a.t), args...)}
	p.Dir, p.Env, p.Stdin, p.Stdout, p.Stderr = a.dir, []string{"HOME=" + a.dir}, strings.NewReader(a.stdin), &p.stdout, &p.stderr
	require.NoError(a.t, p.Start())
	stdout, stderr := a.await(p, status)
	return stdout + stderr
}

func (a *applier) value(name string) any {
	a.t.Helper()
	object := a.cluster.Get(a.t, "v1", "ConfigMap", a.namespace, name)
	require.NotNil(a.t, object, name)
	return object.Object["data"].(map[string]any)["k"]
}

func configManifest(name, value string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  k: %s\n", name, value)
}

func TestApplyInstallsPrunesAndOutlivesItsFiles(t *testing.T) {
	a := newApplier(t)
	a.put("k8s/one.yaml", configManifest("a", `"{{ tag }}"`)+configManifest("b", "b"))
	a.put("k8s/sub/two.yml", configManifest("c", "c"))
	a.put("k8s/README.md", "not a manifest")
	require.Contains(t, a.apply(0, "-Rf", "k8s", "--var", "tag=1.10", "--dry-run"), "3 to add")
	require.NoDirExists(t, filepath.Join(a.dir, ".cfy-kube"))
	require.False(t, a.has("ConfigMap", "a"))
	a.apply(0, "-Rf", "k8s", "--var", "tag=1.10")
	require.Equal(t, "1.10", a.value("a"))
	uid := a.cluster.Get(t, "v1", "ConfigMap", a.namespace, "a").GetUID()

	a.put("k8s/renamed.yaml", configManifest("c", "c")+configManifest("a", `"{{ tag }}"`))
	second := []string{"-f", filepath.Join(a.dir, "k8s", "renamed.yaml"), "--var", "tag=2.0"}
	before := a.stored()
	require.Contains(t, a.apply(0, append(second, "--dry-run")...), "0 to add, 1 to change, 0 to replace, 0 to move, 1 to delete")
	require.Equal(t, before, a.stored())
	a.apply(0, second...)
	require.Equal(t, uid, a.cluster.Get(t, "v1", "ConfigMap", a.namespace, "a").GetUID())
	require.False(t, a.has("ConfigMap", "b"))

	require.NoError(t, os.RemoveAll(filepath.Join(a.dir, "k8s")))
	stored := []string{"-d", "app", "--state-dir", filepath.Join(a.dir, ".cfy-kube")}
	a.dir = t.TempDir()
	a.cluster.Delete(t, "v1", "ConfigMap", a.namespace, "a")
	for _, command := range []string{"status", "drift"} {
		a.run(3, append(stored, command)...)
	}
	for _, command := range []string{"heal", "drift", "update", "status"} {
		a.run(0, append(stored, command)...)
	}
	require.Equal(t, "2.0", a.value("a"))
	a.run(0, append(stored, "uninstall")...)
	require.False(t, a.has("ConfigMap", "a") || a.has("ConfigMap", "c"))
}

func TestApplyTakesExistingObjectsOnlyWhenTold(t *testing.T) {
	a := newApplier(t)
	theirs := configManifest("a", "theirs") + configManifest("b", "theirs")
	a.cluster.Create(t, a.namespace, theirs)
	a.stdin = configManifest("new", "ours") + strings.ReplaceAll(theirs, "theirs", "ours")
	require.Regexp(t, `(?s)/a already exists.*--take-ownership.*/b already exists`, a.apply(1, "-f", "-"))
	require.False(t, a.has("ConfigMap", "new"))
	a.apply(0, "-f", "-", "--take-ownership")
	require.Equal(t, "ours", a.value("a"))
	for _, flag := range []string{"--take-ownership", "--take-ownership=false"} {
		require.Contains(t, a.apply(1, "-f", "-", flag, "-d", "other"), "does not take from another deployment")
	}

	a.cluster.Delete(t, "v1", "ConfigMap", a.namespace, "a")
	a.cluster.Create(t, a.namespace, configManifest("a", "theirs"))
	a.run(1, "heal", "-d", "app")
	a.run(0, "uninstall", "-d", "app")
	require.Equal(t, "theirs", a.value("a"))
	require.False(t, a.has("ConfigMap", "b"))
}

func TestApplyRefusesWhatWouldPruneByAccident(t *testing.T) {
	a := newApplier(t)
	a.put("a.yaml", configManifest("a", "a"))
	a.put("b.yaml", configManifest("b", "b"))
	a.put("empty/notes.txt", "")
	a.put("overlay/kustomization.yaml", "resources: [../a.yaml]")
	a.put("list.json", `{"apiVersion": "v1", "kind": "List", "items": []}`)
	a.apply(0, "-f", "a.yaml", "-f", "b.yaml")
	a.stdin = "# nothing\n---\n"
	require.Contains(t, a.apply(1, "-f", "a.yaml", "-f", "-"), "stdin holds no manifest")
	require.Contains(t, a.apply(1, "-f", "empty"), "holds no manifest")
	require.Contains(t, a.apply(1, "-f", "list.json"), "use uninstall")
	require.Contains(t, a.apply(1, "-f", "overlay/kustomization.yaml"), "name its folder with -f overlay")
	a.stdin = strings.Repeat("#", 16<<20+1)
	require.Contains(t, a.apply(1, "-f", "-"), "larger than 16 MiB")
	node := a.node("c", "ConfigMap", "c", "data: {}")
	require.Contains(t, a.with(1, "install", node), "was made by apply")
	require.Contains(t, a.with(1, "update", node), "was made by apply")
	a.run(0, "install", "app.yaml", "-d", "other", "--kubeconfig", a.cluster.Kubeconfig)
	require.Contains(t, a.apply(1, "-f", "a.yaml", "-d", "other"), "was installed from the blueprint")
	require.True(t, a.has("ConfigMap", "a") && a.has("ConfigMap", "b") && a.has("ConfigMap", "c"))
}

func TestApplyKeepsVariablesAndForeignBracesAsData(t *testing.T) {
	a := newApplier(t)
	const rule = `{{ if $labels.job }}{{ $value | humanize }} {{ humanize $value }}{{ end }} ${#all}`
	a.put("rule.yaml", configManifest("rule", "'"+rule+"'"))
	a.put("a.yaml", configManifest("a", `"{{ nested.get_secret }} {{ tag }} {{ count + 1 }} {{ text }}"`))
	a.put("vars.yaml", "nested: {get_secret: name}\ntag: 1.10\ncount: 2\ntext: loses\n")
	a.apply(0, "-f", "rule.yaml")
	require.Equal(t, rule, a.value("rule"))
	require.Regexp(t, `a.yaml, line 6: .*--var`, a.apply(1, "-f", "a.yaml"))
	require.Contains(t, a.apply(1, "-f", "rule.yaml", "--var", "x=y"), "--template-engine none")
	a.apply(0, "-f", "a.yaml", "--var-file", "vars.yaml", "--var", "text={{ tag }}")
	require.Equal(t, "name 1.10 3 {{ tag }}", a.value("a"))
	a.run(0, "drift", "-d", "app")
}

func TestApplyNeitherShowsNorStoresCredentials(t *testing.T) {
	a := newApplier(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: '{{ password }}', b: '{{ plain }}'}\n")
	}))
	defer server.Close()
	url := strings.Replace(server.URL, "://", "://user:hunter-url@", 1) + "/s.yaml?token=hunter-query"
	shown := a.apply(0, "-f", url, "--secret", "password=hunter-one", "--secret", "name=unused", "--var", "plain=hidden-one")
	shown += a.apply(0, "-f", url, "--secret", "password=hunter-two", "--var", "plain=hidden-two", "--dry-run")
	require.Contains(t, shown, "1 to change")
	require.NotRegexp(t, "hunter|aHVudGVy|hidden|aGlkZGVu", shown)
	require.NotRegexp(t, "hunter|aHVudGVy", a.stored())
	require.Equal(t, "aHVudGVyLW9uZQ==", a.cluster.Get(t, "v1", "Secret", a.namespace, "s").Object["data"].(map[string]any)["a"])
	_, stderr := a.run(1, "drift", "-d", "app")
	require.Contains(t, stderr, "missing secrets: password;")
	a.run(0, "uninstall", "-d", "app")
	require.False(t, a.has("Secret", "s"))
}

func TestApplyReadsEveryEncodingIntoTheContextsNamespace(t *testing.T) {
	a := newApplier(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(configManifest("wide", "{{ 'café' }}{{ ctx.deployment.id }}"))
	require.NoError(t, err)
	a.put("dépôt/wide.yaml", wide)
	a.put("dépôt/été.yaml", "\ufeff"+strings.ReplaceAll(configManifest("windows", "|\n    café\n    app"), "\n", "\r\n"))
	config, err := clientcmd.LoadFromFile(a.cluster.Kubeconfig)
	require.NoError(t, err)
	for _, namespace := range []string{a.namespace, "changed-since"} {
		config.Contexts[config.CurrentContext].Namespace = namespace
		require.NoError(t, clientcmd.WriteToFile(*config, filepath.Join(a.dir, ".kube", "config")))
		a.run(0, "apply", "-f", "dépôt", "-d", "app")
		require.Equal(t, "caféapp", a.value("wide"))
		require.Equal(t, "café\napp\n", a.value("windows"))
	}
}

func TestApplyPrunesOnlyOnceReadyUnlessToldNotToWait(t *testing.T) {
	a := newApplier(t)
	a.stdin = configManifest("old", "old")
	a.apply(0, "-f", "-")
	a.stdin = "apiVersion: v1\nkind: Pod\nmetadata: {name: p, annotations: {sandbox.cfy-kube.io/simulate: fail}}\n" +
		"spec: {restartPolicy: Never, containers: [{name: c, image: nginx}]}\n"
	require.Contains(t, a.apply(1, "-f", "-"), "Pod "+a.namespace+"/p")
	require.True(t, a.has("ConfigMap", "old"))
	a.apply(0, "-f", "-", "--no-wait")
	require.False(t, a.has("ConfigMap", "old"))
	a.run(3, "status", "-d", "app")
}
