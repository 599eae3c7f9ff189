package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const password = "correct-horse-battery"

func (u *user) token() string { return "token=" + u.cluster.Config.BearerToken }

func (u *user) installShop(more ...string) []string {
	return append([]string{
		"install", "shop", "-i", "namespace=" + u.namespace, "-i", "host=" + u.cluster.Config.Host,
		"-i", "ca=" + string(u.cluster.Config.CAData), "--secret", u.token(), "--secret", "password=" + password,
	}, more...)
}

func (u *user) installSlow(more ...string) []string {
	return append([]string{"install", "slow.yaml", "-i", "namespace=" + u.namespace, "--kubeconfig", u.cluster.Kubeconfig}, more...)
}

func TestTheLifeOfADeployment(t *testing.T) {
	u := newUser(t)
	stdout, stderr := u.run(0, u.installShop()...)
	require.Contains(t, stdout, "colour: red")
	for _, secret := range []string{password, u.cluster.Config.BearerToken} {
		require.NotContains(t, stdout+stderr+u.stored(), secret)
	}
	require.Equal(t, map[string]string{"master": "started", "settings": "started", "login": "started"}, u.states("shop"))
	settings := u.cluster.Get(t, "v1", "ConfigMap", u.namespace, "settings")
	login := u.cluster.Get(t, "v1", "Secret", u.namespace, "login")
	require.Equal(t, string(settings.GetUID()), login.GetAnnotations()["settings"])
	require.Equal(t, map[string]any{"password": base64.StdEncoding.EncodeToString([]byte(password))}, login.Object["data"])

	stdout, _ = u.run(0, "execute", "update_resource_definition", "-d", "shop", "--secret", u.token(), "--json",
		"-p", "node_instance_id=settings", "-p", "resource_definition_changes={'data': {'colour': 'blue',},}")
	var result struct {
		Changes []struct{ Name, Action string }
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &result))
	require.Equal(t, []struct{ Name, Action string }{{"settings", "update"}}, result.Changes)
	stdout, _ = u.run(0, "outputs", "-d", "shop", "--json")
	require.JSONEq(t, `{"colour":"blue"}`, stdout)

	// Uninstall needs neither the files nor the secret that only a definition uses.
	require.NoError(t, os.RemoveAll(filepath.Join(u.dir, "shop")))
	_, stderr = u.run(1, "uninstall", "-d", "shop")
	require.Contains(t, stderr, "missing secrets: token;")
	u.run(0, "uninstall", "-d", "shop", "--secret", u.token())
	require.False(t, u.has("ConfigMap", "settings"))
	require.False(t, u.has("Secret", "login"))
	require.NotContains(t, u.stored(), u.namespace)
}

func TestMissingInputsAndSecretsAreNamedAtOnce(t *testing.T) {
	u := newUser(t)
	_, stderr := u.run(1, "install", "shop/blueprint.yaml")
	for _, name := range []string{"namespace", "host", "password", "token"} {
		require.Contains(t, stderr, name)
	}
	u.run(1, "instances", "-d", "shop")
}

func TestLostStateIsRecoveredByInstallingAgain(t *testing.T) {
	u := newUser(t)
	u.run(0, u.installShop()...)
	require.NoError(t, os.RemoveAll(filepath.Join(u.dir, ".cfy-kube")))
	u.run(0, u.installShop()...)
	u.run(0, "uninstall", "-d", "shop", "--secret", u.token())
	require.False(t, u.has("ConfigMap", "settings"))
	require.False(t, u.has("Secret", "login"))
}

func TestABrokenTemplateDoesNotBlockUninstall(t *testing.T) {
	u := newUser(t)
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "shop", "login.yaml"), []byte("{{ ctx.node.id }}: ["), 0o600)) // With ctx, it fails only when its node runs.
	stdout, stderr := u.run(1, u.installShop("--json")...)
	require.True(t, json.Valid([]byte(stdout)), stdout)
	require.Contains(t, stderr, "login.yaml")
	require.True(t, u.has("ConfigMap", "settings"))
	u.run(0, "uninstall", "-d", "shop", "--secret", u.token())
	require.False(t, u.has("ConfigMap", "settings"))
}

func TestTheDefaultIDNeverTakesOverAnotherBlueprintsDeployment(t *testing.T) {
	u := newUser(t)
	u.run(0, u.installShop()...)
	require.NoError(t, os.Rename(filepath.Join(u.dir, "slow.yaml"), filepath.Join(u.dir, "shop.yaml")))
	_, stderr := u.run(1, "install", "shop.yaml")
	require.Contains(t, stderr, "pass -d")
}

func TestATimeoutSaysWhatWasAwaited(t *testing.T) {
	u := newUser(t)
	_, stderr := u.run(1, u.installSlow("--timeout", "5s")...)
	require.Regexp(t, `create: timed out: .*Pod `+u.namespace+`/slow`, stderr)
	require.Equal(t, map[string]string{"pod": "creating", "later": "uninitialized"}, u.states("slow"))
}

func TestCtrlCSavesAndTheDeploymentResumes(t *testing.T) {
	u := newUser(t)
	first := u.start(u.installSlow()...)
	require.Eventually(t, func() bool { return u.has("Pod", "slow") }, time.Minute, 20*time.Millisecond)
	_, stderr := u.run(1, "uninstall", "-d", "slow")
	require.Contains(t, stderr, "is locked by install")
	require.Equal(t, "creating", u.states("slow")["pod"])

	require.NoError(t, first.Process.Signal(os.Interrupt))
	_, stderr = u.await(first, 1)
	require.Contains(t, stderr, "was interrupted")
	require.False(t, u.has("ConfigMap", "later"))

	// The inputs and the kubeconfig are remembered.
	require.NoError(t, replaceInFile(filepath.Join(u.dir, "slow.yaml"), "annotations: {sandbox.cfy-kube.io/simulate: not-ready}", ""))
	u.cluster.Patch(t, "v1", "Pod", u.namespace, "slow", `{"metadata":{"annotations":{"sandbox.cfy-kube.io/simulate":null}}}`)
	u.run(0, "install", "slow.yaml")
	require.True(t, u.has("ConfigMap", "later"))
}

func TestUninstallAfterAKill(t *testing.T) {
	u := newUser(t)
	first := u.start(u.installSlow()...)
	require.Eventually(t, func() bool { return u.has("Pod", "slow") }, time.Minute, 20*time.Millisecond)
	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())
	u.run(0, "uninstall", "-d", "slow")
	require.False(t, u.has("Pod", "slow"))
}

func replaceInFile(path, old, replacement string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, bytes.ReplaceAll(data, []byte(old), []byte(replacement)), 0o600)
}
