package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// UpdateOptions say what to bring a deployment to.
type UpdateOptions struct {
	// Path is the blueprint's file, or empty for the stored path. Load, if set, reads it.
	Path string
	Load func(path string) (*blueprint.Blueprint, error)
	// AllowDataLoss consents to pruning or replacing what takes data with it.
	AllowDataLoss bool
	// apply, if set, takes the place of Path and Load.
	apply *ApplyOptions
}

// Plan is how a deployment differs from its cluster.
type Plan struct {
	DeploymentID string `json:"deployment_id"`
	// Drift comes with check_drift.
	Drift   *bool      `json:"drift,omitempty"`
	Changes []Change   `json:"changes"`
	Nodes   []NodePlan `json:"nodes"`
}

// NodePlan is what a Plan says of an instance as a whole.
type NodePlan struct {
	NodeID     string `json:"node_id"`
	InstanceID string `json:"node_instance_id"`
	Added      bool   `json:"added,omitempty"`
	Removed    bool   `json:"removed,omitempty"`
	// KnownAfter names the nodes without whose attributes this one cannot be planned.
	KnownAfter []string `json:"known_after,omitempty"`
	// MayChangeAfter names the changing nodes on whose present attributes it was planned.
	MayChangeAfter []string `json:"may_change_after,omitempty"`
	Warnings       []string `json:"warnings,omitempty"`
}

// Refusal gives every reason for which the update may not begin. A refusal to
// prune waits while a node is unknown, since that node may take the object.
func (p *Plan) Refusal() error {
	open := slices.ContainsFunc(p.Nodes, func(node NodePlan) bool { return len(node.KnownAfter) > 0 })
	return refusals(slices.DeleteFunc(slices.Clone(p.Changes), func(change Change) bool { return open && change.Pruned }))
}

func refusals(changes []Change) error {
	var problems []error
	for _, change := range changes {
		if change.Refusal != "" {
			problems = append(problems, fmt.Errorf("%s: %s", change.InstanceID, change.Refusal))
		}
	}
	return errors.Join(problems...)
}

// forecast is the plan of one instance.
type forecast struct {
	NodePlan
	changes []Change
	// reads names the nodes whose attributes it uses.
	reads []string
	moves []protocol.Move
}

// planner plans an update, and carries it out.
type planner struct {
	*execution
	allowDataLoss bool
	// forecasts has an entry for each instance.
	forecasts []forecast
}

// Plan says what Update would do, or Install if nothing is stored. It writes nothing.
func (r *Runner) Plan(ctx context.Context, request Request, options UpdateOptions) (*Plan, error) {
	p, err := r.planUpdate(ctx, request, options, WorkflowPlan)
	if err != nil {
		return nil, err
	}
	return assemble(p.ID, p.forecasts), nil
}

func assemble(id string, forecasts []forecast) *Plan {
	plan := &Plan{DeploymentID: id, Changes: []Change{}, Nodes: []NodePlan{}}
	for _, one := range forecasts {
		plan.Nodes, plan.Changes = append(plan.Nodes, one.NodePlan), append(plan.Changes, one.changes...)
	}
	return plan
}

// propose gives the deployment as the update would store it.
func (r *Runner) propose(ctx context.Context, request Request, options UpdateOptions) (*deployment, error) {
	record, saved, err := r.Store.Load(ctx, request.DeploymentID)
	if errors.Is(err, store.ErrNotFound) && (options.Path != "" || options.apply != nil) {
		record, err = &store.Deployment{ID: request.DeploymentID, Blueprint: &blueprint.Blueprint{}}, nil
	}
	if err != nil {
		return nil, err
	}
	previous := record.Blueprint
	record.Former = revisions(record, saved)
	if record.Blueprint, err = r.successor(ctx, record, request, options); err != nil {
		return nil, err
	}
	d, err := reviseDeployment(r.Store, record, saved, request)
	if err != nil {
		return nil, err
	}
	_, err = d.planInstall(ctx, request.Inputs)
	problems := []error{err, d.refuseOrphans(previous)}
	for _, subject := range d.instances {
		if subject.retired && subject.isIdleMaster() {
			continue
		}
		if subject.retired {
			problems = append(problems, subject.home.requireSecrets(subject.home.neededValues(subject.node, deletions(subject.node))))
		} else {
			for _, old := range d.former {
				if was := old.instance(subject.id); was != nil && old.Blueprint != previous && installed(was.snapshot()) && deletes(was.node) && !deletes(subject.node) {
					problems = append(problems, fmt.Errorf("node %q is still installed, but the blueprint gives it no delete operation; rename it", subject.node.ID))
				}
			}
		}
	}
	return d, errors.Join(problems...)
}

