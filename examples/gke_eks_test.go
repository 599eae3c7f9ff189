package examples_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/cloudmock"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func init() {
	exampleTests["gke"] = gke
	exampleTests["eks"] = eks
}

const gcloudKubeconfig = `apiVersion: v1
kind: Config
current-context: gke_project_europe-west1_shop
clusters:
- name: gke_project_europe-west1_shop
  cluster: {server: %q, certificate-authority-data: %s}
contexts:
- name: gke_project_europe-west1_shop
  context: {cluster: gke_project_europe-west1_shop, user: gke_project_europe-west1_shop}
users:
- name: gke_project_europe-west1_shop
  user:
    exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: gke-gcloud-auth-plugin, provideClusterInfo: true}
`

func gke(t *testing.T, folder string) {
	google := cloudmock.NewGoogle(t, time.Hour)
	d := newJudgedDeployment(t, folder, google.Judge)
	key, err := json.Marshal(google.Key)
	require.NoError(t, err)
	d.secrets["gcp_service_account"] = string(key)
	d.secrets["kubeconfig"] = fmt.Sprintf(gcloudKubeconfig, d.cluster.Config.Host, base64.StdEncoding.EncodeToString(d.cluster.Config.CAData))
	// One line of the key looks the same in every encoding of the whole.
	keyLine := strings.Split(google.Key["private_key"].(string), "\n")[2]
	installWithoutLeaks(t, d, "gke", func() []string { return append(google.Tokens(), keyLine) })
}

func eks(t *testing.T, folder string) {
	aws := cloudmock.NewAWS(t, "eu-west-1")
	d := newJudgedDeployment(t, folder, aws.Judge)
	aws.Server = d.cluster.Config
	d.secrets["aws_access_key_id"], d.secrets["aws_secret_access_key"] = aws.User.ID, aws.User.Secret
	d.inputs = map[string]any{"cluster_name": aws.Cluster, "region": aws.Region, "role_arn": aws.Role, "endpoint_url": aws.URL}
	installWithoutLeaks(t, d, "eks", func() []string { return append(aws.Secrets(), "k8s-aws-v1.") })
	require.Contains(t, aws.Calls(), "DescribeCluster by "+aws.SessionARN("cfy-kube"))
}

// newJudgedDeployment is on a cluster that accepts the tokens of a cloud's mock.
func newJudgedDeployment(t *testing.T, folder string, judge sandboxtest.Judge) *deployment {
	t.Helper()
	d := newDeployment(t, folder)
	d.cluster = sandboxtest.WithTokens(t, judge)
	d.namespace = d.cluster.Namespace(t)
	return d
}

// installWithoutLeaks installs and uninstalls a blueprint of one ConfigMap.
func installWithoutLeaks(t *testing.T, d *deployment, configMap string, secrets func() []string) {
	t.Helper()
	d.install()
	require.Equal(t, map[string]any{"uid": string(d.object("v1", "ConfigMap", configMap).GetUID())}, d.outputs())
	for _, secret := range secrets() {
		requireNotStored(t, d, secret)
	}
	d.uninstall()
	for _, secret := range secrets() {
		require.NotContains(t, d.printed.String(), secret)
	}
}
