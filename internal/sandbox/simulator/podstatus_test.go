package simulator

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A status that changed on every look would make the simulator write without end.
func TestPodStatusSettles(t *testing.T) {
	t.Parallel()
	for _, behaviour := range []string{run, notReady, crashLoop, imagePullError, fail, succeed, "unknown"} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}}}
		pod.Status = podStatus(pod, behaviour, metav1.Unix(1, 0))
		require.Equal(t, pod.Status, podStatus(pod, behaviour, metav1.Unix(2, 0)), behaviour)
	}
}

func TestAPodThatItsOwnerWouldReplaceNeverEnds(t *testing.T) {
	t.Parallel()
	pod := &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyAlways}}
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Controller: new(true)}}
	pod.Annotations = map[string]string{Annotation: fail}
	require.Equal(t, crashLoop, behaviourOf(pod))
}
