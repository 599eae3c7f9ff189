package main

import (
	"encoding/base64"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

const scriptName = `<script>document.title='ran'</script>`

func (u *user) overview(args ...string) (overview runner.Overview, text string) {
	u.t.Helper()
	text, _ = u.run(0, append([]string{"report", "--json"}, args...)...)
	require.NoError(u.t, json.Unmarshal([]byte(text), &overview))
	return overview, text
}

func TestReportInABrowser(t *testing.T) {
	u := newUser(t)
	const id = "../<b>shop"
	u.run(0, "install", "report/markup.yaml", "-d", id, "-i", "namespace="+u.namespace, "--kubeconfig", u.cluster.Kubeconfig)
	u.cluster.Delete(t, "v1", "ConfigMap", u.namespace, "second")
	path := filepath.Join(u.dir, "b-shop-report.html")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o644))
	stdout, _ := u.run(0, "report", "-d", id)
	require.Equal(t, "Wrote b-shop-report.html\n", stdout)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())

	document, console := browse(t, path)
	require.NotContains(t, console, "Content Security Policy", "the page keeps to its own policy")
	require.Equal(t, []string{id + " not ready"}, textsOf(document, "h1", ""))
	cards := textsOf(document, "g", "node")
	require.Len(t, cards, 2)
	require.Contains(t, cards[0], scriptName)
	require.Contains(t, cards[0], "ConfigMap first")
	require.Contains(t, textsOf(document, "g", "unready"), "ConfigMap second")
	require.Equal(t, []string{"web depends_on " + scriptName}, textsOf(document, "path", "edge"))
	require.Equal(t, []string{scriptName, "web"}, textsOf(document, "span", "name"))
	tracks := textsOf(document, "tr", "track")
	require.Len(t, tracks, 2)
	require.Contains(t, tracks[0], scriptName+" create succeeded")
	require.Contains(t, tracks[1], "web create succeeded")
	require.Contains(t, textsOf(document, "table", "log")[0], "ConfigMap "+u.namespace+"/first")
	require.Equal(t, []string{`</code><img src=x onerror="document.title='ran'">`}, textsOf(document, "code", ""))
	require.Empty(t, textsOf(document, "script", ""))
	require.Empty(t, textsOf(document, "img", ""))
	require.Equal(t, id+" · cfy-kube report", textsOf(document, "title", "")[0])

	// Escaping must hold without the policy. The added script shows that one would have run, and been seen.
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	policy := regexp.MustCompile(`<meta http-equiv="Content-Security-Policy" content="default-src 'none';[^>]*>`)
	require.Regexp(t, policy, string(page))
	page = append(policy.ReplaceAll(page, nil), `<script>document.title += ' unguarded'</script>`...)
	require.NoError(t, os.WriteFile(path, page, 0o600))
	document, _ = browse(t, path)
	require.Equal(t, id+" · cfy-kube report unguarded", textsOf(document, "title", "")[0])
}

