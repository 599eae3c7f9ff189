package operations

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/ready"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// CheckStatus tells whether every object is ready now, whatever
// validate_resource_status says. It changes nothing, on the cluster or in the state.
func CheckStatus(ctx context.Context, call *Call) (Outcome, error) {
	return operation{name: "check_status", readOnly: true, body: (*run).checkStatus}.perform(ctx, call)
}

func (r *run) checkStatus(ctx context.Context) error {
	_, steps, err := r.lookAtInstalled(ctx)
	if err != nil {
		return err
	}
	statuses, err := ready.Wait(ctx, r.client, r.targets(steps, true), r.waitOptions())
	if err != nil {
		return err
	}
	healthy, objects := true, make([]protocol.ObjectStatus, len(statuses))
	for i, status := range statuses {
		objects[i] = protocol.ObjectStatus{Object: objectOf(status.Ref), Ready: status.State == ready.Ready, Message: r.Redact(status.Message)}
		healthy = healthy && objects[i].Ready
	}
	r.outcome = Outcome{Message: ready.Summary(statuses), Result: protocol.Result{Healthy: &healthy, Objects: objects}}
	return nil
}
