package simulator

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

func (s *simulator) syncPod(ctx context.Context, object *kube.Object) error {
	pod := &corev1.Pod{}
	if err := decode(object, pod); err != nil {
		return err
	}
	switch {
	case pod.Spec.NodeName == "":
		return nil
	case pod.DeletionTimestamp != nil:
		// At zero, only finalizers hold the Pod.
		if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
			return nil
		}
		return s.remove(ctx, core("pods"), pod)
	case pod.Annotations[Annotation] == ignore, pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed:
		return nil
	}

	behaviour := behaviourOf(pod)
	status := podStatus(pod, behaviour, metav1.Now().Rfc3339Copy())
	if status.PodIP == "" {
		status.PodIP = s.nextPodIP()
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	if equality.Semantic.DeepEqual(status, pod.Status) {
		return nil
	}
	// The event comes first, so that whoever sees the status finds it.
	if err := s.warn(ctx, pod, behaviour); err != nil {
		s.log.Printf("event for Pod %s/%s: %v", pod.Namespace, pod.Name, err)
	}
	return s.writeStatus(ctx, core("pods"), pod, status)
}

// behaviourOf returns one of the annotation's values, or the unknown value that the Pod has.
func behaviourOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOf(pod)
	switch chosen := pod.Annotations[Annotation]; {
	case chosen == "" && owner != nil && owner.Kind == "Job":
		return succeed
	case chosen == "":
		return run
	case (chosen == fail || chosen == succeed) && owner != nil && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		// A kubelet would restart it; ending it would make its owner replace it without end.
		return crashLoop
	default:
		return chosen
	}
}

// nextPodIP counts through 198.19.0.0/16, which is reserved for tests.
func (s *simulator) nextPodIP() string {
	s.podCount++
	return fmt.Sprintf("198.19.%d.%d", s.podCount/254%256, s.podCount%254+1)
}

// warn records the Warning event that a kubelet would, if any.
func (s *simulator) warn(ctx context.Context, pod *corev1.Pod, behaviour string) error {
	container := pod.Spec.Containers[0]
	var reason, message string
	switch behaviour {
	case imagePullError:
		reason, message = "Failed", fmt.Sprintf("Failed to pull image %q: not found", container.Image)
	case crashLoop:
		reason, message = "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", container.Name, pod.Name)
	case notReady:
		reason, message = "Unhealthy", "Readiness probe failed: connection refused"
	default:
		return nil
	}
	now := metav1.Now()
	return s.create(ctx, core("events"), &corev1.Event{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: fmt.Sprintf("%s.%x", pod.UID, time.Now().UnixNano())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID,
			FieldPath: "spec.containers{" + container.Name + "}",
		},
		Type: corev1.EventTypeWarning, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: "kubelet", Host: NodeName},
		Count:  1, FirstTimestamp: now, LastTimestamp: now,
	})
}
