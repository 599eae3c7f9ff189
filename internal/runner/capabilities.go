package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

const (
	maxCapabilityDepth = 10
	// neighbourTimeout bounds the reading of another deployment from the store.
	neighbourTimeout = 30 * time.Second
)

// Capabilities evaluates the capabilities on the stored state.
func (r *Runner) Capabilities(ctx context.Context, request Request) (*ordered.Map, error) {
	d, err := r.open(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := d.requireSecrets(valuesOf(d.Blueprint.Capabilities)); err != nil {
		return nil, err
	}
	return d.evaluateAll("capability", d.Blueprint.Capabilities)
}

// neighbours holds what one command has read of other deployments. Each is read
// once and without its lock, so the whole workflow sees the same values.
type neighbours struct {
	mutex  sync.Mutex
	opened map[string]*deployment
	read   map[capabilityName]capabilityValue
	// trail holds the capabilities being evaluated, to find cycles.
	trail []capabilityName
}

type capabilityName struct{ deployment, name string }

func (c capabilityName) String() string { return c.deployment + "." + c.name }

type capabilityValue struct {
	value any
	err   error
	// secret says that the value is made from a secret.
	secret bool
}

// capability answers get_capability.
func (d *deployment) capability(deploymentID, name string) capabilityValue {
	if deploymentID == d.ID {
		return capabilityValue{err: errors.New("a deployment cannot read its own capability; write its value here instead")}
	}
	d.neighbours.mutex.Lock()
	defer d.neighbours.mutex.Unlock()
	if d.neighbours.read == nil {
		d.neighbours.opened, d.neighbours.read = map[string]*deployment{}, map[capabilityName]capabilityValue{}
	}
	return d.readCapability(capabilityName{deploymentID, name})
}

// usesSecret reports whether value is made from a secret, even in another
// deployment. It says so too where a capability can no longer be looked at.
func (d *deployment) usesSecret(value any) bool {
	scope, behind := d.scope(nil), false
	scope.Capability = func(deploymentID, name string) (any, error) {
		read := d.capability(deploymentID, name)
		behind = behind || read.secret || read.err != nil
		return read.value, read.err
	}
	names, _ := d.Blueprint.Needs(value, scope)
	return behind || len(names) > 0
}

func (d *deployment) readCapability(wanted capabilityName) capabilityValue {
	seen := &d.neighbours
	if known, found := seen.read[wanted]; found {
		return known
	}
	if at := slices.Index(seen.trail, wanted); at >= 0 {
		var cycle strings.Builder
		for _, link := range seen.trail[at:] {
			cycle.WriteString(link.String() + " -> ")
		}
		return capabilityValue{err: fmt.Errorf("capabilities form a cycle: %s%s", cycle.String(), wanted)}
	}
	if len(seen.trail) >= maxCapabilityDepth {
		return capabilityValue{err: fmt.Errorf("capabilities refer to each other more than %d deep", maxCapabilityDepth)}
	}
	seen.trail = append(seen.trail, wanted)
	read := d.evaluateCapability(wanted)
	seen.trail, seen.read[wanted] = seen.trail[:len(seen.trail)-1], read
	return read
}

// evaluateCapability works in the other deployment, with the secrets of this command.
func (d *deployment) evaluateCapability(wanted capabilityName) (result capabilityValue) {
	other, err := d.neighbour(wanted.deployment)
	if err != nil {
		return capabilityValue{err: err}
	}
	var names []string
	for _, declared := range other.Blueprint.Capabilities {
		names = append(names, declared.Name)
	}
	at := slices.Index(names, wanted.name)
	if at < 0 {
		return capabilityValue{err: fmt.Errorf("deployment %q has no such capability%s", other.ID, dsltype.Suggest(wanted.name, names))}
	}
	written, scope := other.Blueprint.Capabilities[at].Value, other.scope(nil)
	instances, absent := scope.Instances, ""
	scope.Secret = func(name string) (string, bool) {
		result.secret = true
		return d.secrets.lookup(name)
	}
	scope.Capability = func(deploymentID, name string) (any, error) {
		inner := d.readCapability(capabilityName{deploymentID, name})
		result.secret = result.secret || inner.secret
		return inner.value, inner.err
	}
	scope.Instances = func(nodeID string) []blueprint.Instance {
		// Its attributes would read as null, and a null namespace is the default one.
		if !other.settled(nodeID) && slices.ContainsFunc(other.byNode[nodeID], func(one *instance) bool { return one.blank() || !installed(one.snapshot()) }) {
			absent = nodeID
		}
		return instances(nodeID)
	}
	result.value, err = other.Blueprint.Evaluate(written, scope)
	if needed, _ := other.Blueprint.Needs(written, scope); err != nil && len(d.secrets.missing(needed)) > 0 {
		err = missingSecrets(d.secrets.missing(needed))
	}
	if absent != "" {
		err = fmt.Errorf("its node %q is not installed; finish that install first", absent)
	}
	if err != nil {
		return capabilityValue{err: fmt.Errorf("capability %q of deployment %q: %w", wanted.name, other.ID, err)}
	}
	return result
}

func (d *deployment) neighbour(id string) (*deployment, error) {
	if other := d.neighbours.opened[id]; other != nil {
		return other, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), neighbourTimeout)
	defer cancel()
	other, err := (&Runner{Store: d.store}).open(ctx, Request{DeploymentID: id, Secrets: d.secrets.named, SecretVariables: d.secrets.variables})
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("deployment %q is not in this state; install it under that id with the same state, or update %q to a blueprint that does not read it", id, d.ID)
	}
	if err != nil {
		return nil, fmt.Errorf("read deployment %q: %w", id, err)
	}
	d.neighbours.opened[id] = other
	return other, nil
}

// within returns the values that an operation goes by. A deletion finds its
// objects in the inventory, so it does without the options that another deployment
// no longer gives, but for those that decide what else is deleted.
func (d *deployment) within(operation step, values *ordered.Map) *ordered.Map {
	options := values.Child("options")
	if _, _, isFunction := dsltype.Function(options); !operation.removes() || isFunction || options.Len() == 0 {
		return values
	}
	kept, result := ordered.NewMap(), ordered.NewMap()
	for key, value := range options.All() {
		if _, unmet := d.Blueprint.Needs(value, d.scope(nil)); len(unmet) == 0 || key == "propagation_policy" || key == "orphan_dependents" {
			kept.Set(key, value)
		}
	}
	for key, value := range values.All() {
		result.Set(key, value)
	}
	result.Set("options", kept)
	return result
}