func TestReportHoldsNoSecret(t *testing.T) {
	u := newUser(t)
	const given, literal = "given-hunter2-value", "literal-Swordfish"
	token := u.cluster.Config.BearerToken
	inputs, err := json.Marshal(map[string]string{"namespace": u.namespace, "host": u.cluster.Config.Host, "ca": string(u.cluster.Config.CAData), "pass": token})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "inputs.json"), inputs, 0o600))
	u.run(0, "install", "report/secrets.yaml", "-i", "inputs.json", "--secret", "word="+given)

	check := func(args ...string) (runner.Overview, map[string]any) {
		overview, data := u.overview(args...)
		page, _ := u.run(0, append([]string{"report", "-o", "-"}, args...)...)
		require.Contains(t, page, "</html>")
		for _, secret := range []string{given, literal, token} {
			for _, spelling := range []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))} {
				require.NotContains(t, strings.ToLower(data+page), strings.ToLower(strings.TrimRight(spelling, "=")))
			}
		}
		outputs := map[string]any{}
		for _, output := range overview.Outputs {
			outputs[output.Name] = output.Value
		}
		return overview, outputs
	}
	overview, outputs := check("-d", "secrets", "--secret", "word="+given)
	require.Equal(t, runner.HealthReady, overview.Health)
	require.Equal(t, []runner.TopologyCluster{{Name: "master", Server: u.cluster.Config.Host}}, overview.Clusters)
	require.Equal(t, map[string]any{
		"direct": "***", "mirrored": map[string]any{"a": "***", "pin": "***"}, "shouted": "***", "plain": "***",
		"login": "Bearer ***", "copied": "***", "harmless": "vault",
	}, outputs)

	overview, outputs = check("-d", "secrets")
	require.Equal(t, runner.HealthUnknown, overview.Health)
	require.Contains(t, overview.Warnings[0], "missing secrets: word")
	require.Nil(t, outputs["copied"], "what cannot be masked is withheld")
	require.Equal(t, "vault", overview.Nodes[1].Instances[0].Objects[0].Name)

	overview, _ = check("-d", "secrets", "--secret", "word="+given, "-i", "host=https://"+closedAddress(t))
	require.Equal(t, runner.HealthUnknown, overview.Health)
	require.Contains(t, overview.Nodes[1].Instances[0].Message, "127.0.0.1")
	require.Equal(t, runner.HealthUnknown, overview.Nodes[1].Instances[0].Objects[0].Health)
	require.Equal(t, runner.Succeeded, overview.Journal.Outcome)

	// Uninstall needs no secret, and names the object that it waits for.
	u.cluster.Patch(t, "v1", "ConfigMap", u.namespace, given, `{"metadata":{"finalizers":["example.com/hold"]}}`)
	defer u.cluster.Patch(t, "v1", "ConfigMap", u.namespace, given, `{"metadata":{"finalizers":null}}`)
	uninstall := u.start("uninstall", "-d", "secrets")
	sandboxtest.Await(t, "the deletion", func() bool {
		return u.cluster.Get(t, "v1", "ConfigMap", u.namespace, given).GetDeletionTimestamp() != nil
	})
	require.NoError(t, uninstall.Process.Signal(os.Interrupt))
	require.Error(t, uninstall.Wait())
	overview, _ = check("-d", "secrets")
	require.Equal(t, runner.WorkflowUninstall, overview.Journal.Workflow)
	require.Equal(t, runner.Interrupted, overview.Journal.Outcome)
}

func closedAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

func TestGraphAndReportUsage(t *testing.T) {
	u := newUser(t)
	chart, _ := u.run(0, "graph", "report/markup.yaml")
	require.Equal(t, `flowchart BT
  n0["#60;script#62;document#46;title#61;#39;ran#39;#60;#47;script#62;<br>ConfigMap"]
  n1["web<br>ConfigMap"]
  n1 -->|"depends_on"| n0
`, chart)
	data, _ := u.run(0, "graph", "report/secrets.yaml", "--json")
	var topology runner.Topology
	require.NoError(t, json.Unmarshal([]byte(data), &topology))
	require.Equal(t, new(0), topology.Nodes[2].Cluster)

	// With no cluster the install fails, and that is what the report then shows.
	u.run(1, "install", "report/markup.yaml", "-i", "namespace=x")
	stored, _ := u.run(0, "graph", "-d", "markup")
	require.Equal(t, chart, stored)
	overview, _ := u.overview("-d", "markup")
	require.Equal(t, runner.HealthUnready, overview.Health)
	require.Equal(t, runner.Failed, overview.Journal.Outcome)

	u.run(2, "graph")
	u.run(2, "graph", "report/markup.yaml", "-d", "markup")
	u.run(2, "report", "-d", "markup", "-o", "")
	u.run(1, "report", "-d", "absent")
	require.NoFileExists(t, filepath.Join(u.dir, "absent-report.html"))
	_, stderr := u.run(1, "report", "-d", "markup", "-o", "report")
	require.Contains(t, stderr, "not a plain file")
}
