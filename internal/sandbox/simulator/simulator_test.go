package simulator_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/jsonpath"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/simulator"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

// scene is one test's namespace.
type scene struct {
	t         *testing.T
	cluster   *sandboxtest.Cluster
	namespace string
}

func newScene(t *testing.T) scene {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	return scene{t, cluster, cluster.Namespace(t)}
}

func (s scene) create(apiVersion, kind, name, behaviour, fields string) *kube.Object {
	return s.cluster.Create(s.t, s.namespace, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, annotations: {%s: %q}}, %s}",
		apiVersion, kind, name, simulator.Annotation, behaviour, fields))[0]
}

func (s scene) read(object *kube.Object, template string) string {
	live := s.cluster.Get(s.t, object.GetAPIVersion(), object.GetKind(), s.namespace, object.GetName())
	require.NotNil(s.t, live)
	path := jsonpath.New("").AllowMissingKeys(true)
	require.NoError(s.t, path.Parse(template))
	var text strings.Builder
	require.NoError(s.t, path.Execute(&text, live.Object))
	return text.String()
}

func (s scene) await(object *kube.Object, template, prefix string) {
	sandboxtest.Await(s.t, template+" to be "+prefix, func() bool { return strings.HasPrefix(s.read(object, template), prefix) })
}

func (s scene) stopSimulating(object *kube.Object) {
	s.cluster.Patch(s.t, object.GetAPIVersion(), object.GetKind(), s.namespace, object.GetName(), `{"metadata":{"annotations":null}}`)
}

func (s scene) delete(object *kube.Object) {
	s.cluster.Delete(s.t, object.GetAPIVersion(), object.GetKind(), s.namespace, object.GetName())
}

const (
	containers = "containers: [{name: app, image: nginx}]"
	podSummary = `{.status.phase} {.status.conditions[?(@.type=="Ready")].status} {.status.containerStatuses[*].state.*.reason}`
)

func TestPods(t *testing.T) {
	t.Parallel()
	for behaviour, want := range map[string]struct {
		summary, event string
		final          bool
	}{
		"":                 {summary: "Running True"},
		"not-ready":        {summary: "Running False", event: "Unhealthy"},
		"crash-loop":       {summary: "Running False CrashLoopBackOff", event: "BackOff"},
		"image-pull-error": {summary: "Pending False ImagePullBackOff", event: "Failed"},
		"misspelt":         {summary: "Pending False CreateContainerConfigError"},
		"fail":             {summary: "Failed False Error", final: true},
		"succeed":          {summary: "Succeeded False Completed", final: true},
	} {
		t.Run(behaviour, func(t *testing.T) {
			s := newScene(t)
			pod := s.create("v1", "Pod", "web", behaviour, "spec: {initContainers: [{name: init, image: busybox}], "+containers+"}")
			s.await(pod, podSummary, want.summary)
			require.Contains(t, s.read(pod, "{.status.podIP}"), "198.19.")
			if want.event != "" {
				require.Contains(t, s.cluster.Kubectl(t, "get", "events", "-n", s.namespace,
					"--field-selector=type=Warning,involvedObject.name=web", "-o=jsonpath={.items[*].reason}"), want.event)
			}
			if !want.final {
				s.stopSimulating(pod)
				s.await(pod, podSummary, "Running True")
			}
			s.delete(pod)
		})
	}
}

func TestAnIgnoredPodStaysPendingButCanBeDeleted(t *testing.T) {
	s := newScene(t)
	spec := "spec: {nodeName: " + simulator.NodeName + ", " + containers + "}"
	ignored := s.create("v1", "Pod", "ignored", "ignore", spec)
	// Changes are handled in order, so the first Pod has been seen once the second runs.
	s.await(s.create("v1", "Pod", "later", "", spec), podSummary, "Running True")
	require.Equal(t, "Pending", strings.TrimSpace(s.read(ignored, podSummary)))
	s.delete(ignored)
}

