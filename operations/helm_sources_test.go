package operations_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/chartserver"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/cloudmock"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	chartPassword = "open-sesame-42"
	chartLogin    = "{name: username, value: robot}, {name: password, value: " + chartPassword + "}"
)

var lockedCharts = chartserver.Options{Username: "robot", Password: chartPassword}

// chartSourceNode is a Repo, Registry or Binary, which knows of no cluster.
func chartSourceNode(t *testing.T, shortType, properties string) *hosttest.Instance {
	t.Helper()
	sandboxtest.NeedRender(t)
	node := hosttest.New(t, sandboxtest.Shared(t), "default", "")
	node.Params.Node = protocol.Node{ID: shortType, Type: "cloudify.nodes.helm." + shortType}
	node.Properties.Delete("options")
	node.Properties.Delete("client_config")
	return node.Set(properties)
}

func TestRepoChecksItsIndexAndLeavesWithoutIt(t *testing.T) {
	t.Parallel()
	server := chartserver.NewRepo(t, lockedCharts).Add("web", "1.0.0")
	repo := chartSourceNode(t, "Repo", "resource_config: {name: shop, repo_url: "+server.URL+", flags: ["+chartLogin+", {name: force-update}]}")
	require.Contains(t, repo.Done("create").Message, ": 1")
	server.Add("db", "1.0.0")
	require.Contains(t, repo.Done("update").Message, ": 2")
	require.True(t, *repo.Done("check_status").Result.Healthy)
	require.Contains(t, repo.Input("flags: [{name: password, value: wrong}]").Refuses("update", "DownloadFailed"), "401")
	require.Contains(t, repo.Input("flags: [{name: pasword, value: "+chartPassword+"}]").Refuses("plan", "InvalidProperty"), `did you mean "password"`)
	require.Contains(t, repo.Input("helm_operation: push").Fails("read", -32602, "InvalidParams"), "helm push")

	server.Handle("/index.yaml", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	require.Contains(t, repo.Input("{}").Set("max_sleep_time: 1").Fails("heal", protocol.CodeRetryable, "DownloadFailed"), "max_sleep_time")
	server.Close()
	require.False(t, *repo.Done("check_status").Result.Healthy)
	require.False(t, *repo.Done("check_drift").Result.Drift)
	require.Empty(t, repo.Done("plan").Result.Changes)
	repo.Properties.Delete("resource_config")
	require.JSONEq(t, "{}", string(repo.Done("delete").RuntimeProperties))
	require.NotContains(t, repo.Said(), chartPassword)
}

func TestRegistryChecksItsLogin(t *testing.T) {
	t.Parallel()
	server := chartserver.NewRegistry(t, chartserver.Options{Username: "robot", Password: chartPassword, TLS: true})
	registry := chartSourceNode(t, "Registry", "resource_config: {host: "+server.Host+", flags: ["+chartLogin+", {name: ca-file, value: ca.pem}]}").Write("ca.pem", server.CA)
	require.JSONEq(t, "{}", string(registry.Done("create").RuntimeProperties))
	require.True(t, *registry.Done("check_status").Result.Healthy)
	registry.Input("flags: [{name: password, value: wrong}]")
	require.Contains(t, registry.Refuses("create", "DownloadFailed"), "refuses access")
	require.False(t, *registry.Done("check_status").Result.Healthy)
	server.Close()
	registry.Done("delete")
	require.NotContains(t, registry.Said(), chartPassword)
}

func TestRegistryLogsInToECR(t *testing.T) {
	t.Parallel()
	server, aws := chartserver.NewRegistry(t, chartserver.Options{Username: "AWS", Password: chartPassword}), cloudmock.NewAWS(t, "eu-west-1")
	endpoint := aws.ECR(t, chartPassword)
	config := func(secret string) string {
		return fmt.Sprintf(`resource_config: {host: %q, flags: [{name: plain-http}, {name: username, value: AWS}], ecr: {registry_id: "111122223333", aws_config: {
  aws_access_key_id: %s, aws_secret_access_key: %q, aws_default_region: eu-west-1, aws_endpoint_url: %q}}}`, server.Host, aws.User.ID, secret, endpoint)
	}
	registry := chartSourceNode(t, "Registry", config(aws.User.Secret))
	registry.Done("create")
	require.Equal(t, []string{"GetAuthorizationToken by " + aws.User.ARN}, aws.Calls())
	require.Contains(t, registry.Set(config("wrong"+aws.User.Secret)).Refuses("create", "TokenFailed"), "SignatureDoesNotMatch")
	require.NotContains(t, registry.Said(), aws.User.Secret)
}

func TestBinaryAnswersEveryMethodAndDownloadsNothing(t *testing.T) {
	t.Parallel()
	server := chartserver.NewRepo(t, chartserver.Options{})
	server.Handle("/helm.tar.gz", func(http.ResponseWriter, *http.Request) { t.Error("installation_source was requested") })
	binary := chartSourceNode(t, "Binary", "installation_source: "+server.URL+"/helm.tar.gz")
	for _, method := range []string{"plan", "create", "read", "update", "update_resource_definition", "heal", "check_drift", "doctor", "delete"} {
		require.JSONEq(t, "{}", string(binary.Done(method).RuntimeProperties), method)
	}
	require.True(t, *binary.Done("check_status").Result.Healthy)
}
