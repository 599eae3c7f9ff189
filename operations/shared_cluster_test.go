package operations_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/internal/state/mirror"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	sharedToken    = "k8s-service-account-token"
	sharedLink     = "cloudify.relationships.kubernetes.connected_to_shared_cluster"
	olderShared    = "cloudify.kubernetes.resources.SharedCluster"
	newerShared    = "cloudify.nodes.kubernetes.resources.SharedCluster"
	rbacAPIVersion = "rbac.authorization.k8s.io/v1"
)

func (w *world) sharedCluster() *hosttest.Instance {
	return w.inline("SharedCluster", "{resource_config: {deployment: {id: cluster}}, client: {}, use_external_resource: false}")
}

func (w *world) tokenObjects(name string) []*kube.Object {
	return []*kube.Object{w.get("ServiceAccount", name), w.Get(w.t, rbacAPIVersion, "ClusterRoleBinding", "", name), w.get("Secret", name+"-token")}
}

func accountOf(shared *hosttest.Instance) string {
	name, _ := shared.State("service_account_response", "metadata", "name").(string)
	return name
}

func linkTo(shared *hosttest.Instance, link, nodeType string) protocol.Relationship {
	return protocol.Relationship{Type: link, Target: protocol.Target{Node: protocol.Node{ID: "cluster", Type: nodeType}, Instance: shared.Params.Instance}}
}

func TestSharedClusterLifecycle(t *testing.T) {
	w := newWorld(t)
	shared, twin := w.sharedCluster(), w.sharedCluster()
	twin.Params.Node.Type = newerShared
	shared.Params.Instance.RuntimeProperties = json.RawMessage(`{"deployment":{"id":"cluster"}}`)
	shared.Done("create")
	twin.Done("create")
	name, token := accountOf(shared), shared.State(sharedToken).(string)
	require.NotEqual(t, name, accountOf(twin), "the same instance id in two deployments")
	require.NotContains(t, w.tokenObjects(name), (*kube.Object)(nil))
	require.Equal(t, w.Config.Host, shared.State("k8s-ip"))
	require.Equal(t, string(w.Config.CAData), shared.State("k8s-cacert"))
	require.Equal(t, "cluster-admin", shared.State("cluster_role_binding_response", "role_ref", "name"))
	encoded := shared.State("secret_response", "data", "token").(string)
	require.False(t, *shared.Done("check_drift").Result.Drift)
	require.True(t, *shared.Done("check_status").Result.Healthy)

	user := w.node(configMap("a", "k: v")).Set("client_config: {configuration: {api_options: {debug: true}}}")
	user.Params.Relationships = []protocol.Relationship{linkTo(shared, sharedLink, olderShared)}
	user.Done("create")
	user.Done("delete")

	w.Kubectl(t, "delete", "secret", "-n", w.namespace, name+"-token")
	require.True(t, *shared.Done("check_drift").Result.Drift)
	require.False(t, *shared.Done("check_status").Result.Healthy)
	shared.Done("read")
	require.Nil(t, shared.State(sharedToken))
	shared.Done("heal")
	require.NotEmpty(t, shared.State(sharedToken))

	shared.Done("delete")
	require.Equal(t, make([]*kube.Object, 3), w.tokenObjects(name))
	require.JSONEq(t, `{"deployment":{"id":"cluster"}}`, string(shared.Params.Instance.RuntimeProperties))
	require.True(t, *twin.Done("check_status").Result.Healthy)
	for _, value := range []string{token, encoded} {
		require.NotContains(t, shared.Said()+user.Said(), value)
	}

	// With its state lost, it still finds what it made.
	name, twin.Params.Instance.RuntimeProperties = accountOf(twin), nil
	twin.Done("delete")
	require.Equal(t, make([]*kube.Object, 3), w.tokenObjects(name))
}

func TestSharedClusterNamesAreFixedAndNeverAStrangers(t *testing.T) {
	w := newWorld(t)
	shared := w.sharedCluster()
	shared.Params.DeploymentID, shared.Params.Instance.ID = "shop", "My Cluster_1"
	const name = "my-cluster-1-cf42073519aa"
	require.Contains(t, hosttest.Actions(shared.Done("plan")), "ServiceAccount/"+name)
	w.createAs("stranger", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: "+name+"}")
	shared.Refuses("create", "OwnershipConflict")
	require.NotContains(t, shared.Said(), "use_if_exists", "the type has no such property")
	shared.Done("delete")
	objects := w.tokenObjects(name)
	require.NotNil(t, objects[0])
	require.Nil(t, objects[1], "the stranger's account is not bound")
}

