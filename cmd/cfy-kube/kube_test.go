package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

const masterNode = "  master: {type: cloudify.kubernetes.nodes.Master}\n"

// verb runs a workflow on the Master of the deployment that with installs.
func (u *user) verb(status int, workflow string, parameters ...string) string {
	u.t.Helper()
	args := []string{"execute", workflow, "-d", "app", "-p", "master=master", "-p", "namespace=" + u.namespace}
	for _, parameter := range parameters {
		args = append(args, "-p", parameter)
	}
	stdout, stderr := u.run(status, args...)
	return stdout + stderr
}

func (u *user) deployed(name string) *unstructured.Unstructured {
	return u.cluster.Get(u.t, "apps/v1", "Deployment", u.namespace, name)
}

func (u *user) requireField(want string, object *unstructured.Unstructured, path ...string) {
	u.t.Helper()
	value, _, err := unstructured.NestedFieldNoCopy(object.Object, path...)
	require.NoError(u.t, err)
	got, err := json.Marshal(value)
	require.NoError(u.t, err)
	require.JSONEq(u.t, want, string(got))
}

func TestKubeRunExposeStopAndUninstall(t *testing.T) {
	u := newUser(t)
	u.with(0, "install", masterNode)
	run := []string{"name=web", "image=nginx:1", "port=8080", "replicas=2", "env={MODE: test}", "command=[serve, 80]", "ssh_user=ubuntu",
		`overrides={"apiVersion": "v1", "spec": {"revisionHistoryLimit": 3}}`}
	require.Contains(t, u.verb(0, "kube_run", append(run, "dry_run=true")...), "would create Deployment")
	require.Nil(t, u.deployed("web"))
	require.NotContains(t, u.stored(), "__cfy_kube")

	u.verb(0, "kube_run", append(run, "wait=true")...)
	first := u.deployed("web")
	u.requireField("2", first, "status", "readyReplicas")
	u.requireField("3", first, "spec", "revisionHistoryLimit")
	containers, _, _ := unstructured.NestedSlice(first.Object, "spec", "template", "spec", "containers")
	require.Subset(t, containers[0], map[string]any{"command": []any{"serve", "80"}, "env": []any{map[string]any{"name": "MODE", "value": "test"}}})
	u.verb(0, "kube_run", run...)
	require.Equal(t, first.GetGeneration(), u.deployed("web").GetGeneration())
	u.verb(0, "kube_run", append(run, "replicas=1")...)
	u.requireField("1", u.deployed("web"), "spec", "replicas")

	u.verb(0, "kube_expose", "resource=deploy", "name=web")
	service := u.cluster.Get(t, "v1", "Service", u.namespace, "web")
	u.requireField(`{"run": "web"}`, service, "spec", "selector")
	u.requireField(`[{"port": 8080, "targetPort": 8080, "protocol": "TCP"}]`, service, "spec", "ports")
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "front.yaml"), []byte("resource: svc\nname: web\nservice_name: front\nport: 53\ntarget_port: dns\nprotocol: udp\nlabels: {tier: front}\n"), 0o600))
	u.verb(0, "kube_expose", "front.yaml")
	u.requireField(`[{"port": 53, "targetPort": "dns", "protocol": "UDP"}]`, u.cluster.Get(t, "v1", "Service", u.namespace, "front"), "spec", "ports")

	u.cluster.Create(t, u.namespace, "{apiVersion: v1, kind: Service, metadata: {name: theirs, labels: {tier: front}}, spec: {ports: [{port: 1}]}}")
	require.Contains(t, u.verb(1, "kube_expose", "resource=deploy", "name=web", "service_name=theirs"), "choose another name")
	u.verb(0, "kube_delete", "resource=services", "selector=tier in (front)")
	require.Equal(t, []bool{false, true, true}, []bool{u.has("Service", "front"), u.has("Service", "web"), u.has("Service", "theirs")})
	u.verb(0, "kube_delete", "resource=Service", "all=true")
	require.Equal(t, []bool{false, true}, []bool{u.has("Service", "web"), u.has("Service", "theirs")})

	require.Contains(t, u.verb(0, "kube_stop", "resource=rc", "name=web"), "try resource=deployment")
	u.verb(0, "kube_stop", "resource=deployment", "name=web")
	require.Nil(t, u.deployed("web"))

	u.verb(0, "kube_run", "name=last", "image=nginx:1", "replicas=0")
	u.with(0, "update", masterNode)
	u.run(0, "heal", "-d", "app")
	require.NotNil(t, u.deployed("last"))
	u.run(0, "uninstall", "-d", "app")
	require.Nil(t, u.deployed("last"))
	require.True(t, u.has("Service", "theirs"))
}

