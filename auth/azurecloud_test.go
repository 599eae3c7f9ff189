package auth

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAzureEndpointsSettleTheCloud(t *testing.T) {
	for manager, fields := range map[string]map[string]any{
		"https://management.chinacloudapi.cn": {"china": "true",
			"endpoints_active_directory": "https://login.microsoftonline.com/", "endpoints_resource_manager": "https://management.azure.com"},
		"https://management.usgovcloudapi.net": {"environment_variables": map[string]any{"AZURE_AUTHORITY_HOST": "login.microsoftonline.us"}},
	} {
		fields["client_id"], fields["client_secret"] = "id", "secret"
		account, err := parseAzureAccount(Host{}.withDefaults(), property{value: fields})
		require.NoError(t, err)
		require.Equal(t, manager, account.cloud.manager)
		require.Empty(t, account.manager)
		require.Contains(t, []string{"", account.cloud.login}, account.login)
	}
}
