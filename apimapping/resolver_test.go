package apimapping

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	value, err := yamltext.Parse("test", []byte(text), yamltext.Kubernetes)
	require.NoError(t, err)
	return ordered.Plain(value).(map[string]any)
}

func python(api, noun string) Hints {
	return Hints{Mapping: &Mapping{
		Create: Entry{API: api, Method: "create_" + noun},
		Read:   Entry{API: api, Method: "read_" + noun},
		Delete: Entry{API: api, Method: "delete_" + noun, Payload: "V1DeleteOptions"},
	}}
}

// outcome gives "apiVersion plural namespaced", or "reason: message".
func outcome(t *testing.T, resolver *Resolver, definition string, hints Hints) string {
	t.Helper()
	object := parse(t, definition)
	resource, err := resolver.Resolve(t.Context(), object, hints)
	if err != nil {
		return fmt.Sprintf("%s: %v", fault.Of(err).Reason, err)
	}
	require.Equal(t, resource.APIVersion(), object["apiVersion"])
	require.Equal(t, resource.Kind, object["kind"])
	again, err := resolver.Resolve(t.Context(), object, hints)
	require.NoError(t, err)
	require.Equal(t, resource, again)
	return fmt.Sprint(resource.APIVersion(), " ", resource.Plural, " ", resource.Namespaced)
}

func stub(t *testing.T, handler http.HandlerFunc) *Resolver {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := kube.New(&rest.Config{Host: server.URL}, kube.Options{})
	require.NoError(t, err)
	return New(client, func(message string) { t.Errorf("unexpected warning: %s", message) })
}

func TestTableAgreesWithTheServer(t *testing.T) {
	t.Parallel()
	client := sandboxtest.Shared(t).Client
	for _, row := range builtins {
		if row.apiVersion != "" {
			want := row.resource()
			served, err := client.Resources(t.Context(), want.Group, want.Version)
			require.NoError(t, err)
			require.Contains(t, served, want)
		}
	}
}

func TestResolve(t *testing.T) {
	t.Parallel()
	resolver := New(sandboxtest.Shared(t).Client, nil)
	mixed := python("CoreV1Api", "namespaced_pod")
	mixed.Mapping.Delete.Method = "delete_namespace"
	swapped := python("CoreV1Api", "namespaced_pod")
	swapped.Mapping.Read.Method = "delete_namespaced_pod"
	for _, row := range []struct {
		definition string
		hints      Hints
		want       string
	}{
		{"{apiVersion: v1, kind: Ingress}", Hints{}, "^networking.k8s.io/v1 ingresses true"},
		{"{kind: HorizontalPodAutoscaler}", Hints{}, "^autoscaling/v2 "},
		{"{kind: HorizontalPodAutoscaler, spec: {targetCPUUtilizationPercentage: 5}}", Hints{}, "^autoscaling/v1 "},
		{"{apiVersion: v1}", python("CoreV1Api", "namespaced_persistent_volume_claim"), "^v1 persistentvolumeclaims true"},
		{"{}", python("CoreV1Api", "namespaced_endpoints"), "^v1 endpoints true"},
		{"{}", python("CoreV1Api", "namespace"), "^v1 namespaces false"},
		{"{}", python("EventsV1Api", "namespaced_event"), "^events.k8s.io/v1 events true"},
		{"{}", python("RbacAuthorizationV1Api", "cluster_role"), "^rbac.authorization.k8s.io/v1 clusterroles false"},
		{"{}", python("ApiregistrationV1Api", "api_service"), "^apiregistration.k8s.io/v1 apiservices false"},
		{"{}", python("StorageV1Api", "csi_driver"), "^storage.k8s.io/v1 csidrivers false"},
		{"{apiVersion: v1}", python("ExtensionsV1beta1Api", "namespaced_ingress"), "^networking.k8s.io/v1 ingresses"},
		{"{apiVersion: apps/v1, kind: StatefulSet}", python("AppsV1beta1Api", "namespaced_stateful_set"), "^apps/v1 statefulsets"},
		{"{apiVersion: v1, kind: CronJob}", Hints{Group: "batch", Version: "v1beta1", Plural: "cronjobs"}, "^batch/v1 cronjobs"},
		{"{apiVersion: v1, kind: Service}", Hints{Group: "a.b", Version: "v1", Plural: "things"}, "^v1 services"},
		{"{kind: Service}", python("CoreV1Api", "namespaced_pod"), "^InvalidProperty: .*kind Pod.*Service"},
		{"{apiVersion: a.b/v1, kind: Pod}", python("CoreV1Api", "namespaced_pod"), "^InvalidProperty: .*make them agree"},
		{"{}", python("CoreV1Api", "namespaced_deployment"), "^InvalidProperty: .*another API group"},
		{"{}", python("CoreApi", "namespaced_pod"), "^InvalidProperty: .*no API class"},
		{"{}", mixed, "^InvalidProperty: api_mapping.delete"},
		{"{}", swapped, "^InvalidProperty: api_mapping.read"},
		{"{kind: Thing}", python("CustomObjectsApi", "namespaced_custom_object"), "^InvalidProperty: .*needs a group"},
		{"{apiVersion: a.b/v2, kind: Thing}", Hints{Group: "a.b", Version: "v1"}, "^InvalidProperty: .*make them agree"},
		{"{apiVersion: v1}", Hints{}, "^InvalidDefinition: .*no kind"},
		{"{apiVersion: ../v1, kind: Pod}", Hints{}, "^InvalidDefinition: .*not valid"},
		{"{apiVersion: v1, kind: PodSecurityPolicy}", Hints{}, "^RemovedAPI: .*Pod Security Admission"},
		{"{apiVersion: policy/v1beta1, kind: PodSecurityPolicy}", Hints{}, "^RemovedAPI: .*Pod Security Admission"},
		{"{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingWebhookConfiguration, webhooks: [{}]}", Hints{}, "^RemovedAPI: .*sideEffects"},
		{"{apiVersion: apps/v1, kind: Deploymnt}", Hints{}, "^UnknownKind: .*did you mean Deployment"},
		{"{apiVersion: apps/v2, kind: Deployment}", Hints{}, "^UnknownKind: .*as apps/v1"},
		{"{apiVersion: a.b/v1, kind: Thing}", Hints{}, "^UnknownKind: .*CustomResourceDefinition"},
	} {
		require.Regexp(t, row.want, outcome(t, resolver, row.definition, row.hints), row.definition)
	}
}

