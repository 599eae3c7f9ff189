package resilience

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// census maps "Kind/name" to each object of a namespace.
type census map[string]*kube.Object

// census asks the server itself, and relies on no mark or record of ours.
func (w *world) census() census {
	w.t.Helper()
	found := census{}
	for _, resource := range allResources {
		page, err := w.Client.List(w.t.Context(), resource, kube.Query{Namespace: w.namespace})
		require.NoError(w.t, err)
		for _, live := range page.Items {
			found[resource.Kind+"/"+live.GetName()] = live
		}
	}
	delete(found, "ConfigMap/kube-root-ca.crt")
	return found
}

// populate makes the objects that are not ours to delete, and returns them.
func (w *world) populate() census {
	w.t.Helper()
	w.Create(w.t, w.namespace, manifestOf([]object{foreign, bystander}))
	hosttest.WithManifest(w.t, w.Cluster, w.namespace, shared.yaml()).Done("create")
	return w.census()
}

// requireExactly requires the namespace to hold the others' objects as they
// were, the wanted ones with the wanted content, and nothing else.
func (w *world) requireExactly(others census, wanted []object) {
	w.t.Helper()
	found := w.census()
	for key, was := range others {
		live := found[key]
		require.NotNil(w.t, live, "%s was deleted", key)
		delete(found, key)
		if was.GetName() != shared.name {
			require.Equal(w.t, was, live, "%s was touched", key)
			continue
		}
		holders := 1
		if slices.ContainsFunc(wanted, func(o object) bool { return o.name == shared.name }) {
			holders++
		}
		require.Equal(w.t, was.GetUID(), live.GetUID(), key)
		require.Equal(w.t, was.Object["data"], live.Object["data"], key)
		require.Subset(w.t, live.GetLabels(), was.GetLabels(), "the other holder's mark")
		require.Len(w.t, live.GetLabels(), holders, "the marks on %s", key)
	}
	for _, object := range wanted {
		if !object.borrowed {
			delete(found, w.match(object, found))
		}
	}
	require.Empty(w.t, slices.Sorted(maps.Keys(found)), "objects that nobody wants")
}

func (w *world) match(wanted object, found census) string {
	w.t.Helper()
	var content map[string]any
	require.NoError(w.t, yaml.Unmarshal([]byte("{"+wanted.body+"}"), &content))
	name := wanted.Kind + "/" + wanted.name
	var namesakes []string
	for key, live := range found {
		if key != name && (!wanted.generated() || !strings.HasPrefix(key, name)) {
			continue
		}
		if live.GetDeletionTimestamp() == nil && covers(live.Object, content) && reflect.DeepEqual(live.Object["data"], content["data"]) {
			return key
		}
		namesakes = append(namesakes, fmt.Sprint(live.Object))
	}
	require.Failf(w.t, "an object is missing or differs", "wanted %sfound %v", wanted.yaml(), namesakes)
	return ""
}

// covers reports whether live is wanted plus the keys that a server adds.
func covers(live, wanted any) bool {
	switch wanted := wanted.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, value := range wanted {
			if !covers(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		return slices.EqualFunc(items, wanted, covers)
	}
	return live == wanted
}

// requireNoChildren waits for the garbage collector, which an orphaning delete would have called off.
func (w *world) requireNoChildren() {
	w.t.Helper()
	for _, resource := range []kube.Resource{
		{Group: "apps", Version: "v1", Kind: "ReplicaSet", Plural: "replicasets", Namespaced: true},
		{Version: "v1", Kind: "Pod", Plural: "pods", Namespaced: true},
	} {
		sandboxtest.Await(w.t, "the last "+resource.Kind+" to go", func() bool {
			page, err := w.Client.List(w.t.Context(), resource, kube.Query{Namespace: w.namespace})
			require.NoError(w.t, err)
			return len(page.Items) == 0
		})
	}
}
