package examples_test

// These tests hold the forms that the Python plugin's manual describes.

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func serverURL(t *testing.T, d *deployment) *url.URL {
	t.Helper()
	server, err := url.Parse(d.cluster.Config.Host)
	require.NoError(t, err)
	return server
}

func TestManualTokenWithRemovedAPIVersions(t *testing.T) {
	t.Parallel()
	d := newDeployment(t, "testdata/token")
	server, binding := serverURL(t, d), sandboxtest.UniqueName("auditor")
	d.secrets = map[string]string{"api_address": server.Hostname(), "api_port": server.Port(), "api_token": d.cluster.Config.BearerToken}
	d.install("-i", "binding="+binding)

	require.EqualValues(t, 2, field(t, d.object("apps/v1", "Deployment", "shop"), "status", "readyReplicas"))
	d.object("v1", "ServiceAccount", "auditor")
	require.Equal(t, d.namespace, field(t, d.clusterObject("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", binding), "subjects", 0, "namespace"))
	require.Contains(t, d.printed.String(), "extensions/v1beta1", "a conversion is worth a warning")
	require.Contains(t, d.printed.String(), "rbac.authorization.k8s.io/v1beta1")
	d.uninstall()
}

func TestManualKubeconfigForms(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("testdata/kubeconfig")))
	d := newDeployment(t, folder)
	kubeconfig := readFile(t, d.cluster.Kubeconfig)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "packaged.kubeconfig"), []byte(kubeconfig), 0o600))
	certificate, key := d.cluster.ClientCertificate(t, "site-admin", "system:masters")
	server := serverURL(t, d)
	d.inputs = map[string]any{
		"address":                     server.Hostname(),
		"port":                        server.Port(),
		"authority_data":              base64.StdEncoding.EncodeToString(d.cluster.Config.CAData),
		"site-admin_certificate_data": base64.StdEncoding.EncodeToString(certificate),
		"site-admin_key_data":         base64.StdEncoding.EncodeToString(key),
		"kubeconfig_text":             kubeconfig,
		"kubeconfig_path":             d.cluster.Kubeconfig,
	}
	d.install()

	for _, form := range []string{"bare", "text", "map", "packaged", "path"} {
		d.object("v1", "ConfigMap", form+"-by-master")
		d.object("v1", "ConfigMap", form+"-by-client-config")
	}
	d.uninstall()
	require.NotContains(t, d.printed.String(), d.inputs["site-admin_key_data"])
	require.NotContains(t, d.printed.String(), d.cluster.Config.BearerToken)
}

func TestManualMultipleFiles(t *testing.T) {
	t.Parallel()
	d := newDeployment(t, "testdata/multiple-files")
	d.inputs["kubeconfig_text"] = readFile(t, d.cluster.Kubeconfig)
	d.install()

	d.object("v1", "Pod", "wiki")
	require.Equal(t, map[string]any{"service_ip": field(t, d.object("v1", "Service", "wiki"), "spec", "clusterIP")}, d.outputs())
	d.uninstall()
}

func TestManualStringDefinitionsAndExternalResource(t *testing.T) {
	t.Parallel()
	d := newAmbientDeployment(t, "testdata/strings")
	d.cluster.Create(t, d.namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {owner: another team}}")
	d.kept = append(d.kept, "configmap/theirs")
	d.install()

	for _, format := range []string{"yaml", "json"} {
		require.Equal(t, format, field(t, d.object("v1", "ConfigMap", "from-"+format), "data", "format"))
	}
	require.Equal(t, map[string]any{"owner": "another team"}, d.outputs())
	d.uninstall()
}

