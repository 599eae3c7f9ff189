package examples_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/cloudmock"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func init() {
	exampleTests["aks"] = aks
	exampleTests["openshift"] = openShift
}

func aks(t *testing.T, folder string) {
	const password = `hunter2 "quoted" <&> \ token`
	azure := cloudmock.NewAzure(t)
	d := newDeployment(t, folder)
	d.cluster, d.namespace = azure.Cluster, azure.Cluster.Namespace(t)
	account := azure.Account()
	for _, key := range []string{"tenant_id", "subscription_id", "client_id", "client_secret"} {
		d.secrets["azure_"+key] = account[key].(string)
	}
	d.secrets["registry_username"], d.secrets["registry_password"] = "puller", password
	d.inputs = map[string]any{
		"resource_group_name": account["resource_group_name"], "cluster_name": account["cluster_name"],
		"registry": "registry.example.com", "login_url": azure.URL, "resource_manager_url": azure.URL,
	}
	d.install()

	encoded := field(t, d.object("v1", "Secret", "registry"), "data", ".dockerconfigjson").(string)
	pullConfig, err := base64.StdEncoding.DecodeString(encoded)
	require.NoError(t, err)
	require.JSONEq(t, fmt.Sprintf(`{"auths": {"registry.example.com": {"username": "puller", "password": %q}}}`, password), string(pullConfig))
	web := d.object("apps/v1", "Deployment", "web")
	require.Equal(t, "registry", field(t, web, "spec", "template", "spec", "imagePullSecrets", 0, "name"))
	require.Equal(t, "registry.example.com/web:1", field(t, web, "spec", "template", "spec", "containers", 0, "image"))
	require.Equal(t, map[string]any{"ready_replicas": 1.0}, d.outputs())
	hidden := []string{"q8Q~a", "entra.", "hunter2", encoded}
	for _, secret := range hidden {
		requireNotStored(t, d, secret)
	}
	d.uninstall()
	for _, secret := range hidden {
		require.NotContains(t, d.printed.String(), secret)
	}
}

func openShift(t *testing.T, folder string) {
	const routes = "route.openshift.io/v1"
	mock := cloudmock.NewOpenShift(t)
	d := newDeployment(t, folder)
	d.cluster, d.namespace = mock.Cluster, mock.Cluster.Namespace(t)
	cloudmock.ServeOpenShiftKind(t, d.cluster, "route.openshift.io", "Route")
	d.inputs["server"] = mock.URL
	d.secrets = map[string]string{"openshift_ca": mock.CA, "openshift_username": cloudmock.OpenShiftUser, "openshift_password": cloudmock.OpenShiftPassword}

	args, installed := d.installArgs(), make(chan error, 1)
	go func() {
		_, err := d.try(args...)
		installed <- err
	}()
	sandboxtest.Await(t, "the Route", func() bool { return len(installed) > 0 || d.cluster.Get(t, routes, "Route", d.namespace, "web") != nil })
	if len(installed) > 0 {
		require.Fail(t, "install ended before a router admitted the Route", d.printed.String())
	}
	d.cluster.Patch(t, routes, "Route", d.namespace, "web", `{"status": {"ingress": [
		{"host": "web.apps.example.com", "routerName": "default", "conditions": [{"type": "Admitted", "status": "True"}]}]}}`, "status")
	err := <-installed
	require.NoError(t, err, d.printed.String())

	require.Equal(t, map[string]any{"url": "https://web.apps.example.com"}, d.outputs())
	requireNotStored(t, d, "ss word")
	requireNotStored(t, d, "sha256~")
	d.uninstall()
	require.Nil(t, d.cluster.Get(t, routes, "Route", d.namespace, "web"))
	require.NotEmpty(t, mock.Tokens())
	for token, valid := range mock.Tokens() {
		require.False(t, valid, "each operation revokes its token")
		require.NotContains(t, d.printed.String(), token)
	}
}
