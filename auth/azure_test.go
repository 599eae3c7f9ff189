package auth_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/cloudmock"
)

func azureAccount(azure *cloudmock.Azure, changes object) object {
	account := azure.Account()
	maps.Copy(account, changes)
	return object{"azure_service_account": account}
}

func TestAzureFetchesTheKubeconfigAndGetsTheSecondToken(t *testing.T) {
	t.Parallel()
	const public, client = "https://management.azure.com", cloudmock.AzureClient
	for name, c := range map[string]struct {
		changes        object
		audience, user string
	}{
		"service principal": {object{"profile_name": "clusterUser"}, public, client},
		"China":             {object{"china": true, "endpoint_resource": "https://management.core.windows.net/"}, "https://management.chinacloudapi.cn", client},
		"US Government":     {object{"cloud_environment": "AzureUSGovernment"}, "https://management.usgovcloudapi.net", client},
		"own audience":      {object{"endpoint_resource": "https://manager.invalid"}, "https://manager.invalid", client},
		"Azure plugin":      {object{"china": false, "endpoint_verify": true, "scale_name_separator": "_"}, public, client},
		"variables": {object{"client_id": "", "client_secret": nil,
			"environment_variables": object{"AZURE_CLIENT_ID": client, "AZURE_CLIENT_SECRET": cloudmock.AzureSecret + "\n"}}, public, client},
		"user": {object{"tenant_id": "", "client_id": "", "client_secret": "",
			"username": cloudmock.AzureUser, "password": cloudmock.AzurePassword + "\r\n"}, public, cloudmock.AzureUser},
	} {
		t.Run(name, func(t *testing.T) {
			azure, w := cloudmock.NewAzure(t), &world{}
			azure.ManagerAudience = c.audience
			require.Equal(t, c.user, whoAmI(t, w.connect(t, nil, azureAccount(azure, c.changes))))
			require.Len(t, azure.Tokens(), 2)
			for _, token := range azure.Tokens() {
				require.NotContains(t, w.redactor.Text(token), token)
			}
			require.Empty(t, w.warn)
		})
	}
}

func TestAzureStandsInForAPastedKubeconfigsPlugin(t *testing.T) {
	t.Parallel()
	const exec = "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: kubelogin, args: [get-token, %s]}"
	for _, user := range []string{
		fmt.Sprintf(exec, "--server-id, own-app, --tenant-id, "+cloudmock.AzureTenant),
		fmt.Sprintf(exec, "--server-id=own-app, -t, "+cloudmock.AzureTenant),
		"auth-provider: {name: azure, config: {apiserver-id: own-app, tenant-id: " + cloudmock.AzureTenant + "}}",
	} {
		azure := cloudmock.NewAzure(t)
		azure.User, azure.ServerID = user, "own-app"
		account := azureAccount(azure, object{"tenant_id": "", "subscription_id": "", "cluster_name": ""})
		require.Equal(t, cloudmock.AzureClient, whoAmI(t, (&world{}).connect(t, object{"file_content": azure.Kubeconfig()}, account)), user)
		require.Len(t, azure.Tokens(), 1)
	}
}

func TestAzureKeepsTheCertificateOfAClusterWithoutEntraID(t *testing.T) {
	t.Parallel()
	azure := cloudmock.NewAzure(t)
	certificate, key := azure.Cluster.ClientCertificate(t, "masterclient")
	azure.User = fmt.Sprintf("client-certificate-data: %s, client-key-data: %s", b64(string(certificate)), b64(string(key)))
	for _, configuration := range []object{nil, {"file_content": azure.Kubeconfig()}} {
		require.Equal(t, "masterclient", whoAmI(t, (&world{}).connect(t, configuration, azureAccount(azure, nil))))
	}
	require.Len(t, azure.Tokens(), 1, "only Resource Manager needs one")
}

func TestAzureRefusals(t *testing.T) {
	t.Parallel()
	azure := cloudmock.NewAzure(t)
	answering := func(status int, body string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", azure.URL+r.URL.RequestURI())
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	const manager = "endpoints_resource_manager"
	for message, changes := range map[string]object{
		"AADSTS7000215":                      {"client_secret": "hunter2"},
		"client_secret: is missing":          {"client_secret": "", "certificate": "hunter2"},
		"client_id: is missing":              {"client_id": ""},
		"tenant_id: is missing":              {"tenant_id": ""},
		"cluster_name: is missing":           {"cluster_name": ""},
		"clustername: unknown property":      {"clustername": "web"},
		"cluster_name: must be a name":       {"cluster_name": "other/../web"},
		"tenant_id: must be a name":          {"tenant_id": ".."},
		"404 (ResourceNotFound":              {"cluster_name": "web?x=#%2F"},
		"Cluster User Role":                  {"resource_group_name": "other"},
		`which are ["clusterUser"]`:          {"profile_name": "clusterAdmin"},
		"must be AzureCloud":                 {"cloud_environment": "Mars"},
		"contradicts china":                  {"cloud_environment": "AzureCloud", "china": true},
		"directory: must be an https:// URL": {"endpoints_active_directory": "ftp://127.0.0.1"},
		"manager: must be a URL with no":     {manager: azure.URL + "?x"},
		"Manager answered 307":               {manager: answering(http.StatusTemporaryRedirect, "")},
		"Manager answered 503":               {manager: answering(http.StatusServiceUnavailable, "hunter2")},
		"holds no kubeconfig":                {manager: answering(http.StatusOK, "hunter2")},
	} {
		_, err := (&world{}).resolve(nil, azureAccount(azure, changes))
		require.ErrorContains(t, err, message)
		require.ErrorContains(t, err, "client_config.authentication.azure_service_account")
		require.NotContains(t, err.Error(), "hunter2")
		var class *fault.Error
		require.ErrorAs(t, err, &class)
		require.Equal(t, message == "Manager answered 503", class.Retryable, message)
	}
}