func TestManualNodeTypes(t *testing.T) {
	t.Parallel()
	d := newAmbientDeployment(t, "testdata/node-types")
	name := sandboxtest.UniqueName("types")
	d.install("-i", "name="+name)

	for apiVersion, kinds := range map[string][]string{
		"v1":                           {"Pod", "Service", "ReplicationController", "ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim", "PodTemplate"},
		"apps/v1":                      {"Deployment", "ReplicaSet", "DaemonSet", "StatefulSet"},
		"networking.k8s.io/v1":         {"Ingress", "NetworkPolicy"},
		"rbac.authorization.k8s.io/v1": {"Role", "RoleBinding"},
	} {
		for _, kind := range kinds {
			d.object(apiVersion, kind, name)
		}
	}
	for apiVersion, kinds := range map[string][]string{
		"v1":                           {"Namespace", "Node", "PersistentVolume"},
		"storage.k8s.io/v1":            {"StorageClass"},
		"rbac.authorization.k8s.io/v1": {"ClusterRole", "ClusterRoleBinding"},
	} {
		for _, kind := range kinds {
			d.clusterObject(apiVersion, kind, name)
		}
	}
	d.clusterObject("apiextensions.k8s.io/v1", "CustomResourceDefinition", "gadgets."+name+".example.com")
	require.Equal(t, false, field(t, d.object("v1", "ServiceAccount", name), "automountServiceAccountToken"))
	d.uninstall()
	require.NotContains(t, d.printed.String(), "not-for-any-log")
}

func TestManualAPIMappingRedeclaresAType(t *testing.T) {
	t.Parallel()
	d := newAmbientDeployment(t, "testdata/api-mapping")
	d.install()

	require.Equal(t, "3Mi", field(t, d.object("v1", "PersistentVolumeClaim", "scratch"), "spec", "resources", "requests", "storage"))
	d.uninstall()
}

func TestManualUpdateResourceDefinition(t *testing.T) {
	t.Parallel()
	d := newDeployment(t, "testdata/update")
	d.install("-i", "kubeconfig_path="+d.cluster.Kubeconfig)
	before := d.object("v1", "Pod", "server")

	var instances []struct {
		ID     string `json:"id"`
		NodeID string `json:"node_id"`
	}
	require.NoError(t, json.Unmarshal([]byte(d.run("instances", "--json")), &instances))
	ids := map[string]string{}
	for _, instance := range instances {
		ids[instance.NodeID] = instance.ID
	}
	d.run("execute", "update_resource_definition", "-p", "node_instance_id="+ids["server"], "-p", `resource_definition_changes=
{
  'spec': {
    'containers': [{
      'name': 'httpd',
      'image': 'httpd:2.4.2',
    }],
  }
}`)

	after := d.object("v1", "Pod", "server")
	require.Equal(t, before.GetUID(), after.GetUID())
	require.Equal(t, "httpd:2.4.2", field(t, after, "spec", "containers", 0, "image"))
	require.EqualValues(t, 8080, field(t, after, "spec", "containers", 0, "ports", 0, "containerPort"))
	require.Equal(t, map[string]any{"image": "httpd:2.4.2"}, d.outputs())
	d.uninstall()
}

func TestManualPodSecurityPolicyIsExplained(t *testing.T) {
	t.Parallel()
	d := newAmbientDeployment(t, "testdata/pod-security-policy")
	_, err := d.try(d.installArgs()...)

	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	require.Equal(t, 1, exit.ExitCode())
	require.Regexp(t, `PodSecurityPolicy.*(removed|no longer)`, d.printed.String())
	require.Regexp(t, `(?i)Pod Security (Admission|Standards)`, d.printed.String(), "the error says what replaced it")
	d.uninstall()
}

func TestManualManagedClusters(t *testing.T) {
	t.Parallel()
	d := newDeployment(t, "testdata/cloud")
	// Google's token endpoint is a mock, which hands out a token that the sandbox accepts.
	google := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("assertion") == "" {
			http.Error(w, "no assertion", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"access_token": d.cluster.Config.BearerToken, "token_type": "Bearer", "expires_in": 3600})
	}))
	defer google.Close()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	d.secrets["api_token"] = d.cluster.Config.BearerToken
	d.inputs = map[string]any{
		"kubeconf": map[string]any{"clusters": []any{map[string]any{"cluster": map[string]any{"server": d.cluster.Config.Host}}}},
		"endpoint": serverURL(t, d).Host,
		"service_account": map[string]any{
			"type":         "service_account",
			"client_email": "deployer@example.com",
			"private_key":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
			"token_uri":    google.URL,
		},
	}
	d.install()

	for _, name := range []string{"token-probe", "google-probe"} {
		require.Equal(t, "Running", field(t, d.object("v1", "Pod", name), "status", "phase"))
	}
	d.uninstall()
}
