package operations_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

// world is one test's namespace on the shared cluster.
type world struct {
	*sandboxtest.Cluster
	t         *testing.T
	namespace string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	return &world{cluster, t, cluster.Namespace(t)}
}

func (w *world) node(documents ...string) *hosttest.Instance {
	return hosttest.WithManifest(w.t, w.Cluster, w.namespace, joined(documents...))
}

func (w *world) inline(shortType, properties string) *hosttest.Instance {
	return hosttest.New(w.t, w.Cluster, w.namespace, shortType).Set(properties)
}

func (w *world) get(kind, name string) *kube.Object {
	w.t.Helper()
	return w.Get(w.t, hosttest.APIVersionOf(kind), kind, w.namespace, name)
}

// at returns a field of an object that must exist.
func (w *world) at(kind, name string, path ...string) any {
	w.t.Helper()
	object := w.get(kind, name)
	require.NotNil(w.t, object, "%s %s", kind, name)
	return hosttest.At(object.Object, path...)
}

func (w *world) edit(kind, name, mergePatch string) {
	w.t.Helper()
	w.Patch(w.t, hosttest.APIVersionOf(kind), kind, w.namespace, name, mergePatch)
}

func joined(documents ...string) string { return strings.Join(documents, "\n---\n") + "\n" }

func configMap(name, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {%s}", name, data)
}

func namespace(name string) string {
	return "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + name + "}"
}

func inNamespace(name, document string) string {
	return strings.Replace(document, "metadata: {", "metadata: {namespace: "+name+", ", 1)
}

// deployment's Pods behave as the simulator's annotation says; empty for healthy ones.
func deployment(name, image, simulate string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}, annotations: {sandbox.cfy-kube.io/simulate: "%[3]s"}}
    spec:
      containers:
      - {name: web, image: "%[2]s", ports: [{containerPort: 80}]}`, name, image, simulate)
}

func job(metadata, spec, simulate string) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata: {%s}
spec:
  %s
  template:
    metadata: {labels: {app: batch}, annotations: {sandbox.cfy-kube.io/simulate: "%s"}}
    spec:
      restartPolicy: Never
      containers: [{name: work, image: "worker:1", env: [{name: KEY, value: env-value-marker}]}]`, metadata, spec, simulate)
}

// widgets is a custom kind in a group of the test's own.
type widgets struct{ group string }

func newWidgets(w *world) widgets {
	kind := widgets{sandboxtest.UniqueName("g") + ".example.com"}
	w.t.Cleanup(func() { w.Kubectl(w.t, "delete", "crd", kind.crdName(), "--ignore-not-found", "--wait=false") })
	return kind
}

func (k widgets) crdName() string { return "widgets." + k.group }

func (k widgets) crd() string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`, k.crdName(), k.group)
}

func (k widgets) object(metadata, spec string) string {
	return fmt.Sprintf("apiVersion: %s/v1\nkind: Widget\nmetadata: {%s}\nspec: {%s}", k.group, metadata, spec)
}

func (k widgets) liveCRD(w *world) *kube.Object {
	return w.Get(w.t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", k.crdName())
}

func marksOf(object *kube.Object) []string {
	var marks []string
	for label, holder := range object.GetLabels() {
		if strings.HasPrefix(label, "cfy-kube.io/") {
			marks = append(marks, holder)
		}
	}
	return marks
}

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}
