package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner"
)

// variables holds environment variables by name. An empty one counts as unset,
// since that is how a CI service renders a secret that it does not have.
type variables map[string]string

// takeVariables moves the inputs and secrets out of the environment, so that no
// program that this one starts inherits them.
func (a *app) takeVariables() {
	a.taken = variables{}
	a.Env = slices.DeleteFunc(slices.Clone(a.Env), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, runner.InputPrefix) && !strings.HasPrefix(name, runner.SecretPrefix) && !slices.Contains(a.flags.secrets, name) {
			return false
		}
		if value != "" {
			a.taken[name] = value
		}
		if a.Unsetenv != nil {
			_ = a.Unsetenv(name)
		}
		return true
	})
}

// under returns the variables that have the prefix, without it.
func (v variables) under(prefix string) map[string]string {
	found := map[string]string{}
	for variable, value := range v {
		if name, has := strings.CutPrefix(variable, prefix); has {
			found[name] = value
		}
	}
	return found
}

func (v variables) inputs() []runner.Input {
	var inputs []runner.Input
	found := v.under(runner.InputPrefix)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		inputs = append(inputs, runner.Input{Name: name, Value: runner.Text(found[name]), Variable: true, Ambient: true})
	}
	return inputs
}

// offerSecretVariables gives the templates each secret variable that one of their tags names.
func offerSecretVariables(manifests *blueprint.Manifests, request runner.Request) {
	words := map[string]bool{}
	for _, file := range manifests.Files {
		if file.Engine != engineNone && len(request.SecretVariables) > 0 {
			noteTagWords(file.Text, words)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(words)) {
		_, isVariable := manifests.Variables.Lookup(name)
		if !isVariable && name != "ctx" && request.HasSecret(name) && !slices.Contains(manifests.Secrets, name) {
			manifests.Secrets = append(manifests.Secrets, name)
		}
	}
}

func (a *app) getenv(name string) string {
	for _, entry := range a.Env {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