func TestWorkloads(t *testing.T) {
	s := newScene(t)
	template := func(behaviour, restart string) string {
		return fmt.Sprintf("template: {metadata: {labels: {app: %q}, annotations: {%s: %q}}, spec: {restartPolicy: %s, %s}}",
			restart, simulator.Annotation, behaviour, restart, containers)
	}
	job := func(name, behaviour string) *kube.Object {
		return s.create("batch/v1", "Job", name, "", "spec: {backoffLimit: 0, "+template(behaviour, "Never")+"}")
	}
	passing, failing, running := job("passing", ""), job("failing", "fail"), job("running", "run")
	deployment := s.create("apps/v1", "Deployment", "web", "",
		"spec: {replicas: 3, selector: {matchLabels: {app: Always}}, "+template("", "Always")+"}")
	s.await(deployment, "{.status.availableReplicas}", "3")
	s.await(passing, `{.status.conditions[?(@.type=="Complete")].status}`, "True")
	s.await(failing, `{.status.conditions[?(@.type=="Failed")].status}`, "True")
	s.await(running, "{.status.ready}", "1")
}

func TestLoadBalancers(t *testing.T) {
	s := newScene(t)
	const address = "{.status.loadBalancer.ingress[*].ip}"
	const balanced = "spec: {type: LoadBalancer, ports: [{port: 80}]}"
	plain := s.create("v1", "Service", "plain", "", "spec: {ports: [{port: 80}]}")
	ignored := s.create("v1", "Service", "ignored", "ignore", balanced)
	s.await(s.create("v1", "Service", "later", "", balanced), address, "192.0.2.")
	require.Empty(t, s.read(plain, address))
	require.Empty(t, s.read(ignored, address))
	s.stopSimulating(ignored)
	s.await(ignored, address, "192.0.2.")
	s.await(s.create("networking.k8s.io/v1", "Ingress", "web", "",
		"spec: {defaultBackend: {service: {name: plain, port: {number: 80}}}}"), address, "192.0.2.")
}

func (s scene) claim(name, behaviour, class string) *kube.Object {
	return s.create("v1", "PersistentVolumeClaim", name, behaviour,
		"spec: {storageClassName: "+class+", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
}

func (s scene) storageClass(bindingMode string) string {
	class := s.create("storage.k8s.io/v1", "StorageClass", sandboxtest.UniqueName("class"), "",
		"provisioner: "+simulator.Provisioner+", volumeBindingMode: "+bindingMode)
	s.t.Cleanup(func() { s.delete(class) })
	return class.GetName()
}

func TestClaimsAreProvisionedAndReclaimed(t *testing.T) {
	s := newScene(t)
	ignored, claim := s.claim("ignored", "ignore", "null"), s.claim("data", "", "null")
	s.await(claim, "{.status.phase}", "Bound")
	require.Equal(t, "Pending", s.read(ignored, "{.status.phase}"))
	s.stopSimulating(ignored)
	s.await(ignored, "{.status.phase}", "Bound")

	volume := s.read(claim, "{.spec.volumeName}")
	s.delete(claim)
	sandboxtest.Await(t, "the volume to go", func() bool { return s.cluster.Get(t, "v1", "PersistentVolume", "", volume) == nil })
}

func TestAClaimWaitsForItsFirstConsumer(t *testing.T) {
	s := newScene(t)
	claim := s.claim("data", "", s.storageClass("WaitForFirstConsumer"))
	s.await(s.claim("later", "", "null"), "{.status.phase}", "Bound")
	require.Equal(t, "Pending", s.read(claim, "{.status.phase}"))
	pod := s.create("v1", "Pod", "web", "", "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], "+containers+"}")
	s.await(pod, podSummary, "Running True")
	s.await(claim, "{.status.phase}", "Bound")
}

func TestAStaticVolumeGetsItsClaimAndOutlivesIt(t *testing.T) {
	s := newScene(t)
	class := s.storageClass("Immediate")
	volume := s.create("v1", "PersistentVolume", sandboxtest.UniqueName("static"), "",
		"spec: {storageClassName: "+class+", capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /simulated}}")
	s.await(volume, "{.status.phase}", "Available")
	claim := s.claim("data", "", class)
	s.await(claim, "{.status.phase}", "Bound")
	require.Equal(t, volume.GetName(), s.read(claim, "{.spec.volumeName}"))
	s.delete(claim)
	s.await(volume, "{.status.phase}", "Released")
	s.delete(volume)
}
