package ready

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/cloudmock"
)

func TestOpenShiftVerdicts(t *testing.T) {
	const (
		route, config = "Route.route.openshift.io", "DeploymentConfig.apps.openshift.io"
		admitted      = "{host: a, routerName: one, conditions: [{type: Admitted, status: 'True'}]}"
		refused       = "{host: a, routerName: two, conditions: [{type: Admitted, status: 'False', reason: HostAlreadyClaimed}]}"
		complete      = "NewReplicationControllerAvailable"
	)
	rollout := func(spec string, observed, updated int, reason, controller string) string {
		return fmt.Sprintf(`metadata: {name: web, generation: 2}, spec: {replicas: 1, %s}, status: {observedGeneration: %d, latestVersion: 2,
			replicas: 1, readyReplicas: 1, availableReplicas: 1, updatedReplicas: %d,
			conditions: [{type: Progressing, reason: %s, message: 'replication controller "%s"'}]}`, spec, observed, updated, reason, controller)
	}
	for _, c := range []struct {
		kind, object string
		state        State
		message      string
	}{
		{route, "spec: {host: a}, status: {ingress: null}", Waiting, "not admitted by any router yet for a"},
		{route, "spec: {host: a}, status: {ingress: [" + refused + "]}", Waiting, "router two: HostAlreadyClaimed"},
		{route, "spec: {host: a}, status: {ingress: [" + refused + ", " + admitted + "]}", Ready, "as a by the router one"},
		{route, "spec: {host: b}, status: {ingress: [" + admitted + "]}", Waiting, "yet for b"},
		{route, "spec: {subdomain: a}, status: {ingress: [" + admitted + "]}", Ready, "as a"},
		{config, rollout("", 2, 1, complete, "web-2"), Ready, "1 of 1"},
		{config, rollout("", 1, 1, complete, "web-2"), Waiting, "generation 2"},
		{config, rollout("", 2, 0, complete, "web-1"), Waiting, "0 of 1 updated"},
		{config, rollout("", 2, 1, "ReplicationControllerUpdated", "web-2"), Waiting, "rollout 2 is not complete"},
		{config, rollout("", 2, 0, "ProgressDeadlineExceeded", "web-2"), Failed, "ProgressDeadlineExceeded"},
		{config, rollout("", 2, 0, "RolloutCancelled", "web-2"), Failed, "RolloutCancelled"},
		{config, rollout("", 2, 0, "ProgressDeadlineExceeded", "web-1"), Waiting, "0 of 1 updated"},
		{config, rollout("", 1, 0, "ProgressDeadlineExceeded", "web-2"), Waiting, "generation 2"},
		{config, rollout("paused: true", 1, 0, complete, "web-1"), Ready, "paused"},
		{config, "spec: {test: true, replicas: 2}, status: {latestVersion: 1, conditions: [{type: Progressing, reason: " + complete + "}]}", Ready, "0 of 0"},
		{config, "spec: {triggers: []}", Ready, "no triggers"},
		{config, "spec: {triggers: [{type: ImageChange, imageChangeParams: {from: {name: 'web:1'}}}]}", Waiting, "awaits the image web:1"},
	} {
		got := kindOf(schema.ParseGroupKind(c.kind), Options{}).judge(parse(t, c.object))
		require.Equal(t, c.state, got.state, "%s %s: %s", c.kind, c.object, got.message)
		require.Contains(t, got.message, c.message, c.object)
	}
}

func TestRouteIsAwaitedThroughARefusal(t *testing.T) {
	s := newScene(t)
	cloudmock.ServeOpenShiftKind(t, s.Cluster, "route.openshift.io", "Route")
	const status = `{"status":{"ingress":[{"host":"a","routerName":"default","conditions":[{"type":"Admitted","status":%q,"reason":%q}]}]}}`
	route := s.create("{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: web}, spec: {host: a}}")
	wait := s.start(Wait, route).says("not admitted")
	s.patch(route, fmt.Sprintf(status, "False", "HostAlreadyClaimed"), "status")
	wait.says("HostAlreadyClaimed")
	s.patch(route, fmt.Sprintf(status, "True", ""), "status")
	wait.ends(Ready, "admitted as a")
}

func TestDeploymentConfigIsExplainedByItsPods(t *testing.T) {
	s := newScene(t)
	cloudmock.ServeOpenShiftKind(t, s.Cluster, "apps.openshift.io", "DeploymentConfig")
	config := s.create(`{apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, metadata: {name: web},
		spec: {replicas: 1, selector: {app: web}, triggers: [{type: ConfigChange}]}}`)
	s.create(`{apiVersion: v1, kind: Pod, metadata: {name: web-1-x, labels: {app: web}},
		spec: {schedulingGates: [{name: held}], containers: [{name: app, image: one}]}}`)
	wait := s.start(Wait, s.patch(config, `{"status":{"observedGeneration":1,"latestVersion":1}}`, "status")).says("0 of 1 ready; Pod web-1-x")
	s.patch(config, `{"status":{"replicas":1,"readyReplicas":1,"availableReplicas":1,"updatedReplicas":1,
		"conditions":[{"type":"Progressing","status":"True","reason":"NewReplicationControllerAvailable"}]}}`, "status")
	wait.ends(Ready, "1 of 1 ready")
}
