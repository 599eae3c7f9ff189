package release

import (
	"context"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

const maxRenderTime = 2 * time.Minute

// renderWithinLimits gives up on a chart that loops. Helm's engine cannot be
// stopped, but it writes nothing, and ends with the process.
func renderWithinLimits(ctx context.Context, render func() (*Revision, error)) (*Revision, error) {
	type result struct {
		revision *Revision
		err      error
	}
	done := make(chan result, 1)
	go func() {
		var rendered result
		defer func() { done <- rendered }()
		defer fault.Recover(&rendered.err)
		if rendered.revision, rendered.err = render(); rendered.err == nil {
			rendered.err = checkRendered(rendered.revision)
		}
	}()
	select {
	case rendered := <-done:
		return rendered.revision, rendered.err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(maxRenderTime):
		return nil, fault.Permanent(fault.LimitExceeded, "the chart's templates took longer than the limit of %s; check their loops", maxRenderTime)
	}
}

func checkRendered(revision *Revision) error {
	objects := len(revision.Documents)
	for _, hook := range revision.Hooks {
		objects += len(hook.Documents)
	}
	switch {
	case len(revision.Manifest) > manifest.MaxFileSize:
		return fault.Permanent(fault.LimitExceeded, "the chart renders to more than the limit of %d MiB; split it", manifest.MaxFileSize>>20)
	case objects > manifest.MaxObjects:
		return fault.Permanent(fault.LimitExceeded, "the chart renders to more than the limit of %d objects; split it", manifest.MaxObjects)
	}
	return nil
}
