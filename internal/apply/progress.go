package apply

import (
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/ready"
)

// Standing is how far one object has come.
type Standing struct {
	Ref kube.Ref
	// State is applied, waiting, ready, failed, deleted or kept.
	State, Message string
}

// StandingsOf describes a wait. reached is the state of an object for which it is over.
func StandingsOf(statuses []ready.Status, reached string) []Standing {
	words := map[ready.State]string{ready.Waiting: "waiting", ready.Ready: reached, ready.Failed: "failed", ready.Missing: "failed"}
	standings := make([]Standing, len(statuses))
	for i, status := range statuses {
		standings[i] = Standing{Ref: status.Ref, State: words[status.State]}
		if status.State != ready.Ready {
			standings[i].Message = status.Message
		}
	}
	return standings
}

func (s *Step) afterRemoval() Standing {
	if s.Action == Delete {
		return Standing{Ref: s.Ref, State: "deleted"}
	}
	return Standing{Ref: s.Ref, State: "kept"}
}
