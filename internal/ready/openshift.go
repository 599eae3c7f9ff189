package ready

import (
	"fmt"
	"strings"
)

// judgeRoute never fails: a Route's status has no generation, so a refusal may
// be that of the spec which was just replaced.
func judgeRoute(route fields) verdict {
	var refusals []string
	for _, ingress := range route.items("status.ingress") {
		host, router := ingress.text("host"), ingress.text("routerName")
		if wanted := route.text("spec.host"); wanted != "" && host != wanted {
			continue
		}
		admitted := fields{"status": map[string]any(ingress)}.condition("Admitted")
		if admitted.is("True") {
			return ready("is admitted as %s by the router %s", host, router)
		} else if admitted.is("False") {
			refusals = append(refusals, join(": ", "is refused by the router "+router, admitted.why()))
		}
	}
	if len(refusals) > 0 {
		return waiting("%s", join("; ", refusals...))
	}
	return waiting("%s", join(" for ", "is not admitted by any router yet", route.text("spec.host")))
}

func judgeDeploymentConfig(config fields) verdict {
	counts, version := rolloutOf(config), config.number("status.latestVersion")
	if config.flag("spec.test") {
		// It is scaled to zero once its rollout ends.
		counts.wanted, counts.mustUpdate = 0, 0
	}
	switch {
	case config.flag("spec.paused"):
		return readyWithCaveat("is paused, with %d of %d ready", counts.ready, counts.wanted)
	case unobserved(config):
		return notObserved(config)
	case version == 0 && len(config.items("spec.triggers")) == 0:
		return readyWithCaveat("has no triggers, and is not rolled out until someone asks")
	case version == 0:
		return waiting("%s", join(": ", "has no rollout yet", awaitedImages(config)))
	}
	result, progress := counts.judge(config), config.condition("Progressing")
	// The condition outlives its rollout, and only the controller named in its message tells which that was.
	current := strings.Contains(progress.message, fmt.Sprintf(`"%s-%d"`, config.text("metadata.name"), version))
	switch {
	case current && (progress.reason == "ProgressDeadlineExceeded" || progress.reason == "RolloutCancelled"):
		return failed("%s", progress.why())
	case result.state == Ready && progress.reason != "NewReplicationControllerAvailable":
		// A hook may still run, and its failure would undo the rollout.
		return waiting("%s", join(": ", fmt.Sprintf("rollout %d is not complete", version), progress.why()))
	}
	return result
}

func awaitedImages(config fields) string {
	var images []string
	for _, trigger := range config.items("spec.triggers") {
		if name := trigger.text("imageChangeParams.from.name"); name != "" && trigger.text("imageChangeParams.lastTriggeredImage") == "" {
			images = append(images, "it awaits the image "+name)
		}
	}
	return join(", ", images...)
}
