package simulator

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podStatus is what a kubelet would report. It is a fixed point: given a Pod
// with that status, it returns the same, whatever the time.
func podStatus(pod *corev1.Pod, behaviour string, now metav1.Time) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	if status.StartTime == nil {
		status.StartTime = &now
	}
	status.HostIP = nodeIP
	status.Phase = phaseOf(behaviour)

	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, container := range pod.Spec.InitContainers {
		initBehaviour := succeed
		if sidecar := container.RestartPolicy != nil; sidecar && behaviour != succeed && behaviour != fail {
			initBehaviour = run
		}
		done := containerStatus(pod, container, initBehaviour, *status.StartTime)
		done.Ready = true
		status.InitContainerStatuses = append(status.InitContainerStatuses, done)
	}
	var names []string
	for _, container := range pod.Spec.Containers {
		names = append(names, container.Name)
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(pod, container, behaviour, *status.StartTime))
	}

	ready := corev1.PodCondition{Status: corev1.ConditionFalse}
	switch behaviour {
	case run:
		ready.Status = corev1.ConditionTrue
	case succeed:
		ready.Reason = "PodCompleted"
	case fail:
		ready.Reason = "PodFailed"
	default:
		ready.Reason, ready.Message = "ContainersNotReady", fmt.Sprintf("containers with unready status: %v", names)
	}
	met := corev1.PodCondition{Status: corev1.ConditionTrue}
	setCondition(&status, corev1.PodScheduled, met, now)
	setCondition(&status, corev1.PodInitialized, met, now)
	setCondition(&status, corev1.ContainersReady, ready, now)
	setCondition(&status, corev1.PodReady, ready, now)
	return status
}

func phaseOf(behaviour string) corev1.PodPhase {
	switch behaviour {
	case run, notReady, crashLoop:
		return corev1.PodRunning
	case succeed:
		return corev1.PodSucceeded
	case fail:
		return corev1.PodFailed
	default:
		return corev1.PodPending
	}
}

func containerStatus(pod *corev1.Pod, container corev1.Container, behaviour string, since metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image, Started: new(false)}
	exit := func(code int32, reason string) *corev1.ContainerStateTerminated {
		return &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: since, FinishedAt: since}
	}
	wait := func(reason, format string, args ...any) {
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: reason, Message: fmt.Sprintf(format, args...)}
	}
	switch behaviour {
	case run, notReady:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: since}
		status.Started, status.Ready = new(true), behaviour == run
	case succeed:
		status.State.Terminated = exit(0, "Completed")
	case fail:
		status.State.Terminated = exit(1, "Error")
	case crashLoop:
		wait("CrashLoopBackOff", "back-off 40s restarting failed container=%s pod=%s_%s(%s)", container.Name, pod.Name, pod.Namespace, pod.UID)
		status.LastTerminationState.Terminated = exit(1, "Error")
		status.RestartCount = 3
	case imagePullError:
		wait("ImagePullBackOff", "Back-off pulling image %q", container.Image)
	default:
		wait("CreateContainerConfigError", "%s is %q; use one of %v", Annotation, behaviour,
			[]string{run, succeed, fail, notReady, crashLoop, imagePullError, ignore})
	}
	return status
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, condition corev1.PodCondition, now metav1.Time) {
	condition.Type, condition.LastTransitionTime = kind, now
	index := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if index < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if old := status.Conditions[index]; old.Status != condition.Status || old.Reason != condition.Reason {
		status.Conditions[index] = condition
	}
}
