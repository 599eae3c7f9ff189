package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func init() { exampleTests["ci"] = pipelines }

// pipelines runs the files' own commands for two commits, each command in a fresh checkout.
func pipelines(t *testing.T, folder string) {
	for file, commitVariable := range map[string]string{"github-actions.yml": "GITHUB_SHA", "Jenkinsfile": "GIT_COMMIT"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			const password, passwordVariable = `pa$$ "word": #1`, "CFY_KUBE_SECRET_DB_PASSWORD"
			d, text := newDeployment(t, folder), readFile(t, filepath.Join(folder, file))
			require.Contains(t, text, passwordVariable)
			commands := regexp.MustCompile(`(?m)^ +(?:sh ')?cfy-kube ([^'\n]+)`).FindAllStringSubmatch(text, -1)
			require.Len(t, commands, 2)
			plan, deploy := commands[0][1], commands[1][1]
			run := func(arguments, commit string) string {
				command := exec.CommandContext(t.Context(), "sh", "-c", `"$0" `+arguments, sandboxtest.Executable(t))
				command.Dir = t.TempDir()
				require.NoError(t, os.CopyFS(command.Dir, os.DirFS(folder)))
				command.Env = []string{
					"HOME=" + command.Dir, "KUBECONFIG=" + d.cluster.Kubeconfig, "NAMESPACE=" + d.namespace,
					commitVariable + "=" + commit, passwordVariable + "=" + password,
				}
				output, err := command.CombinedOutput()
				require.NoError(t, err, string(output))
				require.NotContains(t, string(output), "pa$$")
				require.NoDirExists(t, filepath.Join(command.Dir, ".cfy-kube"))
				return string(output)
			}

			require.Contains(t, run(plan, "1234e56"), "2 to add")
			require.Nil(t, d.cluster.Get(t, "v1", "Secret", d.namespace, "shop"))
			run(deploy, "1234e56")
			require.Contains(t, run(plan, "0123456"), "0 to add, 1 to change")
			run(deploy, "0123456")
			require.Equal(t, "0123456", field(t, d.object("apps/v1", "Deployment", "shop"), "spec", "template", "spec", "containers", 0, "env", 0, "value"))
			require.Equal(t, "cGEkJCAid29yZCI6ICMx", field(t, d.object("v1", "Secret", "shop"), "data", "DB_PASSWORD"))
		})
	}
}
