package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// The server has no one cause for a field that cannot change, only these wordings.
var immutableWords = []string{
	"immutable", "may not change", "may not be changed", "cannot change", "cannot be changed", "can not be changed",
	"updates to statefulset spec for fields other than", "are forbidden", "can not be less than",
}

func isImmutable(err error) bool {
	return slices.ContainsFunc(kube.Causes(err), func(cause metav1.StatusCause) bool {
		message, _, _ := strings.Cut(cause.Message, "\n")
		// The value that the server quotes is the user's, and may say anything.
		if at := strings.LastIndex(message, `": `); at >= 0 {
			message = message[at:]
		}
		return slices.ContainsFunc(immutableWords, func(word string) bool { return strings.Contains(message, word) })
	})
}

// considerReplacing turns the refusal of an immutable field into a replacement, if all allows it.
func (e *Engine) considerReplacing(ctx context.Context, step *Step) error {
	if !e.Policy.ReplaceOnImmutable {
		step.Refusal = fmt.Errorf("%w; undo the change, rename the object, or set replace_on_immutable to have it deleted and created anew", step.Refusal)
		return nil
	}
	if others := e.rivals(step); len(others) > 0 {
		step.Refusal = fault.Permanent(fault.OwnershipConflict, "%s would have to be replaced, but %s holds it too: %v", step.Ref, namesOf(others), step.Refusal)
		return nil
	}
	if err := e.checkSuccessor(ctx, step); err != nil {
		if fault.Of(err).Retryable {
			return err
		}
		step.Refusal = fmt.Errorf("the object is kept, since its replacement would be refused: %w", err)
		return nil
	}
	step.Action, step.work, step.Refusal = Replace, replaceWork, e.consent(step, "replacing")
	if occupant, err := e.occupantOf(ctx, step); err != nil {
		return err
	} else if occupant != "" {
		step.Refusal = fault.Permanent(fault.OwnershipConflict, "replacing %s would delete %s", step.Ref, occupant)
	}
	return nil
}

// checkSuccessor has the server validate and admit the new object while the old one still stands.
func (e *Engine) checkSuccessor(ctx context.Context, step *Step) error {
	fresh := *step
	fresh.Live = nil
	successor := e.desired(&fresh)
	if step.Ref.Is("", "Service") {
		dropAllocated(successor, step.Live.Object)
	}
	return e.Client.CheckNew(ctx, step.Ref, successor)
}

// dropAllocated leaves out the address and node ports that a Service's predecessor still occupies.
func dropAllocated(successor, live map[string]any) {
	spec, liveSpec := mapAt(successor, field.Keys("spec")), mapAt(live, field.Keys("spec"))
	if address, _ := spec["clusterIP"].(string); address != "None" && address == liveSpec["clusterIP"] {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
	ports, _ := spec["ports"].([]any)
	livePorts, _ := liveSpec["ports"].([]any)
	for _, item := range ports {
		port, _ := item.(map[string]any)
		wanted, _ := port["nodePort"].(int64)
		if slices.ContainsFunc(livePorts, func(livePort any) bool {
			taken, _ := field.Keys("nodePort").Get(livePort)
			return taken == wanted
		}) {
			delete(port, "nodePort")
		}
	}
}

// consent returns the refusal for deleting an object that takes data with it, unless the user has allowed that.
func (e *Engine) consent(step *Step, doing string) error {
	if !step.HoldsData() || e.Policy.AllowDataLoss {
		return nil
	}
	return fault.Permanent(fault.DataLoss, "%s %s would delete the data in it; restore its definition, or set allow_data_loss if that is meant", doing, step.Ref)
}

// HoldsData reports whether deleting the step's object takes data with it.
func (s *Step) HoldsData() bool {
	if s.Ref.Is("apps", "StatefulSet") && s.Live != nil {
		return mapAt(s.Live.Object, field.Keys("spec", "persistentVolumeClaimRetentionPolicy"))["whenDeleted"] == "Delete"
	}
	return isNamespace(s.Ref) || isCRD(s.Ref) || s.Ref.Is("", "PersistentVolumeClaim") || s.Ref.Is("", "PersistentVolume")
}

// deletePredecessor is the first half of a replacement, which then goes on as a creation.
func (e *Engine) deletePredecessor(ctx context.Context, step *Step) error {
	gone, err := e.Client.Delete(ctx, step.Ref, step.Live, e.Policy.Deletion)
	if err != nil {
		return err
	}
	e.Report.Info("deleting %s to replace it: %s", step.Ref, listPaths(step.Fields))
	if step.work = createWork; gone {
		step.Live = nil
	}
	return nil
}
