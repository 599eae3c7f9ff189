package ready

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

const (
	ignored      = "annotations: {sandbox.cfy-kube.io/simulate: ignore}"
	loadBalancer = "{apiVersion: v1, kind: Service, metadata: {name: lb, " + ignored + "}, spec: {type: LoadBalancer, ports: [{port: 80}]}}"
	newImage     = `{"spec":{"template":{"metadata":{"annotations":{"sandbox.cfy-kube.io/simulate":%q}},"spec":{"containers":[{"name":"app","image":"two"}]}}}}`
)

func TestReadyAtOnceCostsNoRequest(t *testing.T) {
	s := newScene(t)
	for _, text := range []string{
		"{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}",
		"{apiVersion: v1, kind: Service, metadata: {name: b}, spec: {clusterIP: None}}",
		"{apiVersion: v1, kind: Service, metadata: {name: c}, spec: {type: ExternalName, externalName: a.invalid}}",
		"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {minAvailable: 2}}",
		"{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: x}}}",
	} {
		s.start(Wait, s.create("%s", text)).ends(Ready)
	}
	s.start(Wait, s.workload("Job", "run", "suspend: true", "")).ends(Ready, "suspended")
	s.start(Wait, s.workload("Deployment", "run", "paused: true", "")).ends(Ready, "paused")
	require.Zero(t, s.sent(""))
}

func TestAddresses(t *testing.T) {
	s := newScene(t)
	service := s.create(loadBalancer)
	wait := s.start(Wait, service).says("no address")
	s.patch(service, `{"status":{"loadBalancer":{"ingress":[{"hostname":"lb.invalid"}]}}}`, "status")
	require.Len(t, fieldsOf(wait.ends(Ready, "lb.invalid").Object).items("status.loadBalancer.ingress"), 1)
	require.Equal(t, s.sent(""), s.sent("metadata.name%3Dlb"))

	ingress := s.create("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, %s}, spec: {rules: [{host: a.invalid}]}}", ignored)
	s.look(Wait, ingress, Ready)
	statuses, err := Wait(t.Context(), s.client, []Target{ingress}, Options{IngressAddress: true, Until: time.Now().Add(100 * time.Millisecond)})
	require.NoError(t, err)
	requireStatus(t, statuses[0], Waiting, "status.loadBalancer.ingress")
	wait = s.start(Wait, ingress)
	s.patch(ingress, `{"status":{"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}}}`, "status")
	wait.ends(Ready, "192.0.2.1")
}

func TestClaims(t *testing.T) {
	s := newScene(t)
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	class := s.create("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: a.invalid/b, volumeBindingMode: WaitForFirstConsumer}", sandboxtest.UniqueName("late"))
	defer s.startDeleting(class)
	s.start(Wait, s.create(claim, "bound", "sandbox")).ends(Ready, "Bound")
	late, classless := s.create(claim, "late", class.Ref.Name), s.create(claim, "classless", "absent")
	s.look(Wait, late, Ready, waitForFirstConsumer)
	s.look(Wait, classless, Waiting, "StorageClass absent does not exist")

	s.connect(s.Account(t, s.namespace, "get", "list", "watch"))
	s.start(Wait, late).ends(Ready, waitForFirstConsumer)
	s.look(Wait, classless, Waiting)
	s.connect(s.Account(t, s.namespace, "get"))
	s.look(Wait, late, Ready, "may not read StorageClass")
}

func TestWorkloadsEnd(t *testing.T) {
	for _, c := range []struct {
		kind, simulate, spec string
		state                State
		parts                []string
	}{
		{"Deployment", "run", "replicas: 2", Ready, []string{"2 of 2"}},
		{"Deployment", "run", "replicas: 0", Ready, []string{"0 of 0"}},
		{"DaemonSet", "run", "", Ready, nil},
		{"ReplicaSet", "run", "", Ready, nil},
		{"Job", "succeed", "", Ready, []string{"complete"}},
		{"Job", "succeed", "ttlSecondsAfterFinished: 0", Ready, nil},
		{"Job", "fail", "backoffLimit: 0", Failed, []string{"BackoffLimitExceeded", "exited with code 1"}},
	} {
		t.Run(c.kind+" "+c.simulate+" "+c.spec, func(t *testing.T) {
			s := newScene(t)
			s.start(Wait, s.workload(c.kind, c.simulate, c.spec, "")).ends(c.state, c.parts...)
		})
	}
}

