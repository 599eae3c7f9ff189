package blueprint

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// The functions here read the deployment, or another one. Until there is a
// deployment, a rehearsal checks only their arguments.

func (e *evaluator) undeployed() bool { return e.rehearsal != nil && e.scope.DeploymentID == "" }

// unmet notes, for Needs, something that the deployment's surroundings lack.
func (e *evaluator) unmet(ref reference, cause error) error {
	err := fmt.Errorf("%s: %w", ref.shown, cause)
	if e.rehearsal != nil {
		e.rehearsal.unmet = append(e.rehearsal.unmet, err)
	}
	return err
}

func (e *evaluator) getSys(ref reference) (any, error) {
	asked := ""
	if len(ref.path) == 1 {
		asked = ref.name + " " + pythonText(ref.path[0])
	}
	switch asked {
	case "tenant name", "deployment owner":
		return nil, fmt.Errorf("%s %w: the runner has no tenants or users", ref.shown, errManager)
	case "deployment blueprint":
		return e.blueprint.name(), nil
	case "deployment name":
		if _, given := e.blueprint.Settings.Lookup(displayName); given {
			return e.followed(reference{path: []any{displayName}, shown: ref.shown}, e.blueprint.Settings, "", "deployment_settings")
		}
	case "deployment id":
	default:
		return nil, fmt.Errorf("%s: get_sys takes [deployment, id], [deployment, name] or [deployment, blueprint]", ref.shown)
	}
	if e.undeployed() {
		return unknown{}, nil
	}
	return e.scope.DeploymentID, nil
}

// name stands for the id under which a manager would keep the blueprint.
func (b *Blueprint) name() string {
	if name := strings.TrimSuffix(b.File, filepath.Ext(b.File)); name != "blueprint" {
		return name
	}
	return filepath.Base(b.Dir)
}

func (e *evaluator) getLabel(ref reference) (any, error) {
	index, err := 0, error(nil)
	if len(ref.path) > 0 {
		index, err = strconv.Atoi(pythonText(ref.path[0]))
	}
	if err != nil || len(ref.path) > 1 {
		return nil, errors.New("get_label takes a key, or a list of a key and an index")
	}
	if e.undeployed() {
		return unknown{}, nil
	}
	var values []any
	for _, value := range e.scope.Labels[ref.name] {
		values = append(values, value)
	}
	value, found := step(values, int64(index))
	switch {
	case len(values) == 0:
		return nil, e.unmet(ref, errors.New("the deployment has no such label; give it with --label KEY:VALUE"))
	case len(ref.path) == 0:
		return values, e.spend(len(values) * maxLabelLength)
	case !found:
		return nil, e.unmet(ref, fmt.Errorf("the label has %d values, so the index is out of range", len(values)))
	}
	return value, nil
}

func (e *evaluator) getCapability(ref reference) (any, error) {
	if len(ref.path) == 0 {
		return nil, errors.New("get_capability takes a list of a deployment's id, a capability's name, and perhaps keys or indexes")
	}
	if e.undeployed() {
		return unknown{}, nil
	}
	if e.scope.Capability == nil {
		return nil, e.unmet(ref, errors.New("no other deployment can be read here"))
	}
	whole, err := e.scope.Capability(ref.name, pythonText(ref.path[0]))
	if err != nil {
		return nil, e.unmet(ref, err)
	}
	value, found := descend(whole, ref.path[1:])
	if !found {
		return nil, e.unmet(ref, errors.New("the capability has nothing at that path"))
	}
	return ordered.Clone(value), e.spend(len(pythonText(value)))
}

func (e *evaluator) getEnvironmentCapability(ref reference) (any, error) {
	if e.undeployed() {
		return unknown{}, nil
	}
	parents := e.scope.Labels[parentLabel]
	if len(parents) == 0 {
		return nil, e.unmet(ref, fmt.Errorf("the deployment has no environment; name one with --label %s:ID", parentLabel))
	}
	return e.getCapability(reference{name: parents[0], path: append([]any{ref.name}, ref.path...), shown: ref.shown})
}
