package runner

import (
	"context"
	"errors"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

// Summary is one deployment in a list.
type Summary struct {
	ID string `json:"id"`
	// Source is the blueprint's path, or "apply".
	Source    string              `json:"source"`
	Instances map[store.State]int `json:"instances"`
	// Error says why the deployment cannot be read. ID is empty if not even that can.
	Error string `json:"error,omitempty"`
}

// List summarises every deployment. One that is damaged does not hide the others.
func (r *Runner) List(ctx context.Context) ([]Summary, error) {
	ids, err := r.Store.List(ctx)
	unreadable, partial := errors.AsType[store.Unreadable](err)
	if err != nil && !partial {
		return nil, err
	}
	summaries := []Summary{}
	for _, id := range ids {
		summary, err := r.summarise(ctx, id)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, store.ErrNotFound): // It was uninstalled meanwhile.
			continue
		case err != nil:
			summary.Error = err.Error()
		}
		summaries = append(summaries, summary)
	}
	for _, problem := range unreadable {
		summaries = append(summaries, Summary{Instances: map[store.State]int{}, Error: problem.Error()})
	}
	return summaries, nil
}

func (r *Runner) summarise(ctx context.Context, id string) (Summary, error) {
	summary := Summary{ID: id, Instances: map[store.State]int{}}
	d, err := r.open(ctx, Request{DeploymentID: id})
	if err != nil {
		return summary, err
	}
	if summary.Source = WorkflowApply; d.Blueprint.Manifests == nil {
		summary.Source = pathOf(d.Blueprint)
	}
	for _, subject := range d.instances {
		summary.Instances[subject.snapshot().State]++
	}
	return summary, nil
}