func TestWorkloadsKeepWaitingAndSayWhy(t *testing.T) {
	for _, c := range [][4]string{
		{"Job", "run", "", "1 active"},
		{"Job", "fail", "", "1 failed"},
		{"ReplicationController", "crash-loop", "", "CrashLoopBackOff"},
		{"StatefulSet", "run", "nodeSelector: {a: b}", "Unschedulable"},
		{"Deployment", "run", "serviceAccountName: absent", "ReplicaFailure"},
	} {
		t.Run(c[3], func(t *testing.T) {
			s := newScene(t)
			target := s.workload(c[0], c[1], "", c[2])
			s.start(Wait, target).says(c[3])
			target.Object = nil
			s.look(Wait, target, Waiting)
		})
	}
}

func TestWarningEventsAreQuoted(t *testing.T) {
	s := newScene(t)
	service := s.create(loadBalancer)
	const event = "{apiVersion: v1, kind: Event, metadata: {name: %[1]s}, type: %[2]s, reason: %[1]s, message: why, lastTimestamp: %[3]q, involvedObject: {namespace: %[4]s, uid: %[5]s}}"
	now := time.Now().UTC().Format(time.RFC3339)
	for _, e := range [][3]string{{"new", "Warning", now}, {"usual", "Normal", now}, {"old", "Warning", "2020-01-01T00:00:00Z"}} {
		s.create(event, e[0], e[1], e[2], s.namespace, service.Object.GetUID())
	}
	require.Equal(t, "has no address yet in status.loadBalancer.ingress; Warning new: why", s.look(Wait, service, Waiting).Message)
}

func TestOldPodsDoNotMakeANewImageReady(t *testing.T) {
	s := newScene(t)
	target := s.workload("Deployment", "run", "", "")
	s.start(Wait, target).ends(Ready)
	s.start(Wait, s.patch(target, fmt.Sprintf(newImage, "image-pull-error"))).says("ImagePullBackOff")
}

func TestAMissedDeadlineFailsWithThePodsReason(t *testing.T) {
	s := newScene(t)
	target := s.workload("Deployment", "image-pull-error", "", "")
	wait := s.start(Wait, target).says("ImagePullBackOff")
	s.patch(target, `{"spec":{"progressDeadlineSeconds":1}}`)
	wait.ends(Failed, "ProgressDeadlineExceeded", "ImagePullBackOff")
}

func TestAnEarlierRolloutsDeadlineDoesNotCount(t *testing.T) {
	s := newScene(t)
	target := s.workload("Deployment", "not-ready", "progressDeadlineSeconds: 1", "")
	stale := s.start(Wait, target).ends(Failed).Object
	s.start(Wait, s.patch(s.patch(target, `{"spec":{"progressDeadlineSeconds":600}}`), fmt.Sprintf(newImage, "run"))).ends(Ready)
	// The controller passes through this state too quickly to be caught in it.
	stale.SetAnnotations(map[string]string{revisionAnnotation: "2"})
	s.look(Wait, Target{Ref: target.Ref, Object: stale}, Waiting)
}

func TestAHopelessImageFailsDuringTheWait(t *testing.T) {
	s := newScene(t)
	wait := s.start(Wait, s.workload("StatefulSet", "ignore", "", "")).says("Pod web-0")
	s.Patch(t, "v1", "Pod", s.namespace, "web-0", `{"status":{"containerStatuses":[{"name":"app","state":{"waiting":{"reason":"InvalidImageName"}}}]}}`, "status")
	wait.ends(Failed, "Pod web-0: InvalidImageName")
}

