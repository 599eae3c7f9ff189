package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// inCluster adds the flags that keep the state in the user's namespace.
func (u *user) inCluster(args ...string) []string {
	return append(args, "--state", "cluster", "--state-namespace", u.namespace, "--kubeconfig", u.cluster.Kubeconfig)
}

func (u *user) stateObjects(group, kind string) []*kube.Object {
	page, err := u.cluster.Client.List(u.t.Context(), kube.Resource{Group: group, Version: "v1", Kind: kind, Plural: strings.ToLower(kind) + "s"},
		kube.Query{Namespace: u.namespace, LabelSelector: "state.cfy-kube.io/deployment"})
	require.NoError(u.t, err)
	return page.Items
}

func (u *user) leases() []*kube.Object { return u.stateObjects("coordination.k8s.io", "Lease") }

func (u *user) requireNoState() {
	require.Empty(u.t, u.stateObjects("", "Secret"))
	require.Empty(u.t, u.leases())
	require.NoDirExists(u.t, filepath.Join(u.dir, ".cfy-kube"))
}

// writeOneObject writes one.yaml, a blueprint of one object in the user's namespace.
func (u *user) writeOneObject(kind, name string) {
	require.NoError(u.t, os.WriteFile(filepath.Join(u.dir, "one.yaml"), []byte(`tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml, "plugin:cloudify-kubernetes-plugin"]
node_templates:
  one:
    type: cloudify.nodes.kubernetes.resources.BlueprintDefinedResource
    properties:
      take_ownership: `+map[bool]string{true: "true", false: "false"}[kind == "Namespace"]+`
      options: {namespace: `+u.namespace+`}
      definition: {apiVersion: v1, kind: `+kind+`, metadata: {name: `+name+`}}
`), 0o600))
}

func (u *user) startSlowInCluster() *process {
	first := u.start(u.inCluster("install", "slow.yaml", "-i", "namespace="+u.namespace)...)
	sandboxtest.Await(u.t, "the Pod", func() bool { return u.has("Pod", "slow") })
	return first
}

func TestPipelinesShareStateInTheClusterAndRecoverItsLoss(t *testing.T) {
	u := newUser(t)
	u.writeOneObject("ConfigMap", "kept")
	config, err := clientcmd.LoadFromFile(u.cluster.Kubeconfig)
	require.NoError(t, err)
	config.Contexts[config.CurrentContext].Namespace = u.namespace
	jobs := filepath.Join(u.dir, "job-1.yaml")
	require.NoError(t, clientcmd.WriteToFile(*config, jobs))
	u.run(0, "install", "one.yaml", "--state", "cluster", "--kubeconfig", jobs)
	uid := u.cluster.Get(t, "v1", "ConfigMap", u.namespace, "kept").GetUID()

	// The next job finds its kubeconfig in another place.
	require.NoError(t, os.Remove(jobs))
	require.NoError(t, clientcmd.WriteToFile(*config, filepath.Join(u.dir, ".kube", "config")))
	u.run(0, "drift", "-d", "one", "--state", "cluster")
	stdout, _ := u.run(0, "list", "--state", "cluster")
	require.Regexp(t, `one +\S+one.yaml +1 started\n`, stdout)

	for _, secret := range u.stateObjects("", "Secret") {
		u.cluster.Delete(t, "v1", "Secret", u.namespace, secret.GetName())
	}
	_, stderr := u.run(1, "uninstall", "-d", "one", "--state", "cluster")
	require.Contains(t, stderr, `no deployment "one" in namespace `+u.namespace)
	u.run(0, "install", "one.yaml", "--state", "cluster")
	require.Equal(t, uid, u.cluster.Get(t, "v1", "ConfigMap", u.namespace, "kept").GetUID())
	u.run(0, "uninstall", "-d", "one", "--state", "cluster")
	require.False(t, u.has("ConfigMap", "kept"))
	u.requireNoState()
}

func TestALiveRunKeepsItsLeaseAndAKilledOneLosesIt(t *testing.T) {
	u := newUser(t)
	first := u.startSlowInCluster()
	_, stderr := u.run(1, u.inCluster("uninstall", "-d", "slow")...)
	require.Contains(t, stderr, `"slow" is locked by install (process`)

	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())
	u.cluster.Patch(t, "coordination.k8s.io/v1", "Lease", u.namespace, u.leases()[0].GetName(), `{"spec":{"leaseDurationSeconds":1}}`)
	u.run(0, u.inCluster("uninstall", "-d", "slow")...)
	require.False(t, u.has("Pod", "slow"))
	u.requireNoState()
}

func TestARunThatHasLostItsLeaseWritesNoMore(t *testing.T) {
	u := newUser(t)
	first := u.startSlowInCluster()
	u.cluster.Patch(t, "coordination.k8s.io/v1", "Lease", u.namespace, u.leases()[0].GetName(), `{"spec":{"holderIdentity":"another"}}`)
	u.cluster.Patch(t, "v1", "Pod", u.namespace, "slow", `{"metadata":{"annotations":{"sandbox.cfy-kube.io/simulate":null}}}`)
	_, stderr := u.await(first, 1)
	require.Contains(t, stderr, "has lost the lock")
	require.False(t, u.has("ConfigMap", "later"))
	require.Len(t, u.leases(), 1)
}

func TestADeploymentCannotOwnTheNamespaceOfItsState(t *testing.T) {
	u := newUser(t)
	u.writeOneObject("Namespace", u.namespace)
	before := u.cluster.Get(t, "v1", "Namespace", "", u.namespace)
	_, stderr := u.run(1, u.inCluster("install", "one.yaml")...)
	require.Contains(t, stderr, "which holds this deployment's state")
	require.NotContains(t, stderr, "the host", "the reason is given once")
	u.run(0, u.inCluster("uninstall", "-d", "one")...)
	require.Equal(t, before, u.cluster.Get(t, "v1", "Namespace", "", u.namespace))
	u.requireNoState()
}

func TestListShowsTheRestBesideDamagedDeployments(t *testing.T) {
	u := newUser(t)
	stdout, _ := u.run(0, "list", "--json")
	require.JSONEq(t, "[]", stdout)
	u.writeOneObject("ConfigMap", "shared")
	for _, id := range []string{"a", "b", "c"} {
		u.run(0, "install", "one.yaml", "-d", id, "--kubeconfig", u.cluster.Kubeconfig)
	}
	for _, pattern := range []string{"a-*/deployment.json", "b-*/instances/*.json"} {
		paths, err := filepath.Glob(filepath.Join(u.dir, ".cfy-kube", "deployments", pattern))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(paths[0], []byte("{"), 0o600))
	}
	stdout, _ = u.run(1, "list", "--json")
	var listed []struct {
		ID, Source, Error string
		Instances         map[string]int
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &listed))
	require.Len(t, listed, 3)
	require.Equal(t, []string{"b", "c", ""}, []string{listed[0].ID, listed[1].ID, listed[2].ID})
	require.Contains(t, listed[0].Error, "is damaged")
	require.Equal(t, map[string]int{"started": 1}, listed[1].Instances)
	require.Equal(t, "one.yaml", filepath.Base(listed[1].Source))
	require.Contains(t, listed[2].Error, "deployment.json is damaged")
}
