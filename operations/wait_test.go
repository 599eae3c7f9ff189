package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestAWaitSaysWhyAndTimesOutAcrossRetries(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", ""), deployment("web", "web:1", "image-pull-error")).Set("{validate_resource_status: true, timeout: 3600}").Wait(0.2)
	sandboxtest.Await(t, "the cluster to catch up", func() bool {
		node.Params.RetryNumber++
		return containsAll(node.Retries("create").Message, "Deployment "+w.namespace+"/web", "ImagePullBackOff")
	})
	// Shorter than the time since retry 0, so the clock must not have started again.
	node.Set("timeout: 0.19").Wait(0)
	require.Contains(t, node.Refuses("create", "WaitTimeout"), "ImagePullBackOff")
	require.False(t, *node.Done("check_status").Result.Healthy)

	node.Set("timeout: 0").Wait(60).Write(hosttest.ManifestFile, joined(configMap("a", ""), deployment("web", "web:2", ""))).Done("create")
	require.Equal(t, "delete: 2", node.Done("delete").Message)
}

func TestAFailedJobFailsAtOnce(t *testing.T) {
	w := newWorld(t)
	node := w.node(job("name: j", "backoffLimit: 0", "fail")).Set("validate_resource_status: true")
	require.Contains(t, node.Refuses("create", "ResourceFailed"), "BackoffLimitExceeded")
	node.Done("delete")
	require.Nil(t, w.get("Job", "j"))
}

func TestAJobThatDeletesItselfRunsOnce(t *testing.T) {
	w := newWorld(t)
	node := w.node(job("name: j", "ttlSecondsAfterFinished: 0", ""))
	node.Done("create")
	sandboxtest.Await(t, "the cluster to catch up", func() bool { return w.get("Job", "j") == nil })
	require.Equal(t, "unchanged: 1", node.Set("validate_resource_status: true").Done("create").Message)
	require.Contains(t, node.Said(), "result was not seen")
	require.True(t, *node.Done("check_status").Result.Healthy)
	node.Done("delete")
}

func TestServices(t *testing.T) {
	w := newWorld(t)
	w.inline("Service", "definition: {metadata: {name: inner}, spec: {ports: [{port: 80}]}}").Wait(0).Done("create")
	outer := w.inline("Service", "definition: {metadata: {name: outer}, spec: {type: LoadBalancer, ports: [{port: 80}]}}")
	outer.Done("create")
	require.Regexp(t, `^192\.0\.2\.`, outer.State("kubernetes", "status", "load_balancer", "ingress", "0", "ip"))
}

func TestWaitFor(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", ""), deployment("web", "web:1", "not-ready")).
		Set("wait_for: [{kind: ConfigMap, jsonpath: .data.count, value: 3}]").Wait(0)
	require.Contains(t, node.Retries("create").Message, "data.count")
	w.edit("ConfigMap", "a", `{"data":{"count":"3"}}`)
	node.Done("create")
}

func TestCheckStatus(t *testing.T) {
	w := newWorld(t)
	node := w.node(configMap("a", ""), deployment("web", "web:1", ""))
	node.Done("create")
	installed := node.State()
	sandboxtest.Await(t, "the cluster to catch up", func() bool { return *node.Done("check_status").Result.Healthy })

	w.Delete(t, "v1", "ConfigMap", w.namespace, "a")
	result := node.Done("check_status").Result
	require.False(t, *result.Healthy)
	require.Equal(t, []bool{false, true}, []bool{result.Objects[0].Ready, result.Objects[1].Ready})
	require.Equal(t, installed, node.State())
	require.Nil(t, w.get("ConfigMap", "a"))
}

func TestAFailedJobThatDeletedItselfIsNoSuccess(t *testing.T) {
	w := newWorld(t)
	node := w.node(job("name: j", "ttlSecondsAfterFinished: 1\n  backoffLimit: 0", "fail")).Set("validate_resource_status: true")
	node.Refuses("create", "ResourceFailed")
	sandboxtest.Await(t, "the Job to vanish", func() bool { return w.get("Job", "j") == nil })
	require.False(t, *node.Done("check_status").Result.Healthy)
	node.Refuses("create", "ResourceFailed")
}

func TestATokenSecretIsStoredWithItsToken(t *testing.T) {
	w := newWorld(t)
	node := w.node(`apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata: {name: token, annotations: {kubernetes.io/service-account.name: robot}}`, "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: robot}")
	node.Done("create")
	require.NotEmpty(t, node.State("kubernetes", "app.yaml#0", "data", "token"))
}
