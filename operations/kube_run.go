package operations

import (
	"context"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/workload"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// KubeRun makes a Deployment that the Master's instance holds, or changes the one that it made before.
func KubeRun(ctx context.Context, call *Call) (Outcome, error) {
	return performVerb(ctx, call, protocol.MethodKubeRun, (*run).kubeRun)
}

func (r *run) kubeRun(ctx context.Context, in *verbInputs) error {
	in.require("name", "image")
	wish := workload.Run{
		Spec:   workload.Spec{Name: in.name, Image: in.text("image"), Port: in.port("port"), Replicas: in.number("replicas", 1)},
		Labels: in.pairs("labels"), Env: in.pairs("env"), Command: in.words("command"), Args: in.words("args"),
	}
	overrides, wait := in.data("overrides"), in.flag("wait")
	if in.err != nil {
		return in.err
	}
	deployment, err := wish.Deployment()
	if err != nil {
		return err
	}
	if err := r.connect(ctx); err != nil {
		return err
	}
	return r.holdForMaster(ctx, deployment, overrides, wait)
}

// holdForMaster applies an object, which must be new or the Master's own.
func (r *run) holdForMaster(ctx context.Context, object map[string]any, overrides any, wait bool) error {
	if err := workload.Override(object, "overrides", overrides); err != nil {
		return err
	}
	objects, err := r.resolve(ctx, []document{{Document: manifest.Document{Object: object, Source: "the parameters"}}}, false)
	if err != nil {
		return err
	}
	ref := objects[0].ref
	objects[0].key = strings.Join([]string{strings.ToLower(ref.Kind), ref.Namespace, ref.Name}, "/")
	r.engine.Policy.RefuseExisting = "no workflow made it through this Master; choose another name"
	steps, err := r.engine.Plan(ctx, r.wantedItems(objects), apply.Converge)
	if err != nil {
		return err
	}
	if r.readOnly {
		return r.reportDryRun(steps)
	}
	r.node.properties.Set("validate_resource_status", wait)
	return r.carryOut(ctx, objects, steps)
}
