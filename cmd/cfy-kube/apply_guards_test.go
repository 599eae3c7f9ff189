package main

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestApplyDeletesNothingForAForgottenR(t *testing.T) {
	a := newApplier(t)
	a.put("k8s/a.yaml", configManifest("a", "a"))
	a.put("k8s/sub/b.yaml", configManifest("b", "b"))
	require.NoError(t, os.Symlink("sub", filepath.Join(a.dir, "k8s", "link")))
	require.Contains(t, a.apply(0, "-Rf", "k8s"), "the link k8s/link is left out")
	before := a.stored()
	// The next job has its files in another place.
	require.NoError(t, os.Rename(filepath.Join(a.dir, "k8s"), filepath.Join(a.dir, "moved")))
	for _, flag := range []string{"--dry-run", "--allow-data-loss"} {
		require.Contains(t, a.apply(1, "-f", "moved", flag), "/b would be deleted, and this command lacks what the last apply had: -R;")
	}
	require.Equal(t, before, a.stored())
	require.True(t, a.has("ConfigMap", "b"))
	a.apply(0, "-f", "moved", "--allow-prune")
	require.False(t, a.has("ConfigMap", "b"))
}

func TestApplyDeletesNothingForAForgottenVariable(t *testing.T) {
	a := newApplier(t)
	a.stdin = configManifest("a", "a") + "{% if extra is defined %}\n" + configManifest("b", "b") + "{% endif %}\n" +
		configManifest("c", `"{{ word | default('none') }}"`)
	a.apply(0, "-f", "-", "--var", "extra=yes", "--var", "unused=x", "--secret", "word=hunter")
	require.Contains(t, a.apply(1, "-f", "-"), "had: a value for extra, a value for word;")
	require.True(t, a.has("ConfigMap", "b"))
	a.apply(0, "-f", "-", "--var", "extra=yes")
	require.Equal(t, "none", a.value("c"), "what deletes nothing needs no consent")
	a.stdin = configManifest("a", "a")
	a.apply(0, "-f", "-")
	require.False(t, a.has("ConfigMap", "b"), "the variable went with its tag")
}

func TestApplyAdvisesFlagsNotProperties(t *testing.T) {
	a := newApplier(t)
	a.cluster.Create(t, a.namespace, configManifest("theirs", "x"))
	a.stdin = configManifest("held", "x") + "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: disk}\n" + claim + "\n"
	a.apply(0, "-f", "-", "-d", "other", "--no-wait")
	for _, c := range []struct{ manifest, flag, advice string }{
		{configManifest("theirs", "x"), "-dapp", "; choose another name, or apply with --take-ownership\n"},
		{configManifest("held", "x"), "-dapp", "; choose another name, or remove it there, since --take-ownership does not take from another deployment\n"},
		{configManifest("held", "x"), "--take-ownership", ", and --take-ownership does not take from another deployment; remove it there first\n"},
		{configManifest("a", "{{ tag }}"), "-dapp", "tag is undefined; give it with --var, --var-file or --secret"},
		{configManifest("a", "{{ $x }}"), "--var=x=y", "; if the braces are meant for another program"},
		{"{% if false %}{% endif %}", "-dapp", "; check its conditions and variables, or use uninstall to delete everything\n"},
		{configManifest("held", "x"), "-dother", "--allow-data-loss"},
	} {
		a.stdin = c.manifest
		shown := a.apply(1, "-f", "-", c.flag)
		require.Contains(t, shown, c.advice)
		require.NotRegexp(t, "use_if_exists|take_ownership|_variables|allow_empty|allow_data_loss", shown)
	}
	require.Contains(t, a.apply(2, "-f", "-", "-f", "-"), "only once")
}

func TestApplyKeepsEveryCharacterOfASecret(t *testing.T) {
	a := newApplier(t)
	const password = `hunter"é \n #x: 'y`
	a.stdin = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  password: {{ password | tojson }}\n"
	require.NotContains(t, a.apply(0, "-f", "-", "--secret", "password="+password), "hunter")
	require.Equal(t, map[string]any{"password": base64.StdEncoding.EncodeToString([]byte(password))},
		a.cluster.Get(t, "v1", "Secret", a.namespace, "s").Object["data"])
	require.NotRegexp(t, "hunter|aHVudGVy", a.stored())
}
