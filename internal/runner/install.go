package runner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// InstallOptions say what to install.
type InstallOptions struct {
	// Blueprint is nil to install the stored one again.
	Blueprint *blueprint.Blueprint
	// DefaultID says that nobody chose the deployment's id, so that it may by
	// chance be that of another blueprint's deployment.
	DefaultID bool
}

// Install creates a deployment, or carries on with the one of that id. It
// writes nothing unless the blueprint, inputs and secrets are in order.
func (r *Runner) Install(ctx context.Context, request Request, options InstallOptions) (_ *Result, err error) {
	unlock, err := r.lock(ctx, request.DeploymentID, WorkflowInstall)
	if err != nil {
		return nil, err
	}
	defer unlock()
	d, err := r.revise(ctx, request, options)
	if err != nil {
		return nil, err
	}
	plans, err := d.planInstall(ctx, request.Inputs)
	if err != nil {
		return nil, err
	}
	for _, stray := range d.strays {
		if err := r.Store.RemoveInstance(ctx, d.ID, stray.ID); err != nil {
			return nil, err
		}
	}
	if err := r.Store.SaveDeployment(ctx, d.Deployment); err != nil {
		return nil, err
	}

	run := r.begin(d, WorkflowInstall)
	defer run.keepJournal(ctx)(&err)
	result, err := run.walk(ctx, d.dependencies(), func(*instance) bool { return true }, func(subject *instance) error {
		if subject.node.SharesDeployment() {
			run.report(subject, EventWarning, "resource_config and "+refreshTask+" need a Cloudify manager, and are passed over; client_config is used as it is")
		}
		return run.transition(ctx, subject, store.Creating, plans[subject.position], store.Started)
	})
	if err != nil {
		return nil, err
	}
	if result.Outputs, err = d.outputs(); err != nil {
		return nil, fmt.Errorf("%q is installed, but: %w", d.ID, err)
	}
	return result, nil
}

// revise gives the stored deployment, if any, the blueprint to install.
func (r *Runner) revise(ctx context.Context, request Request, options InstallOptions) (*deployment, error) {
	record, saved, err := r.Store.Load(ctx, request.DeploymentID)
	if errors.Is(err, store.ErrNotFound) && options.Blueprint != nil {
		record, err = &store.Deployment{ID: request.DeploymentID, Blueprint: options.Blueprint}, nil
	}
	if err != nil {
		return nil, err
	}
	if len(record.Former) > 0 {
		return nil, fmt.Errorf("an update of %q is unfinished; run update again, or uninstall", record.ID)
	}
	previous := record.Blueprint
	if previous.Manifests != nil && options.Blueprint != nil {
		return nil, madeByApply(record.ID)
	}
	if options.Blueprint != nil {
		record.Blueprint = options.Blueprint
	}
	if options.DefaultID && pathOf(previous) != pathOf(record.Blueprint) {
		return nil, fmt.Errorf("deployment %q was installed from %s; pass -d with a new id, or with this one to install over it",
			record.ID, pathOf(previous))
	}
	d, err := reviseDeployment(r.Store, record, saved, request)
	if err != nil {
		return nil, err
	}
	return d, d.refuseOrphans(previous)
}

func pathOf(source *blueprint.Blueprint) string { return filepath.Join(source.Dir, source.File) }

// refuseOrphans fails if uninstall could no longer remove what previous installed.
func (d *deployment) refuseOrphans(previous *blueprint.Blueprint) error {
	problems := []error{d.refuseStrays()}
	deleted := map[string]bool{}
	for _, node := range previous.Nodes {
		deleted[node.ID] = deletes(node)
	}
	for _, subject := range d.instances {
		if installed(subject.snapshot()) && deleted[subject.node.ID] && !deletes(subject.node) {
			problems = append(problems, fmt.Errorf("node %q (instance %s) is installed, but the blueprint no longer gives it a delete operation; restore it, or uninstall first",
				subject.node.ID, subject.id))
		}
	}
	return errors.Join(problems...)
}

func (d *deployment) refuseStrays() error {
	var problems []error
	for _, stray := range d.strays {
		if installed(stray) {
			problems = append(problems, fmt.Errorf("node %q (instance %s) is installed, but is no longer in the blueprint; put it back, or use update to remove it",
				stray.NodeID, stray.ID))
		}
	}
	return errors.Join(problems...)
}

func deletes(node *blueprint.Node) bool {
	steps, _ := stepsOf(node, uninstallSequence) // planInstall reports what cannot run.
	return slices.ContainsFunc(steps, func(operation step) bool { return operation.method == protocol.MethodDelete })
}

// planInstall returns each instance's steps, or every reason not to begin.
func (d *deployment) planInstall(ctx context.Context, inputs []Input) ([][]step, error) {
	problems := []error{d.resolveInputs(inputs)}
	if problems[0] == nil && d.Blueprint.Manifests == nil {
		problems = append(problems, d.Blueprint.CheckDefinitions(ctx, d.resolved))
	}
	plans := make([][]step, len(d.instances))
	needed := d.outputValues()
	for _, node := range d.Blueprint.Nodes {
		steps, err := stepsOf(node, installSequence)
		// What could not be uninstalled is not installed.
		_, uninstallErr := stepsOf(node, uninstallSequence)
		problems = append(problems, err, uninstallErr)
		for _, value := range node.Properties.All() {
			needed = append(needed, value)
		}
		needed = append(needed, d.neededValues(node, steps)...)
		for _, subject := range d.byNode[node.ID] {
			plans[subject.position] = steps
		}
	}
	return plans, errors.Join(append(problems, d.requireSecrets(needed))...)
}
