package sandboxtest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/programs"
)

const (
	// patience bounds every wait; it is long because test machines are busy.
	patience = 2 * time.Minute
	// kindPatience is how long a new CRD's kind may take to be served.
	kindPatience = 20 * time.Second
	pollPause    = 25 * time.Millisecond
)

// Cluster is a test's view of a sandbox. Its methods fail the test on any
// error, and also work inside t.Cleanup.
type Cluster struct {
	// Config is the administrator's: Host, BearerToken and CAData.
	Config *rest.Config
	// Kubeconfig is the path of the administrator's self-contained kubeconfig.
	Kubeconfig string
	Client     *kube.Client
	Sandbox    *sandbox.Sandbox

	// foreign makes the requests that Client, on purpose, cannot.
	foreign dynamic.Interface
	// discovery is apart from Client, whose remembered resources are the test's business.
	discovery *kube.Client
}

func connect(t testing.TB, s *sandbox.Sandbox) *Cluster {
	t.Helper()
	c := &Cluster{Config: s.Config(), Kubeconfig: s.Kubeconfig(), Sandbox: s}
	var err error
	c.Client, err = kube.New(s.Config(), kube.Options{})
	require.NoError(t, err)
	c.discovery, err = kube.New(s.Config(), kube.Options{})
	require.NoError(t, err)
	config := s.Config()
	config.Timeout, config.WarningHandler = patience, rest.NoWarnings{}
	c.foreign, err = dynamic.NewForConfig(config)
	require.NoError(t, err)
	return c
}

// Await polls until done reports true, and fails the test if that takes minutes.
// Unlike require.Eventually it stays on the test's goroutine, so done may use a Cluster.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(pollPause) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// find returns the collection of a kind, or nil if the kind is not served.
func (c *Cluster) find(t testing.TB, apiVersion, kind, namespace string) dynamic.ResourceInterface {
	t.Helper()
	version, err := schema.ParseGroupVersion(apiVersion)
	require.NoError(t, err)
	for range 2 {
		resources, err := c.discovery.Resources(context.Background(), version.Group, version.Version)
		require.NoError(t, err)
		for _, resource := range resources {
			if resource.Kind != kind {
				continue
			}
			if !resource.Namespaced {
				namespace = ""
			}
			return c.foreign.Resource(version.WithResource(resource.Plural)).Namespace(namespace)
		}
		c.discovery.ForgetResources()
	}
	return nil
}

// collection is find for a kind that must be served, if only in a moment.
func (c *Cluster) collection(t testing.TB, apiVersion, kind, namespace string) dynamic.ResourceInterface {
	t.Helper()
	for deadline := time.Now().Add(kindPatience); ; time.Sleep(pollPause) {
		if found := c.find(t, apiVersion, kind, namespace); found != nil {
			return found
		}
		require.True(t, time.Now().Before(deadline), "the server does not serve %s %s", apiVersion, kind)
	}
}

// Create creates each document as a foreign client would, with the field
// manager "someone-else". A document's own namespace beats the one given.
func (c *Cluster) Create(t testing.TB, namespace, yamlText string) []*kube.Object {
	t.Helper()
	var created []*kube.Object
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(yamlText))
	for {
		var object *kube.Object
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return created
		}
		require.NoError(t, err)
		if object != nil {
			created = append(created, c.create(t, namespace, object))
		}
	}
}

func (c *Cluster) create(t testing.TB, namespace string, object *kube.Object) *kube.Object {
	t.Helper()
	if own := object.GetNamespace(); own != "" {
		namespace = own
	}
	created, err := c.collection(t, object.GetAPIVersion(), object.GetKind(), namespace).
		Create(context.Background(), object, metav1.CreateOptions{FieldManager: "someone-else"})
	require.NoError(t, err, "create %s %s", object.GetKind(), object.GetName())
	return created
}

// Get returns an object, or nil if it or its whole kind is absent.
func (c *Cluster) Get(t testing.TB, apiVersion, kind, namespace, name string) *kube.Object {
	t.Helper()
	collection := c.find(t, apiVersion, kind, namespace)
	if collection == nil {
		return nil
	}
	object, err := collection.Get(context.Background(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(t, err, "get %s %s", kind, name)
	return object
}

// Patch edits an object by hand, with the field manager "kubectl-edit".
func (c *Cluster) Patch(t testing.TB, apiVersion, kind, namespace, name, mergePatchJSON string, subresource ...string) {
	t.Helper()
	_, err := c.collection(t, apiVersion, kind, namespace).Patch(context.Background(), name,
		types.MergePatchType, []byte(mergePatchJSON), metav1.PatchOptions{FieldManager: "kubectl-edit"}, subresource...)
	require.NoError(t, err, "patch %s %s", kind, name)
}

// Delete deletes an object, if it exists, and waits until it is gone.
func (c *Cluster) Delete(t testing.TB, apiVersion, kind, namespace, name string) {
	t.Helper()
	doomed := c.Get(t, apiVersion, kind, namespace, name)
	if doomed == nil {
		return
	}
	c.startDeleting(t, doomed)
	Await(t, "the deletion of "+kind+" "+name, func() bool {
		live := c.Get(t, apiVersion, kind, namespace, name)
		return live == nil || live.GetUID() != doomed.GetUID()
	})
}

func (c *Cluster) startDeleting(t testing.TB, object *kube.Object) {
	t.Helper()
	err := c.collection(t, object.GetAPIVersion(), object.GetKind(), object.GetNamespace()).Delete(context.Background(),
		object.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	// Old releases answer Conflict for a Namespace that is already terminating.
	if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		require.NoError(t, err, "delete %s %s", object.GetKind(), object.GetName())
	}
}

// Namespace makes a namespace in which Pods are admitted at once. Its deletion starts when the test ends.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	name := UniqueName("test")
	namespace := c.create(t, "", newObject("v1", "Namespace", name, map[string]any{}))
	t.Cleanup(func() { c.startDeleting(t, namespace) })
	Await(t, "the default ServiceAccount", func() bool { return c.Get(t, "v1", "ServiceAccount", name, "default") != nil })
	return name
}

// Kubectl runs the real kubectl as the administrator, and returns its standard output.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cache := filepath.Join(c.Sandbox.Dir, "private", "kubectl-cache")
	command := exec.CommandContext(ctx, c.Sandbox.Programs[programs.Kubectl],
		append([]string{"--kubeconfig", c.Kubeconfig, "--cache-dir", cache}, args...)...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	require.NoError(t, err, "kubectl %s: %s", strings.Join(args, " "), &stderr)
	return string(out)
}

func newObject(apiVersion, kind, name string, fields map[string]any) *kube.Object {
	object := &kube.Object{Object: fields}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetName(name)
	return object
}
