package ready

import (
	"cmp"
	"context"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const waitForFirstConsumer = "WaitForFirstConsumer"

func judgeVolume(volume fields) verdict {
	switch phase := cmp.Or(volume.text("status.phase"), "Pending"); phase {
	case "Pending":
		return waiting("is Pending")
	case "Failed":
		return failed("%s", join(": ", "failed", brief(volume.text("status.message"))))
	default:
		return ready("is %s", phase)
	}
}

func judgeClaim(claim fields) verdict {
	switch claim.text("status.phase") {
	case "Bound":
		return ready("is Bound")
	case "Lost":
		return failed("has lost its volume %s", claim.text("spec.volumeName"))
	}
	return waiting("is not bound to a volume yet")
}

// consultClass lets a claim pass that binds only once a Pod uses it: that Pod
// is often created after this wait.
func consultClass(ctx context.Context, reader *reader, claim fields, pure verdict) verdict {
	annotated, _ := claim.child("metadata.annotations")["volume.beta.kubernetes.io/storage-class"].(string)
	name := cmp.Or(annotated, claim.text("spec.storageClassName"))
	if pure.state != Waiting || name == "" || claim.text("spec.volumeName") != "" {
		return pure
	}
	deferred := ready("is Pending until a Pod uses it (%s)", waitForFirstConsumer)
	class, err := reader.storageClass(ctx, name)
	switch {
	case err == nil && class == nil:
		return waiting("%s; StorageClass %s does not exist", pure.message, name)
	case err == nil && fieldsOf(class).text("volumeBindingMode") == waitForFirstConsumer:
		return deferred
	case !kube.IsForbidden(err):
		return pure
	}
	// An account limited to a namespace cannot read classes, but the binder says the same in an event.
	events, err := reader.events(ctx, claim, "reason="+waitForFirstConsumer)
	switch {
	case len(events) > 0:
		return deferred
	case kube.IsForbidden(err):
		return readyWithCaveat("is Pending, and not awaited: the account may not read StorageClass %s, which may bind only once a Pod uses the claim", name)
	}
	return pure
}
