package apimapping

import (
	"errors"
	"fmt"
	"maps"
	"math"
)

// convert rewrites an object of a former version for the current one. It spells
// out the old defaults, so that the object behaves as it did. A kind that is not
// named here kept its fields. On an error the object is unchanged.
func convert(object map[string]any, kind, from string) error {
	spec := child(object, "spec")
	switch kind {
	case "Deployment", "DaemonSet", "ReplicaSet", "StatefulSet":
		convertWorkload(object, kind, from)
	case "Ingress":
		convertIngress(spec)
	case "PodDisruptionBudget":
		// An empty selector matched no Pod and now matches all; none at all matches no Pod.
		if selector := child(spec, "selector"); selector != nil && len(child(selector, "matchLabels"))+len(children(selector, "matchExpressions")) == 0 {
			delete(selector, "matchLabels")
			delete(selector, "matchExpressions")
			if len(selector) == 0 {
				delete(spec, "selector")
			}
		}
	case "HorizontalPodAutoscaler":
		if from == scalingBeta1 {
			convertMetrics(spec)
		}
	case "PriorityLevelConfiguration":
		limited := child(spec, "limited")
		rename(limited, "assuredConcurrencyShares", "nominalConcurrencyShares")
		if limited["nominalConcurrencyShares"] == int64(0) {
			// Zero asked for the default, and now means zero.
			delete(limited, "nominalConcurrencyShares")
		}
	case "CustomResourceDefinition":
		convertCRD(spec)
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		return convertWebhooks(children(object, "webhooks"))
	case "CertificateSigningRequest":
		if spec["signerName"] == nil || spec["usages"] == nil {
			return errors.New("it needs spec.signerName and spec.usages")
		}
	case "EndpointSlice":
		for _, endpoint := range children(object, "endpoints") {
			if endpoint["topology"] != nil {
				return errors.New("an endpoint's topology became nodeName and zone")
			}
		}
	}
	return nil
}

func convertWorkload(object map[string]any, kind, from string) {
	if from == appsBeta2 {
		return
	}
	spec := child(object, "spec")
	if labels := child(child(child(spec, "template"), "metadata"), "labels"); len(labels) > 0 {
		setDefault(spec, "selector", map[string]any{"matchLabels": maps.Clone(labels)})
		metadata := child(object, "metadata")
		if own := child(metadata, "labels"); own != nil && len(own) == 0 {
			delete(metadata, "labels")
		}
		setDefault(metadata, "labels", maps.Clone(labels))
	}
	delete(spec, "rollbackTo")
	delete(spec, "templateGeneration")
	switch {
	case kind == "DaemonSet", kind == "StatefulSet":
		strategy := ensure(spec, "updateStrategy")
		if setDefault(strategy, "type", "OnDelete"); strategy["type"] == "OnDelete" && kind == "DaemonSet" {
			delete(strategy, "rollingUpdate")
		}
	case kind == "Deployment" && from == appsBeta1:
		setDefault(spec, "revisionHistoryLimit", int64(2))
	case kind == "Deployment":
		// The largest value means "no limit" for both.
		setDefault(spec, "revisionHistoryLimit", int64(math.MaxInt32))
		setDefault(spec, "progressDeadlineSeconds", int64(math.MaxInt32))
		strategy := ensure(spec, "strategy")
		if setDefault(strategy, "type", "RollingUpdate"); strategy["type"] == "RollingUpdate" {
			setDefault(ensure(strategy, "rollingUpdate"), "maxSurge", int64(1))
			setDefault(ensure(strategy, "rollingUpdate"), "maxUnavailable", int64(1))
		}
	}
}

func convertIngress(spec map[string]any) {
	rename(spec, "backend", "defaultBackend")
	convertBackend(child(spec, "defaultBackend"))
	for _, rule := range children(spec, "rules") {
		for _, path := range children(child(rule, "http"), "paths") {
			setDefault(path, "pathType", "ImplementationSpecific")
			convertBackend(child(path, "backend"))
		}
	}
}

func convertBackend(backend map[string]any) {
	move(backend, "serviceName", "service", "name")
	switch port := take(backend, "servicePort").(type) {
	case nil:
	case string:
		setDefault(ensure(backend, "service"), "port", map[string]any{"name": port})
	default:
		setDefault(ensure(backend, "service"), "port", map[string]any{"number": port})
	}
}

func convertMetrics(spec map[string]any) {
	for _, metric := range children(spec, "metrics") {
		if object := child(metric, "object"); object["metricName"] != nil {
			rename(object, "target", "describedObject")
		}
		for _, field := range []string{"resource", "containerResource", "pods", "object", "external"} {
			source := child(metric, field)
			move(source, "metricName", "metric", "name")
			move(source, "selector", "metric", "selector")
			move(source, "metricSelector", "metric", "selector")
			move(source, "targetAverageUtilization", "target", "averageUtilization")
			move(source, "targetAverageValue", "target", "averageValue")
			move(source, "averageValue", "target", "averageValue")
			move(source, "targetValue", "target", "value")
			switch target := child(source, "target"); {
			case target["averageUtilization"] != nil:
				setDefault(target, "type", "Utilization")
			case target["averageValue"] != nil:
				setDefault(target, "type", "AverageValue")
			default:
				setDefault(target, "type", "Value")
			}
		}
	}
}

func convertWebhooks(webhooks []map[string]any) error {
	for _, webhook := range webhooks {
		if effects := text(webhook, "sideEffects"); effects != "None" && effects != "NoneOnDryRun" {
			return fmt.Errorf("the webhook %q must declare sideEffects as None or NoneOnDryRun", text(webhook, "name"))
		}
	}
	for _, webhook := range webhooks {
		setDefault(webhook, "failurePolicy", "Ignore")
		setDefault(webhook, "matchPolicy", "Exact")
		setDefault(webhook, "timeoutSeconds", int64(30))
		setDefault(webhook, "admissionReviewVersions", []any{"v1beta1"})
	}
	return nil
}
