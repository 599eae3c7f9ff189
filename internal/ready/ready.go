// Package ready tells whether objects are ready, or gone, and waits until they
// are. It knows nothing of Cloudify.
package ready

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Target is one object to wait for.
type Target struct {
	Ref kube.Ref
	// UID tells the object from a later one of the same name. If it is empty,
	// the first object seen under the name is meant.
	UID types.UID
	// Object is the object as just written or read; nil means read it.
	Object *kube.Object
	// Rules must hold as well. Those that do not match Ref are ignored.
	Rules []Rule
	// RulesOnly skips the kind's own verdict.
	RulesOnly bool
	// MayVanish marks a Job with ttlSecondsAfterFinished. It also holds once
	// that field is seen on the object.
	MayVanish bool
}

// State is how far a target has come.
type State int

// Every state but Waiting is final for one wait.
const (
	Waiting State = iota
	Ready
	Failed
	Missing
)

// String names the state.
func (s State) String() string {
	return [...]string{"Waiting", "Ready", "Failed", "Missing"}[s]
}

// Status is what a wait found out about one target.
type Status struct {
	// Ref is the target's, under another version if its own is no longer served.
	Ref kube.Ref
	// Object is the object as last seen, or nil if it never was.
	Object *kube.Object
	State  State
	// Message does not repeat the object's name.
	Message string
	// Caveat marks a Ready object that is not plainly so, such as a paused Deployment.
	Caveat bool
}

// Options tune a wait.
type Options struct {
	// Until ends the wait. A time in the past means look once.
	Until time.Time
	// IngressAddress makes an Ingress wait for its address.
	IngressAddress bool
	// Concurrency bounds the reads in flight; 0 picks a default.
	Concurrency int
	// Progress is called on the caller's goroutine whenever what is awaited changes.
	Progress func(done int, statuses []Status, message string)
}

// Wait returns when all targets are Ready, one is Failed or Missing, or Until
// passes; none of these is an error. It gives one Status for each target, in
// order, with an error too.
func Wait(ctx context.Context, client *kube.Client, targets []Target, options Options) ([]Status, error) {
	return newWaiter(client, targets, options, readiness{}).run(ctx)
}

// WaitGone is Wait for deletion: Ready means that the object does not exist, or
// that another has taken its name.
func WaitGone(ctx context.Context, client *kube.Client, targets []Target, options Options) ([]Status, error) {
	return newWaiter(client, targets, options, absence{}).run(ctx)
}

const maxSummarized = 5

// Summary describes the statuses that are not Ready, failed ones first. It is
// empty if there is none.
func Summary(statuses []Status) string {
	var parts []string
	count := 0
	for _, state := range []State{Failed, Missing, Waiting} {
		for _, status := range statuses {
			if status.State != state {
				continue
			}
			if count++; count <= maxSummarized {
				parts = append(parts, join(": ", status.Ref.String(), status.Message))
			}
		}
	}
	if count > maxSummarized {
		parts = append(parts, fmt.Sprintf("and %d more", count-maxSummarized))
	}
	return strings.Join(parts, "; ")
}