func deletions(node *blueprint.Node) []step {
	steps, _ := stepsOf(node, uninstallSequence) // It was checked before the node was installed.
	return slices.DeleteFunc(steps, func(operation step) bool { return operation.method != protocol.MethodDelete })
}

func (r *Runner) planUpdate(ctx context.Context, request Request, options UpdateOptions, workflow string) (*planner, error) {
	d, err := r.propose(ctx, request, options)
	if err != nil {
		return nil, err
	}
	p := &planner{execution: r.begin(d, workflow), allowDataLoss: options.AllowDataLoss, forecasts: make([]forecast, len(d.instances))}
	p.takeOwnership = options.apply != nil && options.apply.TakeOwnership
	err = p.survey(ctx, func(subject *instance) error {
		own := &p.forecasts[subject.position]
		own.NodePlan = nodePlanOf(subject)
		if !subject.retired {
			own.reads = d.attributesRead(subject)
			own.KnownAfter = slices.DeleteFunc(slices.Clone(own.reads), d.settled)
		}
		if len(own.KnownAfter) > 0 {
			return nil
		}
		return p.foresee(ctx, subject)
	})
	if err != nil {
		return nil, err
	}
	dropped := p.dropped()
	if err := p.survey(ctx, func(subject *instance) error { return p.claim(ctx, subject, dropped) }); err != nil {
		return nil, err
	}
	p.markMoves()
	p.protectContainers()
	p.markProvisional()
	p.refuseAccidents(options.apply)
	return p, nil
}

func nodePlanOf(subject *instance) NodePlan {
	return NodePlan{
		NodeID: subject.node.ID, InstanceID: subject.id,
		Added: !subject.retired && !installed(subject.snapshot()), Removed: subject.retired,
	}
}

// foresee plans one instance, on the state as it is now.
func (p *planner) foresee(ctx context.Context, subject *instance) error {
	own := &p.forecasts[subject.position]
	own.changes, own.Warnings = nil, nil
	steps := definitions(subject.node, protocol.MethodUpdate)
	parameters := p.parameters(subject, len(steps) > 1)
	if subject.retired {
		if steps = deletions(subject.node); len(steps) == 0 || subject.blank() {
			return nil
		}
		steps, parameters = steps[len(steps)-1:], p.parameters(subject, false)
		// Only the connection of the operation's inputs matters, since the whole instance goes.
		steps[0].Inputs = connectionOf(steps[0].Inputs)
		parameters[protocol.InputRemoved] = true
	} else if len(steps) > 1 {
		own.Warnings = []string{"several operations create its objects, so none is pruned until uninstall"}
	}
	parameters[protocol.InputReportRefusals] = true
	for _, operation := range steps {
		heard, err := p.ask(ctx, subject, operation.as(protocol.MethodPlan, parameters))
		if err != nil {
			return err
		}
		own.note(heard)
	}
	return nil
}

func (f *forecast) note(heard *answer) {
	f.Warnings = append(f.Warnings, heard.warnings...)
	for _, change := range heard.Changes {
		f.changes = append(f.changes, Change{InstanceID: f.InstanceID, Change: change})
	}
}
