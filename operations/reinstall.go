package operations

import "github.com/cfy-kube/cfy-kube/internal/fault"

// Cloudify answers a failed update or heal by reinstalling the node, which would
// delete the very objects that we refused to touch. So those operations stay on
// record until they succeed, and delete looks at that record.

// settle takes the operation off the record if it has succeeded, or if a reinstall is its proper remedy.
func (r *run) settle(name string, outcome Outcome, err error) {
	done := err == nil && !outcome.Retry
	unready := outcome.Retry || fault.Is(err, fault.ResourceFailed) || fault.Is(err, fault.WaitTimeout)
	if done || name == "heal" && unready && r.holdsNoData && r.state.Unfinished() == name {
		r.state.SetUnfinished("")
	}
}

func (r *run) refuseReinstall() error {
	unfinished := r.state.Unfinished()
	if unfinished == "" || r.params.WorkflowID == "" || r.params.WorkflowID == "uninstall" || r.node.policy.AllowDataLoss {
		return nil
	}
	return fault.Permanent(fault.ReinstallRefused,
		"the last %s of this instance did not succeed, and reinstalling it would delete its objects; correct the cause, run install "+
			"to start the instance again, and repeat the %[1]s; or set allow_data_loss to let the workflow %s delete them", unfinished, r.params.WorkflowID)
}
