// Package release plans and carries out changes to one Helm release. Helm's SDK
// renders, stores and applies; the order of the steps is kept here, and written
// into the pending revision, so that any later call can take a rollout up again.
// It knows nothing of Cloudify.
package release

import (
	"context"
	"time"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/resource"
)

// Helm is the SDK. cfy-kube-render provides it.
type Helm interface {
	Values(ctx context.Context, values Values, files resource.Files) (map[string]any, error)
	Load(ctx context.Context, chart Chart, files resource.Files) (*Package, error)
	// Open sends no request. Every request of the Driver ends with ctx.
	Open(ctx context.Context, config *rest.Config, address Address) (Driver, error)
}

// Driver is the SDK, at work on one release.
type Driver interface {
	// History lists the revisions, oldest first.
	History() ([]*Revision, error)
	// Render stores nothing, and uses the chart up. With no base it renders an install.
	Render(chart *Package, values map[string]any, base *Revision, number int, settings Settings) (*Revision, error)
	// Create fails if another client has taken the revision's number.
	Create(*Revision) error
	Save(*Revision) error
	Forget(*Revision) error
	// Apply creates or updates objects, and deletes none.
	Apply(objects []map[string]any, replace bool) error
}

// Address names a release.
type Address struct{ Namespace, Name string }

func (a Address) String() string { return "release " + a.Namespace + "/" + a.Name }

// Package is a loaded chart.
type Package struct {
	// Digest covers the whole content, subcharts included.
	Digest string
	// CRDs come from the crds/ folders. Render finds them.
	CRDs []Document
	// Chart is the driver's own.
	Chart any
}

// Document is one rendered object.
type Document struct {
	// Template is the chart's file that it came from.
	Template string
	Object   map[string]any
}

// Statuses of a Revision, as Helm spells them.
const (
	Deployed        = "deployed"
	failed          = "failed"
	superseded      = "superseded"
	uninstalling    = "uninstalling"
	uninstalled     = "uninstalled"
	pendingInstall  = "pending-install"
	pendingUpgrade  = "pending-upgrade"
	pendingRollback = "pending-rollback"
)

// Revision is one entry of a release's history.
type Revision struct {
	Number              int
	Status, Description string
	// Born is the time of the first install, which tells a release from a later one of its name.
	Born, Started, Touched time.Time
	Labels                 map[string]string

	Chart, ChartVersion, AppVersion string
	Notes, Manifest                 string
	Values                          map[string]any
	Documents                       []Document
	Hooks                           []Hook
	// ChartDigest covers the chart but for its subcharts, which Helm does not store.
	ChartDigest func() string
	// Record is the driver's own.
	Record any
}

// Hook is one hook of a revision.
type Hook struct {
	Name             string
	Weight           int
	Events, Policies []string
	Documents        []Document
	// Phase is empty until the hook has been started.
	Phase string
}

// Birth spells Born for stored state.
func (r *Revision) Birth() string { return r.Born.UTC().Format(time.RFC3339Nano) }

func (r *Revision) isPending() bool {
	return r.Status == pendingInstall || r.Status == pendingUpgrade || r.Status == pendingRollback
}
