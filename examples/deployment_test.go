package examples_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

// namespacedKinds covers what the blueprints create, and what controllers make of it.
const namespacedKinds = "deployments,replicasets,daemonsets,statefulsets,replicationcontrollers,pods,podtemplates," +
	"services,endpointslices,ingresses,networkpolicies,configmaps,secrets,serviceaccounts,roles,rolebindings," +
	"persistentvolumeclaims,resourcequotas,leases"

// deployment drives the built cfy-kube as a user would, in a namespace of its own.
type deployment struct {
	t         *testing.T
	cluster   *sandboxtest.Cluster
	namespace string
	blueprint string

	inputs  map[string]any
	secrets map[string]string
	// ambient passes --kubeconfig. Without it only the blueprint's own credentials can work.
	ambient bool
	// kept lists what must outlive uninstall, as kubectl names it.
	kept []string

	home          string
	proxy         string
	printed       strings.Builder
	clusterScoped [][3]string
}

func newDeployment(t *testing.T, folder string) *deployment {
	t.Helper()
	cluster := sandboxtest.Shared(t)
	namespace := cluster.Namespace(t)
	blueprint, err := filepath.Abs(filepath.Join(folder, "blueprint.yaml"))
	require.NoError(t, err)
	// Every request that is not for loopback ends here, old import URLs included.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("cfy-kube tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return &deployment{
		t: t, cluster: cluster, namespace: namespace, blueprint: blueprint,
		inputs: map[string]any{}, secrets: map[string]string{},
		kept: []string{"configmap/kube-root-ca.crt", "serviceaccount/default"},
		home: t.TempDir(), proxy: proxy.URL,
	}
}

func newAmbientDeployment(t *testing.T, folder string) *deployment {
	t.Helper()
	d := newDeployment(t, folder)
	d.ambient = true
	return d
}

// try runs one command. It returns stdout, and adds both streams to d.printed.
func (d *deployment) try(args ...string) (string, error) {
	d.t.Helper()
	args = append(args, "-d", d.namespace, "--state-dir", filepath.Join(d.home, "state"), "--timeout", "2m")
	if len(d.secrets) > 0 {
		args = append(args, "--secrets-file", d.jsonFile("secrets.json", d.secrets))
	}
	if d.ambient {
		args = append(args, "--kubeconfig", d.cluster.Kubeconfig)
	}
	command := exec.CommandContext(d.t.Context(), sandboxtest.Executable(d.t), args...)
	command.Dir = d.home
	command.Env = []string{"HOME=" + d.home, "HTTP_PROXY=" + d.proxy, "HTTPS_PROXY=" + d.proxy}
	for _, name := range []string{"PATH", "GOCOVERDIR", "GORACE"} {
		if value, ok := os.LookupEnv(name); ok {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	d.printed.WriteString("$ cfy-kube " + args[0] + "\n" + stderr.String() + stdout.String())
	return stdout.String(), err
}

func (d *deployment) run(args ...string) string {
	d.t.Helper()
	stdout, err := d.try(args...)
	require.NoError(d.t, err, d.printed.String())
	return stdout
}

func (d *deployment) jsonFile(name string, value any) string {
	d.t.Helper()
	text, err := json.Marshal(value)
	require.NoError(d.t, err)
	path := filepath.Join(d.home, name)
	require.NoError(d.t, os.WriteFile(path, text, 0o600))
	return path
}

func (d *deployment) installArgs(args ...string) []string {
	args = append([]string{"install", d.blueprint, "-i", "namespace=" + d.namespace}, args...)
	if len(d.inputs) > 0 {
		args = append(args, "-i", d.jsonFile("inputs.json", d.inputs))
	}
	return args
}

func (d *deployment) install(args ...string) {
	d.t.Helper()
	d.run(d.installArgs(args...)...)
}

func (d *deployment) outputs(args ...string) map[string]any {
	d.t.Helper()
	var outputs map[string]any
	require.NoError(d.t, json.Unmarshal([]byte(d.run(append([]string{"outputs", "--json"}, args...)...)), &outputs))
	return outputs
}

// object returns an object that must exist in the deployment's namespace.
func (d *deployment) object(apiVersion, kind, name string) *kube.Object {
	d.t.Helper()
	object := d.cluster.Get(d.t, apiVersion, kind, d.namespace, name)
	require.NotNil(d.t, object, "%s %s is missing", kind, name)
	return object
}

// clusterObject returns an object that must exist outside any namespace, until uninstall.
func (d *deployment) clusterObject(apiVersion, kind, name string) *kube.Object {
	d.t.Helper()
	object := d.cluster.Get(d.t, apiVersion, kind, "", name)
	require.NotNil(d.t, object, "%s %s is missing", kind, name)
	d.clusterScoped = append(d.clusterScoped, [3]string{apiVersion, kind, name})
	return object
}

// uninstall also checks that nothing is left, and that nothing else has gone.
func (d *deployment) uninstall(args ...string) {
	d.t.Helper()
	d.run(append([]string{"uninstall"}, args...)...)
	for _, id := range d.clusterScoped {
		require.Nil(d.t, d.cluster.Get(d.t, id[0], id[1], "", id[2]), "%s %s is left", id[1], id[2])
	}
	// The garbage collector may still be removing what controllers made.
	var left []string
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		left = strings.Fields(d.cluster.Kubectl(d.t, "get", namespacedKinds, "--namespace", d.namespace, "--output", "name"))
		if slices.Equal(slices.Sorted(slices.Values(left)), slices.Sorted(slices.Values(d.kept))) {
			break
		}
	}
	require.ElementsMatch(d.t, d.kept, left)
}

// field follows keys and list indexes into an object.
func field(t *testing.T, object *kube.Object, path ...any) any {
	t.Helper()
	var value any = object.Object
	for _, step := range path {
		switch container := value.(type) {
		case map[string]any:
			require.Contains(t, container, step, "path %v", path)
			value = container[step.(string)]
		case []any:
			require.Greater(t, len(container), step, "path %v", path)
			value = container[step.(int)]
		default:
			require.Failf(t, "no such field", "path %v", path)
		}
	}
	return value
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
