package ready

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

func parse(t *testing.T, text string) fields {
	t.Helper()
	var object map[string]any
	require.NoError(t, yaml.Unmarshal([]byte("---\n{"+text+"}"), &object))
	return object
}

func TestVerdicts(t *testing.T) {
	const (
		second    = "metadata: {generation: 2}, "
		third     = "metadata: {generation: 3}, "
		late      = "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]"
		partition = "spec: {replicas: 4, updateStrategy: {rollingUpdate: {partition: %d}}}, status: {replicas: 4, readyReplicas: 4, updatedReplicas: %d}"
		stuck     = "status: {containerStatuses: [{name: app, state: {waiting: {reason: %s}}}]}"
	)
	for _, c := range []struct {
		kind, object string
		state        State
		message      string
	}{
		{"Deployment.apps", "spec: {replicas: 0}", Ready, "0 of 0"},
		{"Deployment.apps", second + "spec: {replicas: 0}, status: {observedGeneration: 2, replicas: 1}", Waiting, "removed"},
		{"Deployment.apps", second + "status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1, updatedReplicas: 1}", Waiting, "generation 2"},
		{"Deployment.apps", "status: {replicas: 1, readyReplicas: 1, availableReplicas: 1}", Waiting, "0 of 1 updated"},
		{"Deployment.apps", "status: {replicas: 2, readyReplicas: 1, availableReplicas: 1, updatedReplicas: 1}", Waiting, "replaced"},
		{"Deployment.apps", "status: {replicas: 1, readyReplicas: 1, updatedReplicas: 1}", Waiting, "0 of 1 available"},
		{"Deployment.apps", second + "status: {observedGeneration: 2, " + late + "}", Failed, "ProgressDeadlineExceeded"},
		{"Deployment.apps", second + "status: {observedGeneration: 1, " + late + "}", Waiting, "generation 2"},
		{"Deployment.apps", "spec: {replicas: 0}, status: {" + late + "}", Ready, "0 of 0"},
		{"ReplicaSet.apps", "status: {conditions: [{type: ReplicaFailure, status: 'True', message: no quota}]}", Waiting, "ReplicaFailure: no quota"},
		{"StatefulSet.apps", fmt.Sprintf(partition, 3, 0), Waiting, "0 of 1 updated"},
		{"StatefulSet.apps", fmt.Sprintf(partition, 3, 1), Ready, "4 of 4"},
		{"StatefulSet.apps", fmt.Sprintf(partition, 3, 4), Ready, "4 of 4"},
		{"StatefulSet.apps", fmt.Sprintf(partition, 9, 0), Ready, "4 of 4"},
		{"StatefulSet.apps", "spec: {updateStrategy: {type: OnDelete}}, status: {replicas: 1}", Waiting, "0 of 1 ready"},
		{"DaemonSet.apps", "metadata: {generation: 1}", Waiting, "generation 1"},
		{"DaemonSet.apps", "status: {desiredNumberScheduled: 1, numberReady: 1, numberAvailable: 1}", Waiting, "updated"},
		{"Job.batch", "status: {conditions: [{type: FailureTarget, status: 'True', reason: DeadlineExceeded}]}", Failed, "DeadlineExceeded"},
		{"Pod", "status: {phase: Succeeded}", Ready, "succeeded"},
		{"Pod", "status: {phase: Failed, reason: Evicted}", Failed, "Evicted"},
		{"Pod", "status: {phase: Running}", Waiting, "Running and not ready"},
		{"Pod", fmt.Sprintf(stuck, "ErrImagePull"), Waiting, "ErrImagePull"},
		{"Pod", fmt.Sprintf(stuck, "InvalidImageName"), Failed, "InvalidImageName"},
		{"Pod", fmt.Sprintf(stuck, "ErrImageNeverPull"), Failed, "ErrImageNeverPull"},
		{"Service", "spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{}]}}", Waiting, "no address"},
		{"Service.serving.knative.dev", "status: {conditions: [{type: Ready, status: Unknown}]}", Waiting, "Ready is Unknown"},
		{"PersistentVolumeClaim", "status: {phase: Lost}", Failed, "lost"},
		{"PersistentVolume", "status: {phase: Available}", Ready, "Available"},
		{"PersistentVolume", "status: {phase: Failed}", Failed, "failed"},
		{"Namespace", "status: {phase: Terminating}", Waiting, "deleted"},
		{"CustomResourceDefinition.apiextensions.k8s.io", "", Waiting, "Established"},
		{"CustomResourceDefinition.apiextensions.k8s.io", "status: {conditions: [{type: NamesAccepted, status: 'False', reason: KindConflict}]}", Failed, "KindConflict"},
		{"APIService.apiregistration.k8s.io", "status: {conditions: [{type: Available, status: 'False', reason: MissingEndpoints}]}", Waiting, "MissingEndpoints"},
		{"Widget.example.com", third + "status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True'}]}", Waiting, "generation 3"},
		{"Widget.example.com", third + "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}", Waiting, "generation 3"},
		{"Widget.example.com", third + "status: {conditions: [{type: Stalled, status: 'True', observedGeneration: 2}]}", Waiting, "generation 3"},
		{"Widget.example.com", "status: {conditions: [{type: Stalled, status: 'True', reason: BadChart}]}", Failed, "BadChart"},
		{"Widget.example.com", "status: {conditions: [{type: Ready, status: false}]}", Waiting, "Ready is False"},
		{"Widget.example.com", third + "status: {observedGeneration: a1b2, conditions: [text]}", Ready, "exists"},
		{"Widget.example.com", "status: fine", Ready, "exists"},
	} {
		got := kindOf(schema.ParseGroupKind(c.kind), Options{}).judge(parse(t, c.object))
		require.Equal(t, c.state, got.state, "%s %s: %s", c.kind, c.object, got.message)
		require.Contains(t, got.message, c.message, c.object)
	}
}

