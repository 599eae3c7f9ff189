package ready

import (
	"context"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// unobserved is behind for the built-in controllers, which always report a generation.
func unobserved(workload fields) bool {
	return workload.number("status.observedGeneration") < workload.number("metadata.generation")
}

func wantedReplicas(workload fields) int64 {
	if !workload.has("spec.replicas") {
		return 1
	}
	return workload.number("spec.replicas")
}

// rollout holds the counts that every workload has under some name.
type rollout struct {
	wanted, existing, ready, available int64
	updated, mustUpdate                int64
}

func replicasOf(workload fields) rollout {
	return rollout{
		wanted:    wantedReplicas(workload),
		existing:  workload.number("status.replicas"),
		ready:     workload.number("status.readyReplicas"),
		available: workload.number("status.availableReplicas"),
		updated:   workload.number("status.updatedReplicas"),
	}
}

func (r rollout) judge(workload fields) verdict {
	var result verdict
	switch {
	case unobserved(workload):
		return notObserved(workload)
	case r.ready < r.wanted:
		result = waiting("%d of %d ready", r.ready, r.wanted)
	case r.updated < r.mustUpdate:
		result = waiting("%d of %d updated", r.updated, r.mustUpdate)
	case r.existing > r.wanted:
		result = waiting("%d of %d Pods are still to be replaced or removed", r.existing-r.wanted, r.existing)
	case r.available < r.wanted:
		result = waiting("%d of %d available", r.available, r.wanted)
	default:
		return ready("%d of %d ready", r.wanted, r.wanted)
	}
	if failure := workload.condition("ReplicaFailure"); failure.is("True") {
		result.message += "; ReplicaFailure: " + failure.why()
	}
	return result
}

func judgeReplicaSet(set fields) verdict { return replicasOf(set).judge(set) }

func rolloutOf(deployment fields) rollout {
	counts := replicasOf(deployment)
	counts.mustUpdate = counts.wanted
	return counts
}

func judgeDeployment(deployment fields) verdict {
	counts := rolloutOf(deployment)
	if deployment.flag("spec.paused") {
		return readyWithCaveat("is paused, with %d of %d ready", counts.ready, counts.wanted)
	}
	result := counts.judge(deployment)
	progress := deployment.condition("Progressing")
	if result.state == Waiting && !unobserved(deployment) && progress.reason == "ProgressDeadlineExceeded" {
		return failed("%s; %s", strings.TrimSuffix(progress.why(), "."), result.message)
	}
	return result
}

// consultRollout discounts a deadline that an earlier rollout missed. The
// controller leaves that condition until the next one makes progress, and only
// the ReplicaSet named in its message tells the two apart.
func consultRollout(ctx context.Context, reader *reader, deployment fields, pure verdict) verdict {
	quoted := strings.Split(deployment.condition("Progressing").message, `"`)
	if pure.state != Failed || len(quoted) != 3 || quoted[0] != "ReplicaSet " {
		return pure
	}
	set, err := reader.client.Get(ctx, kube.Ref{
		Resource:  kube.Resource{Group: "apps", Version: "v1", Kind: "ReplicaSet", Plural: "replicasets", Namespaced: true},
		Namespace: deployment.text("metadata.namespace"), Name: quoted[1],
	})
	if err != nil && !mayPass(err) {
		return pure
	}
	if set != nil && set.GetAnnotations()[revisionAnnotation] == deployment.child("metadata.annotations")[revisionAnnotation] {
		return pure
	}
	return rolloutOf(deployment).judge(deployment)
}

func judgeStatefulSet(set fields) verdict {
	counts := replicasOf(set)
	if set.number("spec.minReadySeconds") == 0 {
		// Servers before 1.22 do not count available Pods.
		counts.available = counts.ready
	}
	if set.text("spec.updateStrategy.type") != "OnDelete" {
		counts.mustUpdate = counts.wanted - set.number("spec.updateStrategy.rollingUpdate.partition")
	}
	return counts.judge(set)
}

func judgeDaemonSet(set fields) verdict {
	counts := rollout{
		wanted:    set.number("status.desiredNumberScheduled"),
		ready:     set.number("status.numberReady"),
		available: set.number("status.numberAvailable"),
		updated:   set.number("status.updatedNumberScheduled"),
	}
	if set.text("spec.updateStrategy.type") != "OnDelete" {
		counts.mustUpdate = counts.wanted
	}
	return counts.judge(set)
}

func judgeJob(job fields) verdict {
	// FailureTarget is final too, and comes before the Pods have stopped.
	for _, name := range []string{"Failed", "FailureTarget"} {
		if failure := job.condition(name); failure.is("True") {
			return failed("%s", join(": ", "failed", failure.why()))
		}
	}
	switch {
	case job.condition("Complete").is("True"):
		return ready("is complete")
	case job.flag("spec.suspend"):
		return readyWithCaveat("is suspended")
	}
	return waiting("is not complete: %d active, %d succeeded, %d failed",
		job.number("status.active"), job.number("status.succeeded"), job.number("status.failed"))
}
