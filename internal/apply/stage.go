package apply

import (
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Stages are written in this order, and deleted in the reverse.
const (
	// Volumes are here so that they go together with the Namespace whose claims hold them.
	foundationStage = iota
	// A binding needs its Role, and a token Secret its account.
	accountStage
	supplyStage
	workloadStage
	// Custom objects go first, while their controller can still clear their finalizers.
	customStage
	webhookStage
	stageCount
)

func stageOf(resource kube.Resource) int {
	switch {
	case resource.Group == "admissionregistration.k8s.io":
		return webhookStage
	case IsCustom(resource):
		return customStage
	}
	switch resource.Kind {
	case "Namespace", "CustomResourceDefinition", "PersistentVolume", "StorageClass", "PriorityClass",
		"IngressClass", "RuntimeClass", "PodSecurityPolicy":
		return foundationStage
	case "ServiceAccount", "Role", "ClusterRole", "ResourceQuota", "LimitRange", "NetworkPolicy":
		return accountStage
	case "Secret", "ConfigMap", "RoleBinding", "ClusterRoleBinding", "PersistentVolumeClaim", "Service":
		return supplyStage
	}
	return workloadStage
}

// IsCustom reports whether a resource's group is not one of Kubernetes' own.
func IsCustom(resource kube.Resource) bool {
	name, isProject := strings.CutSuffix(resource.Group, ".k8s.io")
	if !isProject {
		return strings.Contains(resource.Group, ".")
	}
	// Such as gateway.networking and snapshot.storage, which CRDs provide.
	return strings.Contains(name, ".") && name != "rbac.authorization" && !strings.HasSuffix(name, ".apiserver")
}

func inStages(steps []*Step) [][]*Step {
	stages := make([][]*Step, stageCount)
	for _, step := range steps {
		stage := stageOf(step.Ref.Resource)
		stages[stage] = append(stages[stage], step)
	}
	return stages
}

func isCRD(ref kube.Ref) bool       { return ref.Is("apiextensions.k8s.io", "CustomResourceDefinition") }
func isNamespace(ref kube.Ref) bool { return ref.Is("", "Namespace") }

// crdName is the name of the CRD that would define a resource.
func crdName(resource kube.Resource) string { return resource.Plural + "." + resource.Group }

// Containers names the Namespace and the CRD whose deletion would take an object with it.
func Containers(ref kube.Ref) []kube.ID {
	return []kube.ID{
		{Kind: "Namespace", Name: ref.Namespace},
		{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: crdName(ref.Resource)},
	}
}
