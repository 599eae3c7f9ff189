package simulator

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// ingressResource allows for releases before 1.19, which have no v1.
func (s *simulator) ingressResource(ctx context.Context) resource {
	ingresses := resource{Group: "networking.k8s.io", Version: "v1", Resource: "ingresses"}
	if _, err := s.client.Resource(ingresses).List(ctx, metav1.ListOptions{Limit: 1}); apierrors.IsNotFound(err) {
		ingresses.Version = "v1beta1"
	}
	return ingresses
}

// loadBalancer gives Services or Ingresses an address from 192.0.2.0/24,
// which is reserved for documentation. Addresses repeat after 254.
func (s *simulator) loadBalancer(kind resource) handler {
	count := 0
	return func(ctx context.Context, object *kube.Object) error {
		serviceType, _, _ := unstructured.NestedString(object.Object, "spec", "type")
		addresses, _, _ := unstructured.NestedSlice(object.Object, "status", "loadBalancer", "ingress")
		wanted := object.GetKind() == "Ingress" || serviceType == "LoadBalancer"
		if !wanted || len(addresses) > 0 || object.GetAnnotations()[Annotation] == ignore {
			return nil
		}
		address := map[string]any{"ip": fmt.Sprintf("192.0.2.%d", count%254+1)}
		count++
		return s.writeStatus(ctx, kind, object, map[string]any{"loadBalancer": map[string]any{"ingress": []any{address}}})
	}
}
