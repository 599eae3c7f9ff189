package ready

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

type verdict struct {
	state   State
	message string
	// caveat marks a Ready verdict that only spares the user a hang.
	caveat bool
}

func ready(format string, args ...any) verdict {
	return verdict{state: Ready, message: fmt.Sprintf(format, args...)}
}

func readyWithCaveat(format string, args ...any) verdict {
	return verdict{state: Ready, message: fmt.Sprintf(format, args...), caveat: true}
}

func waiting(format string, args ...any) verdict {
	return verdict{state: Waiting, message: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) verdict {
	return verdict{state: Failed, message: fmt.Sprintf(format, args...)}
}

// kind is what we know about the readiness of one kind.
type kind struct {
	// judge is a pure function of the object.
	judge func(object fields) verdict
	// consult, if set, may overturn a verdict other than Ready by reading other objects.
	consult func(ctx context.Context, reader *reader, object fields, pure verdict) verdict
	// hasPods means that spec.selector finds Pods made from spec.template.
	hasPods bool
}

func kindOf(groupKind schema.GroupKind, options Options) kind {
	switch groupKind.String() {
	case "Pod":
		return kind{judge: judgePod}
	case "Job.batch":
		return kind{judge: judgeJob, hasPods: true}
	case "Deployment.apps", "Deployment.extensions":
		return kind{judge: judgeDeployment, consult: consultRollout, hasPods: true}
	case "StatefulSet.apps":
		return kind{judge: judgeStatefulSet, hasPods: true}
	case "DaemonSet.apps", "DaemonSet.extensions":
		return kind{judge: judgeDaemonSet, hasPods: true}
	case "ReplicaSet.apps", "ReplicaSet.extensions", "ReplicationController":
		return kind{judge: judgeReplicaSet, hasPods: true}
	case "Service":
		return kind{judge: judgeService}
	case "Ingress.networking.k8s.io", "Ingress.extensions":
		if options.IngressAddress {
			return kind{judge: judgeAddress}
		}
		return kind{judge: judgeExisting}
	case "PersistentVolumeClaim":
		return kind{judge: judgeClaim, consult: consultClass}
	case "PersistentVolume":
		return kind{judge: judgeVolume}
	case "Secret":
		return kind{judge: judgeSecret}
	case "Namespace":
		return kind{judge: judgeNamespace}
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return kind{judge: judgeDefinition}
	case "PodDisruptionBudget.policy", "HorizontalPodAutoscaler.autoscaling":
		// Their status describes other objects, which may come later.
		return kind{judge: judgeExisting}
	case "APIService.apiregistration.k8s.io":
		return kind{judge: judgeAPIService}
	case "Route.route.openshift.io":
		return kind{judge: judgeRoute}
	case "DeploymentConfig.apps.openshift.io":
		return kind{judge: judgeDeploymentConfig, hasPods: true}
	}
	return kind{judge: judgeByConvention}
}

func judgeExisting(fields) verdict { return ready("exists") }

func notObserved(object fields) verdict {
	return waiting("its controller has not yet seen generation %d", object.number("metadata.generation"))
}

// judgeByConvention follows kstatus: observedGeneration, then the conditions
// Reconciling, Stalled and Ready. An object with none of them is ready.
func judgeByConvention(object fields) verdict {
	if object.behind() {
		return notObserved(object)
	}
	// kstatus ignores a condition's own generation, and refuses a whole status
	// for one field of an unusual type. So it is shown only what counts.
	var conditions []any
	outdated := false
	for _, name := range []string{"Stalled", "Reconciling", "Ready"} {
		found := object.condition(name)
		outdated = outdated || found.stale && (name == "Ready" || found.status == "True")
		if found.status != "" && !found.stale {
			conditions = append(conditions, map[string]any{
				"type": name, "status": found.status, "message": join(": ", name+" is "+found.status, found.why()),
			})
		}
	}
	result, err := kstatus.Compute(&kube.Object{Object: map[string]any{"status": map[string]any{"conditions": conditions}}})
	switch {
	case err != nil:
		return waiting("its status cannot be understood: %v", err)
	case result.Status == kstatus.FailedStatus:
		return failed("%s", result.Message)
	case result.Status != kstatus.CurrentStatus:
		return waiting("%s", result.Message)
	case outdated && !object.condition("Ready").is("True"):
		return notObserved(object)
	case object.condition("Ready").is("True"):
		return ready("Ready is True")
	}
	return judgeExisting(object)
}

func judgeService(service fields) verdict {
	if service.text("spec.type") == "LoadBalancer" {
		return judgeAddress(service)
	}
	return judgeExisting(service)
}

func judgeAddress(object fields) verdict {
	for _, ingress := range object.items("status.loadBalancer.ingress") {
		if address := join(", ", ingress.text("ip"), ingress.text("hostname")); address != "" {
			return ready("has the address %s", address)
		}
	}
	return waiting("has no address yet in status.loadBalancer.ingress")
}

func judgeNamespace(namespace fields) verdict {
	if namespace.text("status.phase") == "Terminating" {
		return waiting("is being deleted")
	}
	return ready("is Active")
}

func judgeDefinition(definition fields) verdict {
	if names := definition.condition("NamesAccepted"); names.is("False") {
		return failed("%s", join(": ", "its names are not accepted", names.why()))
	}
	if definition.condition("Established").is("True") {
		return ready("is Established")
	}
	return waiting("is not Established yet")
}

func judgeAPIService(service fields) verdict {
	available := service.condition("Available")
	if available.is("True") {
		return ready("is Available")
	}
	return waiting("%s", join(": ", "is not Available yet", available.why()))
}

// IsTokenSecret reports a Secret that a controller fills with a ServiceAccount's token.
func IsTokenSecret(object *kube.Object) bool {
	return object != nil && object.GetKind() == "Secret" && fieldsOf(object).text("type") == tokenSecretType
}

const tokenSecretType = "kubernetes.io/service-account-token"

func judgeSecret(secret fields) verdict {
	if secret.text("type") == tokenSecretType && secret.text("data.token") == "" {
		return waiting("has no token yet")
	}
	return judgeExisting(secret)
}
