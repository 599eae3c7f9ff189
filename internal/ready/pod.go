package ready

import (
	"cmp"
	"fmt"
	"slices"
)

func judgePod(pod fields) verdict {
	phase := cmp.Or(pod.text("status.phase"), "Pending")
	trouble := troubleOf(pod)
	switch {
	case phase == "Succeeded":
		return ready("has succeeded")
	case phase == "Failed":
		return failed("%s", join(": ", "failed", trouble.text))
	case pod.behind():
		return notObserved(pod)
	case trouble.hopeless:
		return failed("%s", trouble.text)
	case pod.condition("Ready").is("True"):
		return ready("is ready")
	case trouble.text != "":
		return waiting("%s", trouble.text)
	}
	return waiting("%s", join(": ", "is "+phase+" and not ready", brief(pod.condition("Ready").message)))
}

// trouble is a Pod's own reason for not being ready.
type trouble struct {
	text string
	// hopeless means that only another spec can help.
	hopeless bool
}

// troubleOf leaves out termination messages, which may hold a container's log.
func troubleOf(pod fields) trouble {
	var found trouble
	for _, container := range pod.items("status.initContainerStatuses", "status.containerStatuses") {
		name, reason := container.text("name"), container.text("state.waiting.reason")
		text := join(": ", reason, "container "+name, brief(container.text("state.waiting.message")))
		switch {
		case isHopeless(reason):
			return trouble{text, true}
		case reason == "", reason == "ContainerCreating", reason == "PodInitializing":
			if exit := exitOf(container.child("state.terminated")); exit != "" && found.text == "" {
				found.text = "container " + name + " " + exit
			}
		default:
			found.text = cmp.Or(found.text, join(", last ", text, exitOf(container.child("lastState.terminated"))))
		}
	}
	if scheduled := pod.condition("PodScheduled"); scheduled.is("False") {
		found.text = cmp.Or(found.text, scheduled.why())
	}
	found.text = cmp.Or(join(": ", pod.text("status.reason"), brief(pod.text("status.message"))), found.text)
	return found
}

func exitOf(terminated fields) string {
	if terminated.number("exitCode") == 0 {
		return ""
	}
	return fmt.Sprintf("exited with code %d (%s)", terminated.number("exitCode"), cmp.Or(terminated.text("reason"), "Error"))
}

// runsImagesOf reports whether the Pod pulls what the workload now asks for.
// That is all that a revision means for a hopeless image, and unlike a revision
// hash it is told the same way for every kind, with no request.
func runsImagesOf(pod, workload fields) bool {
	wanted := workload.items("spec.template.spec.initContainers", "spec.template.spec.containers")
	actual := pod.items("spec.initContainers", "spec.containers")
	among := func(containers []fields, container fields) bool {
		return slices.ContainsFunc(containers, func(other fields) bool {
			return other.text("name") == container.text("name") && other.text("image") == container.text("image") &&
				other.text("imagePullPolicy") == container.text("imagePullPolicy")
		})
	}
	for _, container := range wanted {
		if !among(actual, container) {
			return false
		}
	}
	// A hopeless container that the template lacks may be one that it has just dropped.
	for _, status := range pod.items("status.initContainerStatuses", "status.containerStatuses") {
		reason := status.text("state.waiting.reason")
		isNamed := func(container fields) bool { return container.text("name") == status.text("name") }
		if isHopeless(reason) && !slices.ContainsFunc(wanted, isNamed) {
			return false
		}
	}
	return true
}

func isHopeless(reason string) bool {
	return reason == "InvalidImageName" || reason == "ErrImageNeverPull"
}
