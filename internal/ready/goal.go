package ready

import (
	"context"
	"strings"
	"time"
)

const consultTimeout = 5 * time.Second

// goal is all that differs between Wait and WaitGone.
type goal interface {
	// present judges the target's object.
	present(ctx context.Context, reader *reader, entry *entry, object fields) verdict
	// absent judges a target whose object is gone. last is the newest that is
	// known of it, or nil.
	absent(entry *entry, last fields, replaced bool) verdict
}

type readiness struct{}

func (readiness) present(ctx context.Context, reader *reader, entry *entry, object fields) verdict {
	// A finished Job on its way out still tells its result.
	if object.has("metadata.deletionTimestamp") && !mayVanish(entry, object) {
		return waiting("%s", whyItStays(object))
	}
	result := ownVerdict(entry, object)
	if result.state != Ready && entry.kind.consult != nil {
		ctx, cancel := context.WithTimeout(ctx, consultTimeout)
		defer cancel()
		result = entry.kind.consult(ctx, reader, object, result)
	}
	return withRules(entry, object, result)
}

func (readiness) absent(entry *entry, last fields, replaced bool) verdict {
	switch {
	case mayVanish(entry, last):
		if last != nil {
			if result := withRules(entry, last, ownVerdict(entry, last)); result.state != Waiting {
				return result
			}
		}
		return readyWithCaveat("was removed, as ttlSecondsAfterFinished allows; its result was not seen")
	case replaced:
		return verdict{state: Missing, message: "was deleted, and another object has its name"}
	}
	return verdict{state: Missing, message: "does not exist"}
}

func mayVanish(entry *entry, object fields) bool {
	return entry.target.MayVanish || entry.target.Ref.Is("batch", "Job") && object.has("spec.ttlSecondsAfterFinished")
}

func ownVerdict(entry *entry, object fields) verdict {
	if entry.target.RulesOnly {
		return judgeExisting(object)
	}
	return entry.kind.judge(object)
}

func withRules(entry *entry, object fields, own verdict) verdict {
	if own.state != Ready {
		return own
	}
	for _, rule := range entry.target.Rules {
		if !rule.Matches(entry.target.Ref) {
			continue
		}
		if result := rule.judge(object); result.state != Ready {
			return result
		}
	}
	return own
}

type absence struct{}

func (absence) present(_ context.Context, _ *reader, _ *entry, object fields) verdict {
	return waiting("%s", whyItStays(object))
}

func (absence) absent(_ *entry, _ fields, replaced bool) verdict {
	if replaced {
		return ready("is gone, and another object has its name")
	}
	return ready("is gone")
}

func whyItStays(object fields) string {
	if !object.has("metadata.deletionTimestamp") {
		return "still exists"
	}
	parts := []string{"is being deleted"}
	finalizers, _ := object.value("metadata.finalizers").([]any)
	var names []string
	for _, finalizer := range finalizers {
		names = append(names, textOf(finalizer))
	}
	if len(names) > 0 {
		parts[0] += ", held by the finalizers " + strings.Join(names, ", ")
	}
	if object.text("apiVersion") == "v1" && object.text("kind") == "Namespace" {
		// Each of a Namespace's conditions is an obstacle to its deletion.
		for _, obstacle := range object.items("status.conditions") {
			if obstacle.text("status") == "True" {
				parts = append(parts, brief(obstacle.text("message")))
			}
		}
	}
	return join("; ", parts...)
}
