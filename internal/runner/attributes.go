package runner

import (
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// attributesRead names the other nodes on whose runtime properties an instance's definitions depend.
func (d *deployment) attributesRead(subject *instance) []string {
	var nodes []string
	read := func(self *instance, values *ordered.Map) {
		scope := d.scope(self)
		instances := scope.Instances
		scope.Instances = func(nodeID string) []blueprint.Instance {
			if nodeID != subject.node.ID {
				nodes = append(nodes, nodeID)
			}
			return instances(nodeID)
		}
		for _, value := range values.All() {
			_, _ = d.Blueprint.Evaluate(value, scope) // The call that needs the value reports its error.
		}
	}
	for _, operation := range definitions(subject.node, protocol.MethodUpdate) {
		read(subject, subject.node.Properties)
		read(subject, operation.Inputs)
		for _, source := range d.chartSources(subject.node, operation) {
			read(source, sourceSettings(source.node))
		}
		for _, relationship := range subject.node.Relationships {
			for _, target := range d.targets(subject, relationship) {
				read(target, connectionOf(target.node.Properties))
				if target.node.IsSharedCluster() {
					nodes = append(nodes, target.node.ID)
				}
			}
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func connectionOf(values *ordered.Map) *ordered.Map {
	connection := ordered.NewMap()
	for key, value := range values.All() {
		if connects(key) {
			connection.Set(key, value)
		}
	}
	return connection
}

// settled reports whether a node has the runtime properties that its install gives it.
func (d *deployment) settled(nodeID string) bool {
	return !slices.ContainsFunc(d.byNode[nodeID], func(other *instance) bool {
		steps, _ := stepsOf(other.node, installSequence) // planInstall reports what cannot run.
		return len(steps) > 0 && other.snapshot().State != store.Started
	})
}

// markProvisional tells of the plans that rest on attributes which the update may change.
func (p *planner) markProvisional() {
	changing := map[string]bool{}
	for grew := true; grew; {
		grew = false
		for i := range p.forecasts {
			own := &p.forecasts[i]
			if len(own.KnownAfter) == 0 {
				own.MayChangeAfter = slices.DeleteFunc(slices.Clone(own.reads), func(node string) bool { return !changing[node] })
			}
			changes := len(own.KnownAfter)+len(own.MayChangeAfter) > 0 || slices.ContainsFunc(own.changes, Change.Writes)
			if changes && !changing[own.NodeID] {
				changing[own.NodeID], grew = true, true
			}
		}
	}
}

// Writes reports whether the change alters the object.
func (c Change) Writes() bool {
	return c.Action != protocol.ActionUnchanged && c.Action != protocol.ActionKeep
}