func TestKubeDeleteRefusesWhatMustStay(t *testing.T) {
	u := newUser(t)
	pod := u.node("pod", "Pod", "held", "spec: {containers: [{name: c, image: nginx, ports: [{containerPort: 80}, {containerPort: 81}]}]}")
	u.with(0, "install", masterNode, pod)
	u.cluster.Create(t, u.namespace, `
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk}, `+claim+`}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: released, annotations: {meta.helm.sh/release-name: shop}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: loose}}`)
	for want, parameters := range map[string][]string{
		"remove it from that blueprint": {"resource=pod", "name=held"},
		"Helm release":                  {"resource=cm", "name=released"},
		"allow_data_loss":               {"resource=pvc", "name=disk"},
		"objects that a node holds":     {"resource=ns", "name=" + u.namespace, "allow_data_loss=true"},
		"but not both":                  {"resource=cm", "name=loose", "all=true"},
		"all or selector is required":   {"resource=cm", "name=", "selector={}"},
		"must be true or false":         {"resource=cm", "name=loose", "dry_run=please"},
		"has no resource":               {"resource=all", "all=true"},
		"takes only gracePeriodSeconds": {"resource=cm", "name=loose", "overrides={dryRun: [All]}"},
		"must name a Master":            {"resource=cm", "name=loose", "master=pod"},
	} {
		require.Contains(t, u.verb(1, "kube_delete", parameters...), want)
	}
	require.Contains(t, u.verb(1, "kube_stop", "resource=pod", "name=held"), "is held by app.pod")
	u.verb(2, "kube_delete", "resource=cm", "name=loose", "dryrun=true")
	require.Contains(t, u.verb(0, "kube_delete", "resource=cm", "name=loose", "dry_run=true"), "would delete")
	u.verb(0, "kube_delete", "resource=cm", "all=true")
	require.True(t, u.has("Pod", "held") && u.has("ConfigMap", "loose") && u.has("ConfigMap", "released") && u.has("PersistentVolumeClaim", "disk"))

	u.verb(0, "kube_delete", "resource=cm", "name=loose")
	u.verb(0, "kube_delete", "resource=pvc", "name=disk", "allow_data_loss=true")
	require.False(t, u.has("ConfigMap", "loose") || u.has("PersistentVolumeClaim", "disk"))

	// The Pod's only label is its mark, which neither selects nor passes to the Service.
	require.Contains(t, u.verb(1, "kube_expose", "resource=pod", "name=held"), "give selector")
	u.verb(0, "kube_expose", "resource=pod", "name=held", "selector=app=x")
	service := u.cluster.Get(t, "v1", "Service", u.namespace, "held")
	require.Len(t, service.GetLabels(), 1)
	u.requireField(`[{"name": "port-1", "port": 80, "targetPort": 80, "protocol": "TCP"}, {"name": "port-2", "port": 81, "targetPort": 81, "protocol": "TCP"}]`, service, "spec", "ports")

	require.Contains(t, u.with(0, "plan", pod), "1 to delete")
	u.with(0, "update", pod)
	require.Equal(t, []bool{false, true}, []bool{u.has("Service", "held"), u.has("Pod", "held")})
}

func TestKubeStopScalesToZeroFirst(t *testing.T) {
	u := newUser(t)
	u.with(0, "install", masterNode)
	u.cluster.Create(t, u.namespace, `{apiVersion: v1, kind: ReplicationController, metadata: {name: old, finalizers: [example.com/hold]},
  spec: {replicas: 2, template: {metadata: {labels: {app: old}}, spec: {containers: [{name: c, image: nginx}]}}}}`)
	stop := u.start("execute", "kube_stop", "-d", "app", "-p", "master=master", "-p", "namespace="+u.namespace, "-p", "resource=rc", "-p", "name=old")
	var live *unstructured.Unstructured
	sandboxtest.Await(t, "the deletion", func() bool {
		live = u.cluster.Get(t, "v1", "ReplicationController", u.namespace, "old")
		return live.GetDeletionTimestamp() != nil
	})
	u.requireField("0", live, "spec", "replicas")
	u.requireField("0", live, "status", "replicas")
	u.cluster.Patch(t, "v1", "ReplicationController", u.namespace, "old", `{"metadata": {"finalizers": null}}`)
	u.await(stop, 0)
	require.False(t, u.has("ReplicationController", "old"))
}

func TestAnIdleMasterGoesWithoutItsSecrets(t *testing.T) {
	u := newUser(t)
	const secretive = "  master: {type: cloudify.kubernetes.nodes.Master, properties: {configuration: {file_content: {get_secret: kubeconfig}}}}\n"
	const other = "  other: {type: cloudify.nodes.Root}\n"
	u.with(0, "install --secret kubeconfig=unusable", secretive)
	u.run(0, "uninstall", "-d", "app")
	u.with(0, "install --secret kubeconfig=unusable", secretive, other)
	u.with(0, "update", other)

	u.with(0, "update", "  master: {type: cloudify.kubernetes.nodes.Master, interfaces: {cloudify.interfaces.lifecycle: {delete: {}}}}\n")
	require.Contains(t, u.verb(1, "kube_run", "name=web", "image=nginx"), "uninstall would leave")
}
