package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

func TestEveryCommandHasAGroupExamplesAndJSON(t *testing.T) {
	t.Parallel()
	for _, command := range (&app{}).root().Commands() {
		name := command.Name()
		require.NotEmpty(t, command.GroupID, "%s needs a place in groupCommands", name)
		status, stdout, _ := run(t, name, "--help")
		require.Equal(t, ExitSuccess, status, name)
		require.Contains(t, stdout, "Examples:\n", name)
		require.Contains(t, command.Example, "cfy-kube "+name)
		for _, word := range strings.Fields(command.Example) {
			if flag, isFlag := strings.CutPrefix(word, "--"); isFlag {
				flag, _, _ = strings.Cut(flag, "=")
				require.NotNil(t, command.Flag(flag), "an example of %s has --%s", name, flag)
			}
		}
		_, stdout, _ = run(t, name, "--json", "--state-dir", t.TempDir(), "--kubeconfig", "absent")
		require.True(t, json.Valid([]byte(stdout)), "%s --json: %s", name, stdout)
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, id := range []string{"shop", "shop-2", "sh$(id)", "wiki"} {
		require.NoError(t, store.Folder(dir).SaveDeployment(t.Context(), &store.Deployment{ID: id, Blueprint: usualApplication("default")}))
	}
	for line, want := range map[string]string{
		"status --state-dir " + dir + " -d sh":                 "shop\nshop-2\n:4\n",
		"status --state cluster --state-dir " + dir + " -d sh": ":4\n",
		"execute check_":           "check_status\ncheck_drift\n:4\n",
		"install a":                "yaml\nyml\n:8\n",
		"install --secrets-file a": ":0\n",
		"uninstall a":              ":4\n",
	} {
		_, stdout, _ := run(t, append([]string{"__complete"}, strings.Fields(line)...)...)
		require.Equal(t, want, stdout, line)
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		_, stdout, _ := run(t, "completion", shell)
		require.Contains(t, stdout, "__complete", shell)
		require.NotContains(t, stdout, `\u00`, shell)
	}
	status, _, _ := run(t, "completion", "csh")
	require.Equal(t, ExitUsage, status)
}
