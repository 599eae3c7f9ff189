package examples_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// exampleTests has a test for each folder. Other files add theirs.
var exampleTests = map[string]func(t *testing.T, folder string){
	"hello-world":     helloWorld,
	"guestbook":       guestbook,
	"token-auth":      tokenAuth,
	"kubeconfig-auth": kubeconfigAuth,
	"api-mapping":     apiMapping,
	"crd":             customResource,
	"storage":         storage,
}

func TestExamples(t *testing.T) {
	t.Parallel()
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name != "testdata" && !strings.HasPrefix(name, ".") {
			require.Contains(t, exampleTests, name, "every example needs a test")
			require.Contains(t, readFile(t, "README.md"), "["+name+"]("+name+")", "every example needs a row in README.md")
		}
	}
	for folder, test := range exampleTests {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			test(t, folder)
		})
	}
}

func helloWorld(t *testing.T, folder string) {
	const greeting = `Grüß "you": <all> # of you`
	d := newAmbientDeployment(t, folder)
	d.inputs["greeting"] = greeting
	d.install("-i", "replicas=3")

	web := d.object("apps/v1", "Deployment", "hello-world")
	require.EqualValues(t, 3, field(t, web, "status", "readyReplicas"), "install waits until it is ready")
	require.Equal(t, greeting, field(t, web, "spec", "template", "spec", "containers", 0, "env", 0, "value"))
	address := field(t, d.object("v1", "Service", "hello-world"), "status", "loadBalancer", "ingress", 0, "ip")
	require.Equal(t, map[string]any{"address": address}, d.outputs())
	d.uninstall()
}

func guestbook(t *testing.T, folder string) {
	d := newAmbientDeployment(t, folder)
	d.install()

	for name, replicas := range map[string]int{"redis-leader": 1, "redis-follower": 2, "frontend": 3} {
		require.EqualValues(t, replicas, field(t, d.object("apps/v1", "Deployment", name), "status", "readyReplicas"), name)
	}
	require.Equal(t, []any{"--replicaof", "redis-leader", "6379"},
		field(t, d.object("apps/v1", "Deployment", "redis-follower"), "spec", "template", "spec", "containers", 0, "args"))
	require.Equal(t, map[string]any{
		"url":       "http://" + field(t, d.object("v1", "Service", "frontend"), "status", "loadBalancer", "ingress", 0, "ip").(string),
		"leader_ip": field(t, d.object("v1", "Service", "redis-leader"), "spec", "clusterIP"),
	}, d.outputs())
	d.uninstall()
}

func tokenAuth(t *testing.T, folder string) {
	d := newDeployment(t, folder)
	account := d.cluster.Account(t, d.namespace, "get", "list", "watch", "create", "patch", "delete")
	d.kept = append(d.kept, strings.Fields(d.cluster.Kubectl(t, "get", "serviceaccounts,roles,rolebindings",
		"--namespace", d.namespace, "--field-selector", "metadata.name!=default", "--output", "name"))...)
	d.secrets["kubernetes_token"] = account.BearerToken
	d.secrets["kubernetes_ca"] = string(account.CAData)
	host := []string{"--secret", "kubernetes_host=" + account.Host}
	d.install(host...)

	require.Equal(t, map[string]any{"uid": string(d.object("v1", "ConfigMap", "token-auth").GetUID())}, d.outputs(host...))
	requireNotStored(t, d, account.BearerToken)
	d.uninstall(host...)
	require.NotContains(t, d.printed.String(), account.BearerToken)
}

func kubeconfigAuth(t *testing.T, folder string) {
	d := newDeployment(t, folder)
	d.secrets["kubeconfig"] = readFile(t, d.cluster.Kubeconfig)
	require.Contains(t, d.secrets["kubeconfig"], d.cluster.Config.BearerToken)
	d.install()

	require.Equal(t, "Running", field(t, d.object("v1", "Pod", "kubeconfig-auth"), "status", "phase"))
	require.Equal(t, map[string]any{"phase": "Running"}, d.outputs())
	requireNotStored(t, d, d.cluster.Config.BearerToken)
	d.uninstall()
	require.NotContains(t, d.printed.String(), d.cluster.Config.BearerToken)
}

func apiMapping(t *testing.T, folder string) {
	d := newAmbientDeployment(t, folder)
	d.install()

	require.Equal(t, "50", field(t, d.object("v1", "ResourceQuota", "mapped"), "spec", "hard", "pods"))
	require.EqualValues(t, 30, field(t, d.object("coordination.k8s.io/v1", "Lease", "unmapped"), "spec", "leaseDurationSeconds"))
	require.Equal(t, map[string]any{"pod_limit": "50"}, d.outputs())
	d.uninstall()
}

func customResource(t *testing.T, folder string) {
	d := newAmbientDeployment(t, folder)
	group := sandboxtest.UniqueName("backups") + ".example.com"
	d.install("-i", "group="+group)

	d.clusterObject("apiextensions.k8s.io/v1", "CustomResourceDefinition", "backups."+group)
	require.Equal(t, "0 3 * * *", field(t, d.object(group+"/v1", "Backup", "nightly"), "spec", "schedule"))
	require.Equal(t, map[string]any{"keep_days": 14.0}, d.outputs())
	d.uninstall()
}

func storage(t *testing.T, folder string) {
	d := newAmbientDeployment(t, folder)
	name := sandboxtest.UniqueName("storage")
	d.install("-i", "name="+name, "-i", "size=5Mi")

	d.clusterObject("storage.k8s.io/v1", "StorageClass", name)
	volume := d.clusterObject("v1", "PersistentVolume", name)
	require.Equal(t, "5Mi", field(t, volume, "spec", "capacity", "storage"))
	require.Equal(t, d.namespace, field(t, volume, "spec", "claimRef", "namespace"))
	require.Equal(t, "Running", field(t, d.object("v1", "Pod", "storage"), "status", "phase"))
	require.Equal(t, map[string]any{"claim_phase": "Bound", "volume": name}, d.outputs())
	d.uninstall()
}

func requireNotStored(t *testing.T, d *deployment, secret string) {
	t.Helper()
	stored := ""
	require.NoError(t, filepath.WalkDir(filepath.Join(d.home, "state"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			stored += readFile(t, path)
		}
		return err
	}))
	require.Contains(t, stored, d.namespace, "the state is where this looks")
	require.NotContains(t, stored, secret)
}