func TestSharedClusterUninstallsAfterAnInterruptedInstall(t *testing.T) {
	w := newWorld(t)
	shared := w.sharedCluster()
	var intent json.RawMessage
	shared.Checkpoint = func(properties json.RawMessage) error {
		if intent != nil {
			return errors.New("the host is gone")
		}
		intent = properties
		return nil
	}
	shared.Fails("create", protocol.CodeRetryable, "CheckpointFailed")
	name := accountOf(shared)
	require.NotContains(t, w.tokenObjects(name), (*kube.Object)(nil))
	shared.Checkpoint, shared.Params.Instance.RuntimeProperties = nil, intent
	shared.Done("delete")
	require.Equal(t, make([]*kube.Object, 3), w.tokenObjects(name))
}

func TestSharedClusterOfThePythonPlugin(t *testing.T) {
	for _, first := range []string{"update", "delete"} {
		t.Run(first, func(t *testing.T) {
			w := newWorld(t)
			shared := w.sharedCluster()
			name := sandboxtest.UniqueName("cluster")
			shared.Params.Instance.ID = strings.ReplaceAll(name, "-", "_")
			made := w.createAs(python, "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: "+name+"}",
				"apiVersion: v1\nkind: Secret\ntype: kubernetes.io/service-account-token\n"+
					"metadata: {name: "+name+"-token, annotations: {kubernetes.io/service-account.name: "+name+"}}")
			bindings := schema.FromAPIVersionAndKind(rbacAPIVersion, "").GroupVersion().WithResource("clusterrolebindings")
			binding, err := dynamic.NewForConfigOrDie(w.Config).Resource(bindings).Create(t.Context(), &kube.Object{Object: map[string]any{
				"apiVersion": rbacAPIVersion, "kind": "ClusterRoleBinding", "metadata": map[string]any{"name": name},
				"roleRef":  map[string]any{"kind": "ClusterRole", "name": "cluster-admin"},
				"subjects": []any{map[string]any{"kind": "ServiceAccount", "name": name, "namespace": w.namespace}},
			}}, metav1.CreateOptions{FieldManager: python})
			require.NoError(t, err)
			w.Kubectl(t, "wait", "-n", w.namespace, "secret/"+name+"-token", "--for=jsonpath={.data.token}")
			show := func(object *kube.Object) any { return mirror.Object(object.Object, mirror.Options{}) }
			shared.Params.Instance.RuntimeProperties, err = json.Marshal(map[string]any{
				"service_account_response": show(made[0]), "secret_response": show(made[1]), "cluster_role_binding_response": show(binding),
			})
			require.NoError(t, err)

			require.False(t, *shared.Done("check_drift").Result.Drift)
			if first == "update" {
				shared.Done("update")
				require.NotEmpty(t, shared.State(sharedToken))
				for i, object := range w.tokenObjects(name) {
					require.Equal(t, []*kube.Object{made[0], binding, made[1]}[i].GetUID(), object.GetUID())
					require.Len(t, marksOf(object), 1, object.GetKind())
				}
			}
			shared.Done("delete")
			require.Equal(t, make([]*kube.Object, 3), w.tokenObjects(name))
		})
	}
}

func TestSharedClusterPrecedence(t *testing.T) {
	w := newWorld(t)
	// A SharedCluster without a token shows by its refusal that it was chosen.
	tokenless := w.sharedCluster()
	master := protocol.Relationship{Type: "cloudify.relationships.depends_on", Target: protocol.Target{Node: protocol.Node{
		ID: "master", Type: "cloudify.nodes.kubernetes.Master", Properties: json.RawMessage(`{"configuration":{"file_content":"{"}}`),
	}}}
	const blank = `client_config: {configuration: {file_content: "", api_options: {verify_ssl: true}}}`
	for name, test := range map[string]struct {
		link, nodeType, properties string
		master, chosen             bool
	}{
		"the older spelling beats client_config": {link: sharedLink, nodeType: olderShared, chosen: true},
		"and a Master":                           {link: sharedLink, nodeType: olderShared, master: true, chosen: true},
		"the newer one yields to client_config":  {link: sharedLink, nodeType: newerShared},
		"unless that is blank":                   {link: sharedLink, nodeType: newerShared, properties: blank, chosen: true},
		"another relationship does not connect":  {link: "cloudify.relationships.depends_on", nodeType: olderShared},
	} {
		user := w.node(configMap("a", ""))
		if test.properties != "" {
			user.Set(test.properties)
		}
		user.Params.Relationships = []protocol.Relationship{linkTo(tokenless, test.link, test.nodeType)}
		if test.master {
			user.Params.Relationships = append(user.Params.Relationships, master)
		}
		if _, err := user.Call(t.Context(), "plan"); test.chosen {
			require.ErrorContains(t, err, "the SharedCluster cluster has no runtime property "+sharedToken, name)
		} else {
			require.NoError(t, err, name)
		}
	}
}
