package apply

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

const (
	// From this many objects of a kind in a namespace, one list is cheaper than a read of each.
	listFrom = 20
	// A list may return this many objects for each one that we look for.
	listSlack = 4
)

// Look reads the objects that items name. Its steps hold no decision, and a
// step's Ref has moved to another version if its own is no longer served.
func (e *Engine) Look(ctx context.Context, items []Item) ([]*Step, error) {
	type collection struct {
		resource  kube.Resource
		namespace string
	}
	steps := make([]*Step, len(items))
	groups := map[collection][]*Step{}
	for i, item := range items {
		steps[i] = &Step{Item: item}
		key := collection{item.Ref.Resource, item.Ref.Namespace}
		groups[key] = append(groups[key], steps[i])
	}
	var unread []*Step
	var mutex sync.Mutex
	err := inParallel(ctx, e.Concurrency, slices.Collect(maps.Values(groups)), func(group []*Step) error {
		rest, err := e.lookByList(ctx, group)
		mutex.Lock()
		defer mutex.Unlock()
		unread = append(unread, rest...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return steps, inParallel(ctx, e.Concurrency, unread, func(step *Step) error { return e.lookByName(ctx, step) })
}

// lookByList returns the steps that it could not settle.
func (e *Engine) lookByList(ctx context.Context, group []*Step) ([]*Step, error) {
	if len(group) < listFrom {
		return group, nil
	}
	first := group[0].Ref
	page, err := e.Client.List(ctx, first.Resource, kube.Query{Namespace: first.Namespace, Limit: listSlack * len(group)})
	if kube.IsForbidden(err) || kube.IsNotFound(err) {
		return group, nil
	}
	if err != nil {
		return nil, err
	}
	byName := make(map[string]*kube.Object, len(page.Items))
	for _, live := range page.Items {
		byName[live.GetName()] = live
	}
	var rest []*Step
	for _, step := range group {
		if step.Live = byName[step.Ref.Name]; step.Live == nil && page.Continue != "" {
			rest = append(rest, step)
		}
	}
	return rest, nil
}

func (e *Engine) lookByName(ctx context.Context, step *Step) error {
	ref, live, err := e.Client.Locate(ctx, step.Ref)
	if err != nil {
		return err
	}
	if step.Live = live; step.Object == nil {
		step.Ref = ref
	}
	return nil
}
