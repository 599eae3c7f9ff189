package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/gitserver"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// The user has no PATH, so the git program is out of reach.
func TestAKustomizationOverEachGitTransport(t *testing.T) {
	t.Parallel()
	sandboxtest.NeedRender(t)
	const token, password = "git-token-5f2c", "generated-password-9d1e"
	for _, transport := range []string{"https", "ssh", "file"} {
		t.Run(transport, func(t *testing.T) {
			u := newUser(t)
			repo := gitserver.New(t)
			first := repo.Commit(map[string]string{
				"base/kustomization.yaml": "resources: [kept.yaml, dropped.yaml]\n",
				"base/kept.yaml":          configManifest("kept", "one"),
				"base/dropped.yaml":       configManifest("dropped", "one"),
				"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\ngeneratorOptions: {disableNameSuffixHash: true}\n" +
					"secretGenerator: [{name: login, literals: [password=" + password + "]}]\n",
			})
			repo.Git("tag", "-a", "-m", "Release", "v1")
			second := repo.Commit(map[string]string{"base/kustomization.yaml": "resources: [kept.yaml]\n", "base/kept.yaml": configManifest("kept", "two")})

			url, file := repo.FileURL(), map[string]string{}
			switch transport {
			case "https":
				url, file["ca_cert"] = repo.HTTPS(token)
				file["token"] = token
			case "ssh":
				url, file["ssh_key"], file["known_hosts"] = repo.SSH()
			}
			run := func(status int, command, ref string) string {
				file["resource_path"] = "git::" + url + "//prod?ref=" + ref
				encoded, err := json.Marshal(file)
				require.NoError(t, err)
				output := u.with(status, command, fmt.Sprintf("  app:\n    type: cloudify.nodes.kubernetes.resources.FileDefinedResource\n"+
					"    properties: {options: {namespace: %s}, file: %s}\n", u.namespace, encoded))
				for _, secret := range []string{token, password, "PRIVATE KEY"} {
					require.NotContains(t, output, secret)
				}
				return output
			}

			run(0, "install", "v1")
			require.True(t, u.has("ConfigMap", "prod-dropped"))
			require.True(t, u.has("Secret", "prod-login"))
			require.Contains(t, u.stored(), first)
			require.NotContains(t, u.stored(), password)

			require.Contains(t, run(1, "update", "v9"), `no branch, tag or commit "v9"`)
			require.True(t, u.has("ConfigMap", "prod-dropped"))

			run(0, "update", "main")
			require.Equal(t, "two", (&applier{user: u}).value("prod-kept"))
			require.False(t, u.has("ConfigMap", "prod-dropped"))
			require.Contains(t, u.stored(), second)

			require.NoError(t, os.RemoveAll(repo.Dir))
			u.run(0, "uninstall", "-d", "app")
			require.Empty(t, strings.TrimSpace(u.cluster.Kubectl(t, "get", "secrets", "-n", u.namespace, "-o", "name")))
			require.False(t, u.has("ConfigMap", "prod-kept"))
		})
	}
}
