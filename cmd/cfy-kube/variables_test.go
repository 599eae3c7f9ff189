package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInputsAndSecretsFromVariables(t *testing.T) {
	u := newUser(t)
	_, stderr := u.run(1, "install", "shop")
	for _, name := range []string{"INPUT_NAMESPACE", "INPUT_HOST", "SECRET_PASSWORD", "SECRET_TOKEN"} {
		require.Contains(t, stderr, "CFY_KUBE_"+name)
	}

	inputs := fmt.Sprintf("export HOST=%s\r\nCA=\"%s\"\r\n", u.cluster.Config.Host, u.cluster.Config.CAData)
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, ".env"), []byte(inputs), 0o600))
	env := []string{
		"CI=true", "CFY_KUBE_INPUT_NAMESPACE=" + u.namespace, "CFY_KUBE_INPUT_host=beaten", "CFY_KUBE_INPUT_OF_ANOTHER=1",
		"CFY_KUBE_SECRET_Password=pa$$" + password, "TOKEN=" + u.cluster.Config.BearerToken,
	}
	term := u.onTerminal(env, "install", "shop", "-i", ".env", "--secret", "TOKEN")
	require.Equal(t, 0, term.wait(), term.raw())
	require.Equal(t, map[string]any{"password": base64.StdEncoding.EncodeToString([]byte("pa$$" + password))},
		u.cluster.Get(t, "v1", "Secret", u.namespace, "login").Object["data"])
	for _, secret := range []string{password, u.cluster.Config.BearerToken} {
		require.NotContains(t, term.raw()+u.stored(), secret)
	}

	term = u.onTerminal([]string{"CFY_KUBE_SECRET_TOKEN="}, "uninstall", "-d", "shop")
	require.Equal(t, 1, term.wait())
	require.Contains(t, term.raw(), "missing secrets: token;")
}

func TestAnExecPluginInheritsNoSecretVariable(t *testing.T) {
	for _, state := range [][]string{nil, {"--state", "cluster"}} {
		t.Run(fmt.Sprint(state), func(t *testing.T) {
			u := newUser(t)
			login := fmt.Sprintf(`export -p >> "$HOME/seen"; echo '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}'`,
				u.cluster.Config.BearerToken)
			kubeconfig := fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: c, namespace: %s}}],
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}],
users: [{name: c, user: {exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: /bin/sh, args: [-c, %q]}}}]}`,
				u.namespace, u.cluster.Config.Host, base64.StdEncoding.EncodeToString(u.cluster.Config.CAData), login)
			require.NoError(t, os.WriteFile(filepath.Join(u.dir, "kubeconfig"), []byte(kubeconfig), 0o600))
			manifest := "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: '{{ db_password }}'}}"
			require.NoError(t, os.WriteFile(filepath.Join(u.dir, "login.yaml"), []byte(manifest), 0o600))

			term := u.onTerminal([]string{"CFY_KUBE_SECRET_DB_PASSWORD=" + password, "BARE=" + password, "OTHER=passed-on"},
				append([]string{"apply", "-f", "login.yaml", "-d", "login", "-n", u.namespace, "--kubeconfig", "kubeconfig", "--secret", "BARE"}, state...)...)
			require.Equal(t, 0, term.wait(), term.screen())
			require.Equal(t, map[string]any{"password": base64.StdEncoding.EncodeToString([]byte(password))},
				u.cluster.Get(t, "v1", "Secret", u.namespace, "login").Object["data"])
			seen, err := os.ReadFile(filepath.Join(u.dir, "seen"))
			require.NoError(t, err)
			require.Contains(t, string(seen), "passed-on")
			require.NotContains(t, string(seen), password)
		})
	}
}
