package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	masterType    = "cloudify.nodes.kubernetes.Master"
	kubeInterface = interfacePrefix + "kubernetes."
)

// Kube runs kube_run, kube_expose, kube_stop or kube_delete on a Master, named
// by its node or instance. The plugin reads the parameters.
func (r *Runner) Kube(ctx context.Context, request Request, workflow, master string, parameters map[string]any) (_ *Result, err error) {
	d, unlock, err := r.openLocked(ctx, request, workflow)
	if err != nil {
		return nil, err
	}
	defer unlock()
	subject, err := d.find(master)
	if err != nil {
		return nil, err
	}
	if err := subject.checkMaster(workflow); err != nil {
		return nil, err
	}
	operation := step{Operation: subject.node.Operations[kubeInterface+workflow]}.as(workflow, parameters)
	if err := d.requireSecrets(d.neededValues(subject.node, []step{operation})); err != nil {
		return nil, err
	}
	run := r.begin(d, workflow)
	defer run.keepJournal(ctx)(&err)
	return run.walk(ctx, make(graph, len(d.instances)), func(other *instance) bool { return other == subject },
		func(*instance) error { return run.perform(ctx, subject, operation) })
}

func (i *instance) isMaster() bool { return slices.Contains(i.node.TypeHierarchy, masterType) }

// isIdleMaster tells a Master that holds nothing, and so goes without its connection or secrets.
func (i *instance) isIdleMaster() bool { return i.isMaster() && i.blank() }

// checkMaster makes sure that an uninstall will come for what the workflow makes.
func (i *instance) checkMaster(workflow string) error {
	makes := workflow == protocol.MethodKubeRun || workflow == protocol.MethodKubeExpose
	switch state := i.snapshot().State; {
	case !i.isMaster():
		return fmt.Errorf("master must name a Master, and node %q is a %s", i.node.ID, i.node.Type)
	case i.retired:
		return fmt.Errorf("instance %s is being removed by an unfinished update; run update again", i.id)
	case state != store.Started:
		return fmt.Errorf("instance %s is %s; install it first", i.id, state)
	case makes && !deletes(i.node):
		return fmt.Errorf("node %q has no delete operation, so uninstall would leave what %s makes; "+
			"restore it if the blueprint switches it off, and run update", i.node.ID, workflow)
	}
	return nil
}
