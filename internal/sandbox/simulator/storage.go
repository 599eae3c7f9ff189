package simulator

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const (
	// Provisioner is the name by which a StorageClass asks the simulator for volumes.
	Provisioner = "sandbox.cfy-kube.io/volumes"
	// DefaultStorageClass is the name of the class that claims get when they name none.
	DefaultStorageClass = "sandbox"

	provisionedBy = "pv.kubernetes.io/provisioned-by"
)

var storageClasses = resource{Group: "storage.k8s.io", Version: "v1", Resource: "storageclasses"}

func (s *simulator) registerStorageClass(ctx context.Context) error {
	class := &kube.Object{Object: map[string]any{
		"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": Provisioner,
	}}
	class.SetName(DefaultStorageClass)
	class.SetAnnotations(map[string]string{"storageclass.kubernetes.io/is-default-class": "true"})
	_, err := s.client.Resource(storageClasses).Create(ctx, class, metav1.CreateOptions{})
	return err
}

// wantsVolume reports that the controller manager has handed us the claim. It does so only
// when no existing volume fits, and under WaitForFirstConsumer only once a Pod is placed.
func wantsVolume(claim *corev1.PersistentVolumeClaim) bool {
	asked := claim.Annotations["volume.kubernetes.io/storage-provisioner"] == Provisioner ||
		claim.Annotations["volume.beta.kubernetes.io/storage-provisioner"] == Provisioner
	return asked && claim.Spec.VolumeName == "" && claim.Spec.Selector == nil &&
		claim.DeletionTimestamp == nil && claim.Annotations[Annotation] != ignore
}

func (s *simulator) provision(ctx context.Context, object *kube.Object) error {
	claim := &corev1.PersistentVolumeClaim{}
	if err := decode(object, claim); err != nil || !wantsVolume(claim) {
		return err
	}
	className := claim.Annotations[corev1.BetaStorageClassAnnotation]
	if className == "" && claim.Spec.StorageClassName != nil {
		className = *claim.Spec.StorageClassName
	}
	class, err := s.client.Resource(storageClasses).Get(ctx, className, metav1.GetOptions{})
	if err != nil {
		return err
	}
	policy, _, _ := unstructured.NestedString(class.Object, "reclaimPolicy")
	name := "pvc-" + string(claim.UID)
	err = s.create(ctx, core("persistentvolumes"), &corev1.PersistentVolume{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolume"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{provisionedBy: Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              className,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimPolicy(policy),
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
			},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/simulated/" + name}},
		},
	})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// reclaim deletes a volume of ours whose claim is gone.
func (s *simulator) reclaim(ctx context.Context, object *kube.Object) error {
	volume := &corev1.PersistentVolume{}
	if err := decode(object, volume); err != nil {
		return err
	}
	if volume.Annotations[provisionedBy] != Provisioner || volume.DeletionTimestamp != nil ||
		volume.Status.Phase != corev1.VolumeReleased ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	return s.remove(ctx, core("persistentvolumes"), volume)
}
