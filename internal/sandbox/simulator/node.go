package simulator

import (
	"context"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeName is the name of the only Node.
const NodeName = "sandbox"

const nodeIP = "127.0.0.1"

func (s *simulator) registerNode(ctx context.Context, kubeletVersion string) error {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              quantity.MustParse("10000"),
		corev1.ResourceMemory:           quantity.MustParse("100Ti"),
		corev1.ResourceEphemeralStorage: quantity.MustParse("100Ti"),
		corev1.ResourcePods:             quantity.MustParse("60000"),
	}
	now := metav1.Now()
	err := s.create(ctx, core("nodes"), &corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: NodeName, Labels: map[string]string{
			corev1.LabelHostname: NodeName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Addresses:   []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: nodeIP}},
			NodeInfo:    corev1.NodeSystemInfo{KubeletVersion: kubeletVersion, OperatingSystem: "linux", Architecture: runtime.GOARCH},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
				Message: "this node is simulated", LastHeartbeatTime: now, LastTransitionTime: now,
			}},
		},
	})
	if err != nil {
		return err
	}
	// Admission taints every new Node, and the controller that would lift that is off.
	_, err = s.client.Resource(core("nodes")).
		Patch(ctx, NodeName, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{})
	return err
}
