package apimapping

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// builtin is one kind that Kubernetes itself serves.
type builtin struct {
	apiVersion, kind, plural string
	traits                   trait
	// former lists, newest first, the removed versions that we recognise.
	former []string
}

type trait uint8

const (
	namespaced trait = 1 << iota
	// stable means that every server from 1.13 on serves this version.
	stable
	// secondary marks a row that is not the usual one for its kind.
	secondary
)

const (
	extensions   = "extensions/v1beta1"
	appsBeta1    = "apps/v1beta1"
	appsBeta2    = "apps/v1beta2"
	scalingBeta1 = "autoscaling/v2beta1"

	admission   = "admissionregistration.k8s.io"
	flowControl = "flowcontrol.apiserver.k8s.io"
	networking  = "networking.k8s.io"
	rbac        = "rbac.authorization.k8s.io"
	storage     = "storage.k8s.io"
)

var builtins = []builtin{
	{"v1", "ConfigMap", "configmaps", stable | namespaced, nil},
	{"v1", "Endpoints", "endpoints", stable | namespaced, nil},
	{"v1", "Event", "events", stable | namespaced, nil},
	{"v1", "LimitRange", "limitranges", stable | namespaced, nil},
	{"v1", "Namespace", "namespaces", stable, nil},
	{"v1", "Node", "nodes", stable, nil},
	{"v1", "PersistentVolume", "persistentvolumes", stable, nil},
	{"v1", "PersistentVolumeClaim", "persistentvolumeclaims", stable | namespaced, nil},
	{"v1", "Pod", "pods", stable | namespaced, nil},
	{"v1", "PodTemplate", "podtemplates", stable | namespaced, nil},
	{"v1", "ReplicationController", "replicationcontrollers", stable | namespaced, nil},
	{"v1", "ResourceQuota", "resourcequotas", stable | namespaced, nil},
	{"v1", "Secret", "secrets", stable | namespaced, nil},
	{"v1", "Service", "services", stable | namespaced, nil},
	{"v1", "ServiceAccount", "serviceaccounts", stable | namespaced, nil},

	{"apps/v1", "ControllerRevision", "controllerrevisions", stable | namespaced, []string{appsBeta2, appsBeta1}},
	{"apps/v1", "DaemonSet", "daemonsets", stable | namespaced, []string{appsBeta2, extensions}},
	{"apps/v1", "Deployment", "deployments", stable | namespaced, []string{appsBeta2, appsBeta1, extensions}},
	{"apps/v1", "ReplicaSet", "replicasets", stable | namespaced, []string{appsBeta2, extensions}},
	{"apps/v1", "StatefulSet", "statefulsets", stable | namespaced, []string{appsBeta2, appsBeta1}},
	{"batch/v1", "Job", "jobs", stable | namespaced, nil},
	{"batch/v1", "CronJob", "cronjobs", namespaced, []string{"batch/v1beta1", "batch/v2alpha1"}},
	{"autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", namespaced, []string{"autoscaling/v2beta2", scalingBeta1}},
	{"autoscaling/v1", "HorizontalPodAutoscaler", "horizontalpodautoscalers", stable | namespaced | secondary, nil},
	{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", namespaced, []string{"policy/v1beta1"}},

	{networking + "/v1", "Ingress", "ingresses", namespaced, []string{networking + "/v1beta1", extensions}},
	{networking + "/v1", "IngressClass", "ingressclasses", 0, []string{networking + "/v1beta1"}},
	{networking + "/v1", "NetworkPolicy", "networkpolicies", stable | namespaced, []string{extensions}},
	{networking + "/v1", "IPAddress", "ipaddresses", 0, []string{networking + "/v1beta1"}},
	{networking + "/v1", "ServiceCIDR", "servicecidrs", 0, []string{networking + "/v1beta1"}},
	{"discovery.k8s.io/v1", "EndpointSlice", "endpointslices", namespaced, []string{"discovery.k8s.io/v1beta1"}},

	{rbac + "/v1", "ClusterRole", "clusterroles", stable, []string{rbac + "/v1beta1"}},
	{rbac + "/v1", "ClusterRoleBinding", "clusterrolebindings", stable, []string{rbac + "/v1beta1"}},
	{rbac + "/v1", "Role", "roles", stable | namespaced, []string{rbac + "/v1beta1"}},
	{rbac + "/v1", "RoleBinding", "rolebindings", stable | namespaced, []string{rbac + "/v1beta1"}},

	{storage + "/v1", "CSIDriver", "csidrivers", 0, []string{storage + "/v1beta1"}},
	{storage + "/v1", "CSINode", "csinodes", 0, []string{storage + "/v1beta1"}},
	{storage + "/v1", "CSIStorageCapacity", "csistoragecapacities", namespaced, []string{storage + "/v1beta1"}},
	{storage + "/v1", "StorageClass", "storageclasses", stable, []string{storage + "/v1beta1"}},
	{storage + "/v1", "VolumeAttachment", "volumeattachments", stable, []string{storage + "/v1beta1"}},
	{storage + "/v1", "VolumeAttributesClass", "volumeattributesclasses", 0, []string{storage + "/v1beta1"}},

	{admission + "/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", 0, []string{admission + "/v1beta1"}},
	{admission + "/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", 0, []string{admission + "/v1beta1"}},
	{admission + "/v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies", 0, []string{admission + "/v1beta1"}},
	{admission + "/v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", 0, []string{admission + "/v1beta1"}},
	{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", 0, []string{"apiextensions.k8s.io/v1beta1"}},
	{"apiregistration.k8s.io/v1", "APIService", "apiservices", stable, []string{"apiregistration.k8s.io/v1beta1"}},
	{"certificates.k8s.io/v1", "CertificateSigningRequest", "certificatesigningrequests", 0, []string{"certificates.k8s.io/v1beta1"}},
	{"coordination.k8s.io/v1", "Lease", "leases", namespaced, []string{"coordination.k8s.io/v1beta1"}},
	{"events.k8s.io/v1", "Event", "events", namespaced | secondary, []string{"events.k8s.io/v1beta1"}},
	{flowControl + "/v1", "FlowSchema", "flowschemas", 0, []string{flowControl + "/v1beta3", flowControl + "/v1beta2", flowControl + "/v1beta1"}},
	{flowControl + "/v1", "PriorityLevelConfiguration", "prioritylevelconfigurations", 0, []string{flowControl + "/v1beta3", flowControl + "/v1beta2", flowControl + "/v1beta1"}},
	{"node.k8s.io/v1", "RuntimeClass", "runtimeclasses", 0, []string{"node.k8s.io/v1beta1"}},
	{"resource.k8s.io/v1", "DeviceClass", "deviceclasses", 0, nil},
	{"resource.k8s.io/v1", "ResourceClaim", "resourceclaims", namespaced, nil},
	{"resource.k8s.io/v1", "ResourceClaimTemplate", "resourceclaimtemplates", namespaced, nil},
	{"resource.k8s.io/v1", "ResourceSlice", "resourceslices", 0, nil},
	{"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", 0, []string{"scheduling.k8s.io/v1beta1"}},

	// Removed with no successor: see withoutSuccessor.
	{"", "PodSecurityPolicy", "podsecuritypolicies", 0, []string{"policy/v1beta1", extensions}},
	{"", "PodPreset", "podpresets", namespaced, []string{"settings.k8s.io/v1alpha1"}},
}

// Builtin returns the current apiVersion of a kind that Kubernetes itself
// serves. It reports false for a kind that was removed with no successor.
func Builtin(kind string) (apiVersion string, ok bool) {
	row, _ := usualRow(kind)
	return row.apiVersion, row.apiVersion != ""
}

func findRow(match func(builtin) bool) (builtin, bool) {
	if at := slices.IndexFunc(builtins, match); at >= 0 {
		return builtins[at], true
	}
	return builtin{}, false
}

func usualRow(kind string) (builtin, bool) {
	return findRow(func(row builtin) bool { return row.kind == kind && !row.has(secondary) })
}

// rowAt finds a kind by its current or a former version.
func rowAt(apiVersion, kind string) (builtin, bool) {
	return findRow(func(row builtin) bool { return row.kind == kind && slices.Contains(row.versions(), apiVersion) })
}

// sameBuiltin reports whether two versions are views of one built-in kind.
func sameBuiltin(kind, one, other string) bool {
	first, found := rowAt(one, kind)
	second, foundToo := rowAt(other, kind)
	return found && foundToo && groupOf(first.apiVersion) == groupOf(second.apiVersion)
}

func (b builtin) has(t trait) bool { return b.traits&t != 0 }

// versions lists every known version, newest first.
func (b builtin) versions() []string {
	if b.apiVersion == "" {
		return b.former
	}
	return append([]string{b.apiVersion}, b.former...)
}

func (b builtin) resource() kube.Resource {
	at := split(b.apiVersion)
	return kube.Resource{Group: at.Group, Version: at.Version, Kind: b.kind, Plural: b.plural, Namespaced: b.has(namespaced)}
}

func split(apiVersion string) schema.GroupVersion {
	if group, version, found := strings.Cut(apiVersion, "/"); found {
		return schema.GroupVersion{Group: group, Version: version}
	}
	return schema.GroupVersion{Version: apiVersion}
}

func groupOf(apiVersion string) string { return split(apiVersion).Group }
