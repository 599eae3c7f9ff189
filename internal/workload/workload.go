// Package workload builds the Deployment and the Service that kubectl's run and
// expose once made from a handful of values.
package workload

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// nameLabel holds the workload's name on its objects, as kubectl run's does.
const nameLabel = "run"

// Spec describes one container and its port. A port of 0 is none.
type Spec struct {
	Name  string
	Image string
	// Port is the Service's.
	Port int64
	// TargetPort is the container's; Port if 0.
	TargetPort int64
	// Protocol is TCP if empty.
	Protocol string
	Replicas int64
}

func (s Spec) targetPort() int64 {
	if s.TargetPort == 0 {
		return s.Port
	}
	return s.TargetPort
}

func (s Spec) protocol() string {
	if s.Protocol == "" {
		return "TCP"
	}
	return strings.ToUpper(s.Protocol)
}

func (s Spec) labels() map[string]any { return map[string]any{nameLabel: s.Name} }

func (s Spec) check() error {
	switch protocol := s.protocol(); {
	case validation.IsDNS1123Label(s.Name) != nil:
		return invalid("name must be 1 to 63 lower-case letters, digits and '-', with a letter or digit at each end")
	case s.Port < 0 || s.Port > 65535:
		return invalid("port must be from 1 to 65535")
	case s.TargetPort < 0 || s.TargetPort > 65535:
		return invalid("target_port must be from 1 to 65535")
	case protocol != "TCP" && protocol != "UDP" && protocol != "SCTP":
		return invalid("protocol must be TCP, UDP or SCTP")
	}
	return nil
}

// Deployment runs the image, in a container with the workload's name.
func Deployment(s Spec) (map[string]any, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if s.Image == "" {
		return nil, invalid("image is required")
	}
	if s.Replicas < 0 || s.Replicas > 1<<31-1 {
		return nil, invalid("replicas must be from 0 to %d", 1<<31-1)
	}
	container := map[string]any{"name": s.Name, "image": s.Image}
	if port := s.targetPort(); port != 0 {
		container["ports"] = []any{map[string]any{"containerPort": port, "protocol": s.protocol()}}
	}
	return map[string]any{
		"apiVersion": "apps/v1",
		"kind":       "Deployment",
		"metadata":   map[string]any{"name": s.Name, "labels": s.labels()},
		"spec": map[string]any{
			"replicas": s.Replicas,
			"selector": map[string]any{"matchLabels": s.labels()},
			"template": map[string]any{
				"metadata": map[string]any{"labels": s.labels()},
				"spec":     map[string]any{"containers": []any{container}},
			},
		},
	}, nil
}

// Service leads to the Pods of the Deployment of the same Spec.
func Service(s Spec) (map[string]any, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if s.Port == 0 {
		return nil, invalid("port is required: the Service's port, from 1 to 65535")
	}
	return map[string]any{
		"apiVersion": "v1",
		"kind":       "Service",
		"metadata":   map[string]any{"name": s.Name, "labels": s.labels()},
		"spec": map[string]any{
			"selector": s.labels(),
			"ports":    []any{map[string]any{"port": s.Port, "targetPort": s.targetPort(), "protocol": s.protocol()}},
		},
	}, nil
}

func invalid(format string, args ...any) error {
	return fault.Permanent(fault.InvalidProperty, format, args...)
}
