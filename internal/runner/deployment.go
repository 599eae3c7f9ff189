package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

// deployment is a stored deployment, joined with what one command brings.
type deployment struct {
	*store.Deployment
	store store.Store
	// resolved holds the inputs with their defaults.
	resolved  *ordered.Map
	secrets   secrets
	instances []*instance
	byNode    map[string][]*instance
	// places holds, by id, where each of the blueprint's instances stands.
	places     map[string]blueprint.Place
	neighbours neighbours
	// strays are the saved instances for which the blueprint has no place.
	strays []store.Instance
	// former holds a view of each of Former.
	former []*deployment
}

// instance is changed only by its own task, and read by any.
type instance struct {
	id       string
	node     *blueprint.Node
	position int
	// home is the revision in which node is evaluated.
	home *deployment
	// retired says that only a former revision has the instance.
	retired bool
	*memory
}

// memory is an instance's state, which all revisions share.
type memory struct {
	mutex      sync.Mutex
	record     store.Instance
	properties *ordered.Map
}

func newDeployment(keeper store.Store, record *store.Deployment, saved []store.Instance, request Request) (*deployment, error) {
	d := &deployment{Deployment: record, store: keeper, secrets: secretsOf(request), byNode: map[string][]*instance{}, places: map[string]blueprint.Place{}}
	if given := request.Cluster.Kubeconfig; given != "" && given != d.Cluster.Kubeconfig {
		d.Cluster = store.Cluster{Kubeconfig: given} // The stored context belongs to the other file.
	}
	d.Cluster.Context = cmp.Or(request.Cluster.Context, d.Cluster.Context)

	if err := d.layOut(saved); err != nil {
		return nil, err
	}
	return d, d.attachFormer(saved, request)
}

// resolveInputs lays given over the stored inputs. Even when it fails,
// d.resolved holds what is known, so that missing secrets can be named too.
func (d *deployment) resolveInputs(given []Input) error {
	merged, known := ordered.NewMap(), ordered.NewMap()
	for _, declared := range d.Blueprint.Inputs {
		if value, stored := d.Inputs.Lookup(declared.Name); stored {
			merged.Set(declared.Name, value)
		}
		known.Set(declared.Name, declared.Default)
	}
	given, unmatched := d.matchInputs(given)
	problems := []error{unmatched}
	for _, input := range given {
		value := input.Value
		if text, typed := value.(Text); typed {
			var err error
			if value, err = d.Blueprint.InputFromText(input.Name, string(text)); err != nil {
				problems = append(problems, err)
				continue
			}
		}
		merged.Set(input.Name, value)
	}
	resolved, err := d.Blueprint.ResolveInputs(merged)
	if err != nil {
		for name, value := range merged.All() {
			known.Set(name, value)
		}
		resolved, err = known, errors.Join(err, d.missingInputs(merged))
	}
	d.Inputs, d.resolved = merged, resolved
	return errors.Join(append(problems, err)...)
}

// dependencies gives each instance the instances of its relationships' targets.
func (d *deployment) dependencies() graph {
	order := make(graph, len(d.instances))
	for i, source := range d.instances {
		if source.retired {
			continue
		}
		for _, relationship := range source.node.Relationships {
			for _, target := range d.targets(source, relationship) {
				order[i] = append(order[i], target.position)
			}
		}
	}
	return order
}

func (d *deployment) saveState(ctx context.Context, target *instance, state store.State) error {
	record := target.snapshot()
	record.State = state
	return d.save(ctx, target, record)
}

// saveProperties keeps the stored ones if a reply carried none.
func (d *deployment) saveProperties(ctx context.Context, target *instance, properties json.RawMessage) error {
	record := target.snapshot()
	if len(properties) == 0 || string(properties) == "null" || string(properties) == string(record.RuntimeProperties) {
		// Even a checkpoint with nothing new lets the plugin write.
		return store.Confirm(context.WithoutCancel(ctx), d.store, d.ID)
	}
	record.RuntimeProperties = properties
	return d.save(ctx, target, record)
}

func (d *deployment) save(ctx context.Context, target *instance, record store.Instance) error {
	// An interrupted run has the most need to save.
	if err := d.store.SaveInstance(context.WithoutCancel(ctx), d.ID, record); err != nil {
		return err
	}
	return target.set(record)
}

func (i *instance) set(record store.Instance) error {
	properties, err := ordered.DecodeMap(record.RuntimeProperties)
	if err != nil {
		return fmt.Errorf("runtime properties of %s: %w", i.id, err)
	}
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.record, i.properties = record, properties
	return nil
}

func (i *instance) snapshot() store.Instance {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return i.record
}

func (i *instance) attributes() blueprint.Instance {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return blueprint.Instance{ID: i.id, Index: i.record.Index, RuntimeProperties: i.properties}
}

// installed reports whether an instance may have anything in a cluster.
func installed(record store.Instance) bool {
	return record.State != store.Uninitialized && record.State != store.Deleted
}
