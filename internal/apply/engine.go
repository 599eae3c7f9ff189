// Package apply plans and carries out changes to a cluster, and decides whose
// each object is. Planning writes nothing, so the caller can store its intent
// between the two. It knows nothing of Cloudify.
package apply

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Engine works for one holder on one cluster.
type Engine struct {
	Client      *kube.Client
	Holder      Holder
	Policy      Policy
	Concurrency int
	// Until is when waiting gives way to a Pending error.
	Until  time.Time
	Report Reporter

	// searching gives Namespaces their turns, since the search of one takes all of Concurrency.
	searching sync.Mutex
}

// Policy holds the user's choices about objects that are not plainly ours.
type Policy struct {
	// External objects are read, and never marked, changed or deleted.
	External        bool
	CreateIfMissing bool
	// RefuseExisting, if set, fails on any object but our own, and says what to do then.
	RefuseExisting     string
	TakeOwnership      bool
	ReplaceOnImmutable bool
	// AllowDataLoss consents to pruning or replacing an object that takes data with it.
	AllowDataLoss bool
	Deletion      kube.Deletion
	// SiblingsStay says that the deployment's other instances live on, so their
	// objects protect a Namespace or CRD as another deployment's do.
	SiblingsStay bool
}

// Reporter hears what the engine does. It is called from several goroutines.
type Reporter interface {
	Info(format string, args ...any)
	Warn(format string, args ...any)
	Progress(phase string, done, total int, message string, objects ...Standing)
}

// Item is one object that a definition or an inventory names.
type Item struct {
	Ref kube.Ref
	// Object is the definition; nil for an item that is only recorded.
	Object map[string]any
	// Where names the file and line, for errors.
	Where string
	// Memory is nil if the inventory does not know the object.
	Memory *Memory
	// Ran says that this very Job was created and deletes itself when it ends.
	Ran bool
	// Ignore names fields that are set at creation, and then left to others.
	Ignore []field.Pattern
	// Giver is an instance of our deployment that hands the object over to us.
	Giver *Holder
}

// Memory is what the inventory knows of an object.
type Memory struct {
	// UID is empty if only the intent to write was recorded.
	UID  types.UID
	Held bool
	// Legacy marks an object that the Python plugin recorded.
	Legacy bool
}

// Action is what a step does, as users see it.
type Action string

// The actions of a step.
const (
	Create    Action = "create"
	Update    Action = "update"
	Replace   Action = "replace"
	Delete    Action = "delete"
	Keep      Action = "keep"
	Unchanged Action = "unchanged"
)

// work is the writing behind an action.
type work int

const (
	noWork work = iota
	createWork
	joinWork
	applyWork
	replaceWork
	leaveWork
	deleteWork
)

// Step is the decision about one item and, once carried out, its result.
type Step struct {
	Item
	// Live is the object as last seen; nil if there is none.
	Live   *kube.Object
	Action Action
	// Fields differ between Live and the definition. Secret values are masked.
	Fields []field.Difference
	// Held says whether we hold the object once the step is done.
	Held bool
	// Refusal is why the step cannot be carried out.
	Refusal error

	mode Mode
	work work
	// authors are the field managers whose fields become ours.
	authors []string
	// repair is a merge patch that must precede the apply.
	repair map[string]any
	// byPatch says that merge patches stand in for server-side apply.
	byPatch bool
	// awaitsCRD puts the last word off until the kind's CRD has been written.
	awaitsCRD bool
	// foreseen marks a removal that needs consent if data would go with it.
	foreseen bool
	// lacksNamespace is no refusal in a plan, since another node may make the Namespace first.
	lacksNamespace bool
}

// Writes reports whether carrying out the step writes to the cluster.
func (s *Step) Writes() bool { return s.work != noWork || s.awaitsCRD }

// IsDrift reports whether the cluster differs from the definition. A mark that is still to be set does not count.
func (s *Step) IsDrift() bool {
	return s.Action != Unchanged && s.Action != Keep || s.work == joinWork || s.work == leaveWork
}

// Pending is the error for a wait that outlasted Engine.Until.
type Pending struct{ Message string }

func (p *Pending) Error() string { return p.Message }

// inParallel starts no more calls after a failure, but lets those in flight end:
// a cancelled write would leave its outcome unknown.
func inParallel[T any](ctx context.Context, limit int, items []T, do func(T) error) error {
	var group errgroup.Group
	var failed atomic.Bool
	group.SetLimit(max(limit, 1))
	for _, item := range items {
		group.Go(func() (err error) {
			if failed.Load() {
				return nil
			}
			defer func() { failed.CompareAndSwap(false, err != nil) }()
			defer fault.Recover(&err)
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(item)
		})
	}
	return group.Wait()
}