func TestOnlyAHopelessPodOfTheCurrentRevisionFails(t *testing.T) {
	pod := &kube.Object{Object: parse(t, `spec: {containers: [{name: app, image: a}, {name: side, image: BAD}]},
		status: {containerStatuses: [{name: side, state: {waiting: {reason: InvalidImageName}}}]}`)}
	for containers, state := range map[string]State{
		"{name: app, image: a}, {name: side, image: BAD}":  Failed,
		"{name: app, image: a}, {name: side, image: good}": Waiting,
		"{name: app, image: a}":                            Waiting,
	} {
		_, got := mostTelling([]*kube.Object{pod}, parse(t, "spec: {template: {spec: {containers: ["+containers+"]}}}"))
		require.Equal(t, state, got.state, containers)
	}
}

func TestRules(t *testing.T) {
	object := parse(t, `metadata: {generation: 2}, data: {tls.key: hunter2}, status: {phase: Up, count: 3, none: [], blank: '', nothing: null,
		conditions: [{type: Ready, status: 'True'}, {type: Busy, status: 'False'}, {type: Old, status: 'True', observedGeneration: 1}]}`)
	for state, rules := range map[State][]Rule{
		Ready: {
			{Condition: "ready"}, {Condition: "Busy=false"}, {JSONPath: "status.phase"}, {JSONPath: `.data.tls\.key`},
			{JSONPath: "{.status.phase}", Value: new("Up")}, {JSONPath: "{status.count}", Value: new("3")},
			{JSONPath: `.status.conditions[?(@.type=="Busy")].status`, Value: new("False")},
		},
		Waiting: {
			{Condition: "Busy"}, {Condition: "Absent=False"}, {Condition: "Old"}, {JSONPath: "status.none"}, {JSONPath: "status.none[0].ip"},
			{JSONPath: "status.blank"}, {JSONPath: "status.nothing"}, {JSONPath: "status.nothing.below[0]"},
			{JSONPath: "status.conditions[*].status", Value: new("True")}, {JSONPath: `data.tls\.key`, Value: new("hunter3")},
		},
	} {
		for _, rule := range rules {
			require.NoError(t, rule.Check())
			got := rule.judge(object)
			require.Equal(t, state, got.state, "%+v", rule)
			require.NotContains(t, got.message, "hunter")
		}
	}
	for _, rule := range []Rule{
		{}, {Condition: "A", JSONPath: "b"}, {Condition: "A", Value: new("b")}, {Condition: "=True"}, {Condition: "A="}, {Condition: "condition=Ready"},
		{JSONPath: "{}"}, {JSONPath: "a["}, {JSONPath: "{.a}{.b}"}, {JSONPath: "{.a}=b"}, {JSONPath: ".a=b"}, {JSONPath: ".a b"}, {JSONPath: ".a[?(@.b=1)]"},
	} {
		require.True(t, fault.Is(rule.Check(), fault.InvalidProperty), "%+v", rule)
	}
	ref := kube.Ref{Resource: kube.Resource{Kind: "Job"}, Name: "a"}
	require.True(t, Rule{Kind: "job"}.Matches(ref))
	require.False(t, Rule{Kind: "Job", Name: "b"}.Matches(ref))
	require.False(t, Rule{Kind: "Pod"}.Matches(ref))
}

func TestSummaryPutsFailuresFirstAndIsCapped(t *testing.T) {
	var statuses []Status
	for i, state := range []State{Ready, Waiting, Waiting, Waiting, Waiting, Waiting, Missing, Failed} {
		statuses = append(statuses, Status{Ref: kube.Ref{Resource: kube.Resource{Kind: "K"}, Name: fmt.Sprint(i)}, State: state, Message: state.String()})
	}
	require.Equal(t, "K 7: Failed; K 6: Missing; K 1: Waiting; K 2: Waiting; K 3: Waiting; and 2 more", Summary(statuses))
	require.Empty(t, Summary(statuses[:1]))
}
