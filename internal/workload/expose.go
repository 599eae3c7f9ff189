package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Exposure holds the choices of kubectl expose. What is left empty comes from the exposed object.
type Exposure struct {
	// Spec has the Service's name and port; its image and replicas are not used.
	Spec
	// TargetPortName names a container's port, in place of TargetPort.
	TargetPortName   string
	Type             string
	Selector, Labels map[string]string
}

// Service leads to the Pods of a live Pod, Service or workload.
func (e Exposure) Service(live *unstructured.Unstructured) (map[string]any, error) {
	if validation.IsDNS1123Label(e.Name) != nil {
		return nil, invalid("a Service's name is 1 to 63 lower-case letters, digits and '-'; give such a service_name")
	}
	if err := e.check(); err != nil {
		return nil, err
	}
	selector, err := e.selector(live)
	if err != nil {
		return nil, err
	}
	ports, err := e.ports(live)
	if err != nil {
		return nil, err
	}
	metadata, spec := map[string]any{"name": e.Name}, map[string]any{"selector": plain(selector), "ports": ports}
	labels := e.Labels
	if len(labels) == 0 {
		labels = live.GetLabels()
	}
	if len(labels) > 0 {
		metadata["labels"] = plain(labels)
	}
	if e.Type != "" {
		types := []string{"ClusterIP", "NodePort", "LoadBalancer"}
		at := slices.IndexFunc(types, func(known string) bool { return strings.EqualFold(known, e.Type) })
		if at < 0 {
			return nil, invalid("type must be ClusterIP, NodePort or LoadBalancer")
		}
		spec["type"] = types[at]
	}
	return map[string]any{"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}, nil
}

func (e Exposure) selector(live *unstructured.Unstructured) (map[string]string, error) {
	var own map[string]string
	switch live.GetKind() {
	case "Pod":
		own = live.GetLabels()
	case "Service", "ReplicationController":
		own, _, _ = unstructured.NestedStringMap(live.Object, "spec", "selector")
	case "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet":
		// Without its expressions, the selector would take in others' Pods.
		if len(mapsAt(live.Object, "spec", "selector", "matchExpressions")) == 0 {
			own, _, _ = unstructured.NestedStringMap(live.Object, "spec", "selector", "matchLabels")
		}
	default:
		return nil, invalid("a %s cannot be exposed; name a Pod, Service, ReplicationController, Deployment, ReplicaSet, StatefulSet or DaemonSet", live.GetKind())
	}
	if len(e.Selector) > 0 {
		return e.Selector, nil
	}
	if len(own) == 0 {
		return nil, invalid("%s %s has no selector of plain labels that a Service could use; give selector", live.GetKind(), live.GetName())
	}
	return own, nil
}

// port is a Service's. Its target is a number or a name.
type port struct {
	number   int64
	target   any
	protocol string
}

func (e Exposure) ports(live *unstructured.Unstructured) ([]any, error) {
	ports := portsOf(live)
	if e.Port != 0 {
		// The port that it leads to knows the protocol.
		chosen := port{e.Port, e.Port, "TCP"}
		if at := slices.IndexFunc(ports, func(own port) bool { return own.number == e.targetPort() }); at >= 0 {
			chosen = port{e.Port, ports[at].target, ports[at].protocol}
		}
		ports = []port{chosen}
	}
	var settled []port
	for _, each := range ports {
		if e.TargetPortName != "" {
			each.target = e.TargetPortName
		} else if e.TargetPort != 0 {
			each.target = e.TargetPort
		}
		if each.protocol = cmp.Or(strings.ToUpper(e.Protocol), each.protocol); !slices.Contains(settled, each) {
			settled = append(settled, each)
		}
	}
	if len(settled) == 0 {
		return nil, invalid("%s %s declares no port; give port", live.GetKind(), live.GetName())
	}
	entries := make([]any, len(settled))
	for i, each := range settled {
		entry := map[string]any{"port": each.number, "targetPort": each.target, "protocol": each.protocol}
		if entries[i] = entry; len(settled) > 1 {
			entry["name"] = fmt.Sprintf("port-%d", i+1)
		}
	}
	return entries, nil
}

func portsOf(live *unstructured.Unstructured) []port {
	var ports []port
	add := func(entry map[string]any, numberKey, targetKey string) {
		number, _ := entry[numberKey].(int64)
		protocol, _ := entry["protocol"].(string)
		ports = append(ports, port{number, entry[targetKey], cmp.Or(protocol, "TCP")})
	}
	for _, entry := range mapsAt(live.Object, "spec", "ports") {
		add(entry, "port", "targetPort")
	}
	for _, container := range slices.Concat(mapsAt(live.Object, "spec", "containers"), mapsAt(live.Object, "spec", "template", "spec", "containers")) {
		for _, entry := range mapsAt(container, "ports") {
			add(entry, "containerPort", "containerPort")
		}
	}
	return ports
}
