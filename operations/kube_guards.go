package operations

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// stateLabel is on the Secrets and Leases in which the runner keeps a deployment.
const stateLabel = "state.cfy-kube.io/deployment"

// refuseDismissal returns why a workflow may not delete a step's object, if it may not.
func (r *run) refuseDismissal(ctx context.Context, step *apply.Step) (refusal, err error) {
	if step.Live == nil || step.Live.GetUID() != step.Memory.UID {
		return nil, nil
	}
	if claim := r.claimOn(step.Live); claim != "" {
		return fault.Permanent(fault.OwnershipConflict, "%s %s", step.Ref, claim), nil
	}
	if step.HoldsData() && !r.engine.Policy.AllowDataLoss {
		return dataLoss(step.Ref), nil
	}
	if refusal, err := r.refuseLosingRecords(ctx, step.Ref); refusal != nil || err != nil {
		return refusal, err
	}
	if err := r.engine.Foresee(ctx, []*apply.Step{step}); err != nil || step.Action == apply.Delete {
		return nil, err
	}
	return fault.Permanent(fault.OwnershipConflict,
		"deleting %s would delete objects that a node holds; remove that node by an update, or uninstall its deployment, first", step.Ref), nil
}

// refuseLosingRecords protects a Namespace that holds stored state or a Helm
// release's record. Without those, the objects that they list would be orphans.
func (r *run) refuseLosingRecords(ctx context.Context, ref kube.Ref) (refusal, err error) {
	if !ref.Is("", "Namespace") {
		return nil, nil
	}
	secrets := kube.Resource{Version: "v1", Kind: "Secret", Plural: "secrets", Namespaced: true}
	for _, record := range []struct{ selector, whose string }{
		{stateLabel, "a deployment's stored state; uninstall that deployment"},
		{"owner=helm", "a Helm release; uninstall that release"},
	} {
		page, err := r.client.List(ctx, secrets, kube.Query{Namespace: ref.Name, LabelSelector: record.selector, MetadataOnly: true})
		switch {
		case kube.IsForbidden(err): // Foresee warns of what may not be listed.
		case err != nil:
			return nil, err
		case len(page.Items) > 0:
			return fault.Permanent(fault.OwnershipConflict, "%s holds the Secret %s, of %s first", ref, page.Items[0].GetName(), record.whose), nil
		}
	}
	return nil, nil
}

func dataLoss(ref kube.Ref) error {
	return fault.Permanent(fault.DataLoss, "the data of %s would be deleted with it; set the parameter allow_data_loss to true if that is meant", ref)
}

// claimOn says who else answers for an object, and what to do; empty if nobody does.
func (r *run) claimOn(live *kube.Object) string {
	if holders := r.engine.Holder.OthersOn(live); holders != "" {
		return "is held by " + holders + " (deployment.instance); remove it from that blueprint and update, or uninstall that deployment. " +
			"If a workflow made it, name that deployment and Master"
	}
	// A Deployment's annotations are copied to its ReplicaSets.
	released := live.GetAnnotations()["meta.helm.sh/release-name"] != "" && len(live.GetOwnerReferences()) == 0
	switch {
	case released, live.GetKind() == "Secret" && live.Object["type"] == "helm.sh/release.v1":
		return "belongs to a Helm release; upgrade or uninstall that release"
	case live.GetLabels()[stateLabel] != "":
		return "is part of a deployment's stored state; uninstall that deployment"
	case apply.WrittenByPythonClient(live) && !r.engine.Holder.Holds(live, nil):
		return "was made by the Python client, so a node of the Python plugin may hold it; remove that node by an update or, if there is none, use kubectl"
	}
	return ""
}
