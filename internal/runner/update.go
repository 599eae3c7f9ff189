package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// Update brings a deployment to a blueprint and inputs. It plans everything,
// then adds and changes, and deletes only when all that has succeeded.
func (r *Runner) Update(ctx context.Context, request Request, options UpdateOptions) (*Result, error) {
	_, unlock, err := r.openLocked(ctx, Request{DeploymentID: request.DeploymentID}, WorkflowUpdate)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return r.converge(ctx, request, options, WorkflowUpdate)
}

// converge is an update or an apply, under the deployment's lock.
func (r *Runner) converge(ctx context.Context, request Request, options UpdateOptions, workflow string) (_ *Result, err error) {
	p, err := r.planUpdate(ctx, request, options, workflow)
	if err == nil {
		err = assemble(p.ID, p.forecasts).Refusal()
	}
	if err != nil {
		return nil, fmt.Errorf("%s of %q did not begin, and nothing was changed:\n%w", workflow, request.DeploymentID, err)
	}
	if err := p.storeIntent(ctx); err != nil {
		return nil, err
	}
	defer p.keepJournal(ctx)(&err)
	dropped := p.dropped()
	current := func(subject *instance) bool { return !subject.retired }
	if _, err := p.walk(ctx, p.dependencies(), current, func(subject *instance) error { return p.advance(ctx, subject, dropped) }); err != nil {
		return nil, err
	}
	result, err := p.prune(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.forgetFormer(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	if result.Outputs, err = p.outputs(); err != nil {
		return nil, fmt.Errorf("%q is updated, but: %w", p.ID, err)
	}
	return result, nil
}

// storeIntent saves, in one write, the new blueprint and what the instances still
// need of the old: those that go, and those whose new connection no plan has proved.
func (p *planner) storeIntent(ctx context.Context) error {
	for _, stray := range p.strays {
		if err := p.store.RemoveInstance(ctx, p.ID, stray.ID); err != nil {
			return err
		}
	}
	p.Former = narrow(p.Former, func(id string) bool {
		subject := p.instance(id)
		return subject != nil && (subject.retired || len(p.forecasts[subject.position].KnownAfter) > 0)
	})
	return p.store.SaveDeployment(ctx, p.Deployment)
}

func (p *planner) forgetFormer(ctx context.Context) error {
	for _, subject := range p.instances {
		if subject.retired {
			if err := p.store.RemoveInstance(ctx, p.ID, subject.id); err != nil {
				return err
			}
		}
	}
	p.Former = nil
	return p.store.SaveDeployment(ctx, p.Deployment)
}

// advance installs or updates one instance, and prunes nothing.
func (p *planner) advance(ctx context.Context, subject *instance, dropped map[identity][]*instance) error {
	if own := p.forecasts[subject.position]; len(own.KnownAfter)+len(own.MayChangeAfter) > 0 {
		if err := p.foresee(ctx, subject); err != nil {
			return err
		}
		if err := p.claim(ctx, subject, dropped); err != nil {
			return err
		}
	}
	started := subject.snapshot().State == store.Started
	updates := definitions(subject.node, protocol.MethodUpdate)
	readsOnly := len(updates) == 0
	sequence, err := stepsOf(subject.node, installSequence)
	if err != nil {
		return err
	}
	var steps []step
	for _, operation := range sequence {
		switch {
		case operation.defines():
			steps, updates = append(steps, updates[0].as(protocol.MethodUpdate, p.parameters(subject, true))), updates[1:]
		case !started, readsOnly && operation.method == protocol.MethodRead:
			steps = append(steps, operation)
		}
	}
	during := store.Creating
	if started {
		during = store.Started
	}
	return p.transition(ctx, subject, during, steps, store.Started)
}

// prune deletes what the definitions have dropped, and the removed nodes. It
// plans them again first, since only now is it certain what has moved.
func (p *planner) prune(ctx context.Context) (*Result, error) {
	leaves := func(subject *instance) bool {
		return subject.retired || slices.ContainsFunc(p.forecasts[subject.position].changes, func(change Change) bool { return change.Pruned })
	}
	err := p.survey(ctx, func(subject *instance) error {
		if p.forecasts[subject.position].moves = nil; !leaves(subject) {
			return nil
		}
		return p.foresee(ctx, subject)
	})
	if err == nil {
		p.protectContainers()
		err = refusals(slices.DeleteFunc(assemble(p.ID, p.forecasts).Changes, func(change Change) bool { return !change.Pruned }))
	}
	if err != nil {
		return nil, fmt.Errorf("%s of %q has added and changed objects, but pruned nothing:\n%w", p.workflow, p.ID, err)
	}
	// Holders of one object leave in turn, so that the last one knows that it deletes.
	order, sharing := p.removalOrder(), map[*instance]bool{}
	for _, holders := range p.dropped() {
		for i, holder := range holders {
			for _, earlier := range holders[:i] {
				order.require(holder.position, earlier.position)
				sharing[holder], sharing[earlier] = true, true
			}
		}
	}
	return p.walk(ctx, order, leaves, func(subject *instance) error {
		if !subject.retired {
			return p.perform(ctx, subject, definitions(subject.node, protocol.MethodUpdate)[0].as(protocol.MethodUpdate, p.parameters(subject, false)))
		}
		return p.retire(ctx, subject, sharing[subject])
	})
}

func (p *planner) retire(ctx context.Context, subject *instance, shares bool) error {
	if shares { // Delete asks for no consent.
		if err := p.foresee(ctx, subject); err != nil {
			return err
		}
		if err := refusals(p.forecasts[subject.position].changes); err != nil {
			return err
		}
	}
	if subject.blank() {
		// It holds nothing, and with no inventory delete would go by the old definition.
		return p.saveState(ctx, subject, store.Deleted)
	}
	steps, err := stepsOf(subject.node, uninstallSequence)
	if err != nil {
		return err
	}
	// The plugin takes a delete with inputs, outside an uninstall, for a partial one.
	removal := *p.execution
	removal.workflow = WorkflowUninstall
	return removal.remove(ctx, subject, steps)
}
