package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

func run(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = Run(t.Context(), args, Options{Version: "1.2.3", Stdout: &out, Stderr: &errs, Executable: os.Executable})
	return status, out.String(), errs.String()
}

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "values.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"":                                     "name a command",
		"instal":                               "install",
		"install":                              "takes BLUEPRINT",
		"install a.yaml --deployment=":         "-d ID",
		"install a.yaml --nope":                "unknown flag",
		"install a.yaml --parallel 0":          "--parallel",
		"install a.yaml --timeout 0":           "--timeout",
		"install a.yaml --secret hunter22":     "NAME=VALUE",
		"uninstall":                            "-d ID",
		"uninstall -d a --secret a= hunter22":  "takes no arguments",
		"execute scale -d a":                   `no workflow "scale"`,
		"execute refresh_and_store_token -d a": "only on a Cloudify manager",
		"execute install -d a -p a=b":          "no parameters",
		"rpc now":                              "no flags or arguments",
		"execute update_resource_definition -d a -p node_instance_id=a": "resource_definition_changes is missing",
	} {
		status, stdout, stderr := run(t, strings.Fields(line)...)
		require.Equal(t, ExitUsage, status, line)
		require.Empty(t, stdout, line)
		require.Contains(t, stderr, want, line)
		require.NotContains(t, stderr, "hunter22", line)
	}
}

func TestAnUnknownDeploymentFailsAndLeavesNoFiles(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "state")
	for _, command := range []string{"uninstall", "outputs", "instances"} {
		status, stdout, _ := run(t, command, "-d", "nope", "--state-dir", dir, "--json")
		require.Equal(t, ExitFailure, status)
		var reply struct{ Error string }
		require.NoError(t, json.Unmarshal([]byte(stdout), &reply))
		require.Contains(t, reply.Error, `no deployment "nope"`)
		require.NoDirExists(t, dir)
	}
}

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	_, stdout, _ := run(t, "--help")
	require.Contains(t, stdout, "\n  rpc ")
	_, stdout, _ = run(t, "version", "--json")
	require.JSONEq(t, `{"version":"1.2.3"}`, stdout)
}

func TestDefaultID(t *testing.T) {
	t.Parallel()
	require.Equal(t, "shop", defaultID("apps/shop/blueprint.yaml"))
	require.Equal(t, "staging", defaultID("apps/shop/staging.yml"))
	require.Equal(t, "cli", defaultID("blueprint.yaml"))
}

func TestSecretsStayTextInEveryEncoding(t *testing.T) {
	t.Parallel()
	const clean = "pin: 0123\nversion: 1.10\nanswer: no\nname: café\naccount: {key: abc, port: 1}\ngiven: file\n"
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, content := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), string(wide), "---\n---\n" + clean} {
		secrets, err := readSecrets(nil, []string{write(t, content), write(t, "")}, []string{"given=a=b,c"})
		require.NoError(t, err)
		require.Equal(t, map[string]string{
			"pin": "0123", "version": "1.10", "answer": "no", "name": "café", "account": `{"key":"abc","port":1}`, "given": "a=b,c",
		}, secrets.named)
	}
}

func TestABadSecretsFileIsNamedButNotShown(t *testing.T) {
	t.Parallel()
	for _, content := range []string{"a=hunter22", "a: *hunter22", "a: #hunter22", "a: !hunter22", "a: &hunter22", "a: 'hunter22", "- hunter22", "a: b\n---\nc: hunter22"} {
		path := write(t, content)
		_, err := readSecrets(nil, []string{path}, nil)
		require.ErrorContains(t, err, path, content)
		require.NotContains(t, err.Error(), "hunter22")
	}
}

func TestInputsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	inputs, err := readInputs([]string{write(t, `{"replicas": 2}`), "replicas=3", "url=a=b,c"})
	require.NoError(t, err)
	require.Equal(t, []runner.Input{
		{Name: "replicas", Value: int64(2)}, {Name: "replicas", Value: runner.Text("3")}, {Name: "url", Value: runner.Text("a=b,c")},
	}, inputs)
	_, err = readInputs([]string{"absent.yaml"})
	require.ErrorContains(t, err, "absent.yaml")
}

func TestProgressHidesSecretsAndControlCharacters(t *testing.T) {
	t.Parallel()
	var a app
	var out strings.Builder
	a.redactor.Add(secretTexts(`{"password": "hunter22"}`)...)
	reporter := newLineReporter(&out, a.clean)
	for range 2 {
		reporter.Report(runner.Event{Kind: runner.EventWarning, InstanceID: "web_a", Message: "hunter22 \x1b[2J\r\u009b\n[db_a] started"})
	}
	require.Equal(t, "[web_a] warning: *** \\u001b[2J\\u000d\\u009b\n  [db_a] started\n", out.String())
}