func TestCustomKinds(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	group := sandboxtest.UniqueName("mapping") + ".example.com"
	crd := fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mice.%s},
  spec: {group: %[1]s, scope: Cluster, names: {kind: Mouse, plural: mice},
    versions: [{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, group)
	written, want := "{apiVersion: "+group+"/v2, kind: Mouse}", group+"/v2 mice false"

	declared := New(nil, nil)
	declared.Declare(parse(t, crd))
	require.Equal(t, want, outcome(t, declared, written, Hints{}))
	require.Equal(t, want, outcome(t, declared, "{apiVersion: v1, kind: Mouse}", Hints{}))
	declared.Declare(parse(t, "spec: {group: a.b, version: v1, names: {kind: Old, plural: olds}}"))
	require.Equal(t, "a.b/v1 olds true", outcome(t, declared, "{apiVersion: a.b/v1, kind: Old}", Hints{}))

	resolver := New(cluster.Client, nil)
	require.Contains(t, outcome(t, resolver, written, Hints{}), "UnknownKind")
	cluster.Create(t, "", crd)
	require.Eventually(t, func() bool {
		_, err := resolver.Resolve(t.Context(), map[string]any{"apiVersion": group + "/v2", "kind": "Mouse"}, Hints{})
		return err == nil
	}, time.Minute, 20*time.Millisecond)
	require.Equal(t, want, outcome(t, resolver, "{apiVersion: v1}", Hints{Group: group, Version: "v2", Plural: "mice"}))
	require.Equal(t, want, outcome(t, resolver, "{apiVersion: v1, kind: Mouse}", Hints{Group: group}))
	annotated := "{kind: Mouse, metadata: {annotations: {cloudify-crd-group: " + group + ", cloudify-crd-version: v2, cloudify-crd-plural: mouses}}}"
	require.Equal(t, want, outcome(t, resolver, annotated, Hints{Group: "a.b", Version: "v1"}))
	cluster.Delete(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "mice."+group)
}

func TestStableKindsNeedNoRequest(t *testing.T) {
	t.Parallel()
	resolver := stub(t, func(_ http.ResponseWriter, request *http.Request) { t.Errorf("unexpected request for %s", request.URL) })
	require.Equal(t, "v1 configmaps true", outcome(t, resolver, "{apiVersion: v1, kind: ConfigMap}", Hints{}))
	require.Equal(t, "apps/v1 deployments true", outcome(t, resolver, "{apiVersion: v1, kind: Deployment}", Hints{}))
}

func TestAnOldServerGetsItsOwnVersion(t *testing.T) {
	t.Parallel()
	resolver := stub(t, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch request.URL.Path {
		case "/apis":
			_, _ = w.Write([]byte(`{"kind": "APIGroupList"}`))
		case "/apis/extensions/v1beta1":
			_, _ = w.Write([]byte(`{"kind": "APIResourceList", "resources": [{"name": "ingresses", "kind": "Ingress", "namespaced": true}]}`))
		default:
			http.NotFound(w, request)
		}
	})
	for _, apiVersion := range []string{"v1", extensions} {
		require.Equal(t, "extensions/v1beta1 ingresses true", outcome(t, resolver, "{kind: Ingress, apiVersion: "+apiVersion+"}", Hints{}))
	}
}

func TestAFailedDiscoveryIsNeverAnUnknownKind(t *testing.T) {
	t.Parallel()
	const thing = "{apiVersion: a.b/v1, kind: Thing}"
	hints := Hints{Group: "a.b", Version: "v1", Plural: "things"}
	forbidden := stub(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	require.Regexp(t, "^Forbidden: ", outcome(t, forbidden, thing, Hints{}))
	require.Equal(t, "a.b/v1 things true", outcome(t, forbidden, thing, hints))
	down := stub(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	require.Regexp(t, "^ServiceUnavailable: ", outcome(t, down, thing, hints))
}
