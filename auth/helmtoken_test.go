package auth_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/auth"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestATokenReplacesTheKubeconfigsUserOnlyWhereAsked(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	account := cluster.Account(t, cluster.Namespace(t), "get")
	user := func(replace bool, fields object) string {
		configuration := object{"file_content": kubeconfig(trustedCluster(cluster), "token: "+cluster.Config.BearerToken), "api_options": fields}
		config, err := auth.RESTConfig(t.Context(), auth.Settings{Configuration: configuration, TokenReplacesUser: replace}, auth.Host{})
		require.NoError(t, err)
		return whoAmI(t, config)
	}
	own := whoAmI(t, cluster.Config)
	require.Contains(t, user(true, object{"api_key": account.BearerToken, "host": ""}), "system:serviceaccount:")
	require.Equal(t, own, user(false, object{"api_key": account.BearerToken}))
	require.Equal(t, own, user(true, object{"api_key": account.BearerToken, "host": "https://127.0.0.1:1"}), "another host's token is not sent")
}
