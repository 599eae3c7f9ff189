package runner

import (
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

// attachFormer opens the revisions that an unfinished update has kept, and adds
// to d the instances that only they have.
func (d *deployment) attachFormer(saved []store.Instance, request Request) error {
	for _, revision := range d.Former {
		record := &store.Deployment{ID: d.ID, Blueprint: revision.Blueprint, Inputs: revision.Inputs, Cluster: revision.Cluster, Labels: revision.Labels}
		view, err := newDeployment(d.store, record, saved, Request{Secrets: request.Secrets, SecretVariables: request.SecretVariables})
		if err != nil {
			return err
		}
		if err := view.resolveInputs(nil); err != nil {
			return err
		}
		d.former = append(d.former, view)
		for _, old := range view.instances {
			if d.instance(old.id) == nil && slices.Contains(revision.Instances, old.id) {
				d.instances = append(d.instances,
					&instance{id: old.id, node: old.node, position: len(d.instances), home: view, retired: true, memory: old.memory})
				d.strays = slices.DeleteFunc(d.strays, func(stray store.Instance) bool { return stray.ID == old.id })
			}
		}
	}
	for _, view := range d.former {
		for _, old := range view.instances {
			if known := d.instance(old.id); known != nil {
				old.memory = known.memory
			}
		}
	}
	return nil
}

func (d *deployment) instance(id string) *instance {
	for _, candidate := range d.instances {
		if candidate.id == id {
			return candidate
		}
	}
	return nil
}

// fallBack readies an uninstall after an unfinished update: an instance whose new
// connection was never proved goes by its old one. What the request gives beats
// the old values, which may hold a credential that has expired.
func (d *deployment) fallBack(request Request) {
	for i, view := range d.former {
		// An input that the old blueprint lacks, or refuses, is meant for the new one.
		for _, input := range request.Inputs {
			if inputs, resolved := view.Inputs, view.resolved; view.resolveInputs([]Input{input}) != nil {
				view.Inputs, view.resolved = inputs, resolved
			}
		}
		if request.Cluster != (store.Cluster{}) {
			view.Cluster = d.Cluster
		}
		for _, id := range d.Former[i].Instances {
			if subject, old := d.instance(id), view.instance(id); subject != nil && old != nil && !subject.retired {
				d.instances[subject.position] = &instance{id: id, node: old.node, position: subject.position, home: view, retired: true, memory: subject.memory}
			}
		}
	}
}

// removalOrder puts dependants first, by the present relationships and then the former ones.
func (d *deployment) removalOrder() graph {
	order := d.dependencies()
	for _, view := range d.former {
		for position, targets := range view.dependencies() {
			for _, at := range targets {
				if source, target := d.instance(view.instances[position].id), d.instance(view.instances[at].id); source != nil && target != nil {
					order.require(source.position, target.position)
				}
			}
		}
	}
	return order.reversed()
}

// revisions gives what the stored deployment must keep before an update replaces it:
// for each installed instance, the one revision by which it can be uninstalled.
func revisions(record *store.Deployment, saved []store.Instance) []store.Revision {
	unclaimed := map[string]bool{}
	for _, instance := range saved {
		unclaimed[instance.ID] = installed(instance)
	}
	last := store.Revision{Blueprint: record.Blueprint, Inputs: record.Inputs, Cluster: record.Cluster, Labels: record.Labels}
	for _, instance := range saved {
		last.Instances = append(last.Instances, instance.ID)
	}
	return narrow(append(slices.Clone(record.Former), last), func(id string) bool {
		free := unclaimed[id]
		unclaimed[id] = false
		return free
	})
}

// narrow keeps the instances that pass, and the revisions that then have any.
func narrow(all []store.Revision, keep func(id string) bool) []store.Revision {
	var kept []store.Revision
	for _, revision := range all {
		revision.Instances = slices.DeleteFunc(slices.Clone(revision.Instances), func(id string) bool { return !keep(id) })
		if len(revision.Instances) > 0 {
			kept = append(kept, revision)
		}
	}
	return kept
}
