package operations

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"unicode"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/workload"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// KubeExpose makes a Service for a live object, which it leaves untouched. The Master's instance holds the Service.
func KubeExpose(ctx context.Context, call *Call) (Outcome, error) {
	return performVerb(ctx, call, protocol.MethodKubeExpose, (*run).kubeExpose)
}

func (r *run) kubeExpose(ctx context.Context, in *verbInputs) error {
	in.require("resource", "name")
	wish := workload.Exposure{
		Spec: workload.Spec{Name: cmp.Or(in.text("service_name"), in.name), Port: in.port("port"), Protocol: in.text("protocol")},
		Type: in.text("type"), Selector: in.pairs("selector"), Labels: in.pairs("labels"),
	}
	if target := in.text("target_port"); strings.ContainsFunc(target, unicode.IsLetter) {
		wish.TargetPortName = target
	} else {
		wish.TargetPort = in.port("target_port")
	}
	overrides, wait := in.data("overrides"), in.flag("wait")
	if in.err != nil {
		return in.err
	}
	ref, err := r.connectTo(ctx, in)
	if err != nil {
		return err
	}
	live, err := r.client.Get(ctx, ref)
	if err != nil {
		return err
	}
	if live == nil {
		return fault.Permanent(fault.NotFound, "%s does not exist%s", ref, hintForAbsent(ref))
	}
	// The Service inherits the labels. With the marks or Helm's label, it would pass for another's.
	labels := live.GetLabels()
	maps.DeleteFunc(labels, func(label, _ string) bool { return apply.IsMark(label) || label == "app.kubernetes.io/managed-by" })
	live.SetLabels(labels)
	service, err := wish.Service(live)
	if err != nil {
		return err
	}
	return r.holdForMaster(ctx, service, overrides, wait)
}
