package operations

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	stopManager = "cfy-kube-stop"
	stopPause   = 250 * time.Millisecond
)

// KubeStop is KubeDelete, but first scales a workload to zero and waits for that.
func KubeStop(ctx context.Context, call *Call) (Outcome, error) {
	return performVerb(ctx, call, protocol.MethodKubeStop, (*run).kubeStop)
}

func (r *run) kubeStop(ctx context.Context, in *verbInputs) error {
	steps, err := r.planDismissal(ctx, in)
	if err != nil {
		return err
	}
	items := make([]apply.Item, len(steps))
	for i, step := range steps {
		if items[i] = step.Item; step.Refusal == nil && step.Action == apply.Delete && scales(step.Ref) {
			step.Refusal = r.refuseScaling(step)
		}
		// Replica counts leave out Pods that are still ending, and this waits for those too.
		if runsPods(step.Ref) && r.engine.Policy.Deletion.Propagation == "" {
			r.engine.Policy.Deletion.Propagation = metav1.DeletePropagationForeground
		}
	}
	if r.readOnly {
		return r.reportDryRun(steps)
	}
	if err := r.recordDismissal(steps); err != nil {
		return err
	}
	if err := r.checkpoint(ctx, r.state); err != nil {
		return err
	}
	for {
		running, err := r.scaleToZero(ctx, steps)
		if err != nil {
			return err
		}
		if running == "" {
			return r.dismiss(ctx, steps)
		}
		if r.report.Progress(phaseWait, 0, len(steps), running); !time.Now().Before(r.until) {
			return &apply.Pending{Message: running}
		}
		if err := kube.Sleep(ctx, stopPause); err != nil {
			return err
		}
		if steps, err = r.engine.PlanRemoval(ctx, items); err != nil {
			return err
		}
	}
}

func scales(ref kube.Ref) bool {
	return ref.Is("apps", "Deployment") || ref.Is("apps", "ReplicaSet") || ref.Is("apps", "StatefulSet") || ref.Is("", "ReplicationController")
}

func runsPods(ref kube.Ref) bool {
	return scales(ref) || ref.Is("apps", "DaemonSet") || ref.Is("batch", "Job") || ref.Is("batch", "CronJob")
}

func (r *run) refuseScaling(step *apply.Step) error {
	if owner := metav1.GetControllerOf(step.Live); owner != nil {
		return fault.Permanent(fault.OwnershipConflict, "%s is controlled by %s %s, which would scale it up again; stop that instead", step.Ref, owner.Kind, owner.Name)
	}
	if textAt(step.Live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete" && !r.engine.Policy.AllowDataLoss {
		return dataLoss(step.Ref)
	}
	return nil
}

// scaleToZero describes a workload that has yet to get there; empty if there is none.
func (r *run) scaleToZero(ctx context.Context, steps []*apply.Step) (running string, err error) {
	for _, step := range steps {
		if step.Action != apply.Delete || !scales(step.Ref) || step.Live.GetDeletionTimestamp() != nil {
			continue
		}
		count := func(path ...string) int64 {
			number, _, _ := unstructured.NestedInt64(step.Live.Object, path...)
			return number
		}
		wanted, left := count("spec", "replicas"), count("status", "replicas")
		if wanted > 0 {
			_, err := r.client.Merge(ctx, step.Ref, step.Live, map[string]any{"spec": map[string]any{"replicas": 0}}, kube.Write{Manager: stopManager})
			if err == nil {
				r.report.Info("scaled %s to zero", step.Ref)
			} else if !kube.IsConflict(err) && !kube.IsNotFound(err) {
				return "", err
			}
		}
		if wanted > 0 || left > 0 || count("status", "observedGeneration") < step.Live.GetGeneration() {
			running = fmt.Sprintf("%s: scaling to zero; replicas left: %d", step.Ref, left)
		}
	}
	return running, nil
}