func TestStatefulSetsThatUpdateOnlySomePods(t *testing.T) {
	for strategy, updated := range map[string]int64{"rollingUpdate: {partition: 3}": 1, "rollingUpdate: {partition: 9}": 0, "type: OnDelete": 0} {
		t.Run(strategy, func(t *testing.T) {
			s := newScene(t)
			target := s.workload("StatefulSet", "run", "replicas: 4, podManagementPolicy: Parallel, updateStrategy: {"+strategy+"}", "")
			s.start(Wait, target).ends(Ready)
			status := s.start(Wait, s.patch(target, fmt.Sprintf(newImage, "run"))).ends(Ready, "4 of 4")
			require.Equal(t, updated, fieldsOf(status.Object).number("status.updatedReplicas"))
		})
	}
}

func TestAVanishedJob(t *testing.T) {
	s := newScene(t)
	job := s.workload("Job", "run", "ttlSecondsAfterFinished: 0", "")
	wait := s.start(Wait, job).says("not complete")
	s.startDeleting(job)
	wait.ends(Ready, "result was not seen")
	s.look(Wait, Target{Ref: job.Ref, MayVanish: true}, Ready, "result was not seen")
	s.look(Wait, Target{Ref: job.Ref}, Missing)
}

func TestCustomResources(t *testing.T) {
	s := newScene(t)
	group := sandboxtest.UniqueName("ready") + ".example.com"
	const version = `{"name":%q,"served":%t,"storage":%t,"subresources":{"status":{}},"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}`
	definition := s.create(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%[1]s},
		spec: {group: %[1]s, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [%s]}}`, group, fmt.Sprintf(version, "v1", true, true))
	s.start(Wait, definition).ends(Ready, "Established")
	sandboxtest.Await(t, "discovery", func() bool {
		s.Client.ForgetResources()
		_, found, _ := s.Client.FindKind(t.Context(), group, "Widget")
		return found
	})
	widget := s.create("{apiVersion: %s/v1, kind: Widget, metadata: {name: a}}", group)
	s.look(Wait, widget, Ready)
	widget.Rules = []Rule{{Condition: "Ready"}, {JSONPath: "status.url"}, {Name: "another", Condition: "Never"}}
	s.look(Wait, widget, Waiting, "Ready=True, which is not set")

	s.patch(widget, `{"status":{"conditions":[{"type":"Ready","status":"True","observedGeneration":1}]}}`, "status")
	wait := s.start(Wait, s.patch(widget, `{"spec":{"size":2}}`)).says("generation 2")
	s.patch(widget, `{"status":{"conditions":[{"type":"Ready","status":"True","observedGeneration":2}]}}`, "status")
	wait.says(".status.url")
	s.patch(widget, `{"status":{"url":"x"}}`, "status")
	wait.ends(Ready)

	s.patch(definition, `{"spec":{"versions":[`+fmt.Sprintf(version, "v1", false, true)+","+fmt.Sprintf(version, "v2", true, false)+`]}}`)
	sandboxtest.Await(t, "v1 to be withdrawn", func() bool {
		_, err := s.Client.Get(t.Context(), widget.Ref)
		s.Client.ForgetResources()
		served, _, _ := s.Client.FindKind(t.Context(), group, "Widget")
		return kube.IsNotServed(err) && served.Version == "v2"
	})
	// Discovery that lags is no proof of absence, whether or not the CRD can be read.
	for _, config := range []*rest.Config{s.Config, s.Account(t, s.namespace, "get")} {
		s.connect(config)
		var lagged atomic.Bool
		s.intercept = func(request *http.Request) *http.Response {
			if request.URL.Path == "/apis/"+group && !lagged.Swap(true) {
				return answer(404, "")
			}
			return nil
		}
		s.look(WaitGone, widget, Waiting, "still exists")
	}
	s.connect(s.Config)
	wait = s.start(WaitGone, widget).says("still exists")
	s.startDeleting(definition)
	require.Equal(t, "v2", wait.ends(Ready).Ref.Version)
	s.start(WaitGone, definition).ends(Ready)
	s.start(WaitGone, widget).ends(Ready)
}
