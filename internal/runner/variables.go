package runner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// The prefixes of the environment variables that give inputs and secrets.
const (
	InputPrefix  = "CFY_KUBE_INPUT_"
	SecretPrefix = "CFY_KUBE_SECRET_"
)

// VariableName spells a name as a shell can: db-password is DB_PASSWORD.
func VariableName(name string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return unicode.ToUpper(char)
		}
		return '_'
	}, name)
}

// secrets holds what one command was given for get_secret.
type secrets struct {
	named, variables map[string]string
	madeOf           func(texts ...string)
}

func secretsOf(request Request) secrets {
	return secrets{request.Secrets, request.SecretVariables, request.MadeOfSecret}
}

// HasSecret reports whether get_secret would find the name.
func (r Request) HasSecret(name string) bool {
	_, given := secretsOf(r).lookup(name)
	return given
}

func (s secrets) values() []string {
	return slices.AppendSeq(slices.Collect(maps.Values(s.named)), maps.Values(s.variables))
}

// lookup prefers the exact name. Variables that fit equally well and disagree give nothing.
func (s secrets) lookup(name string) (value string, given bool) {
	for _, source := range []map[string]string{s.named, s.variables} {
		if value, given = source[name]; given {
			return value, true
		}
	}
	wanted := VariableName(name)
	for variable, candidate := range s.variables {
		if VariableName(variable) != wanted {
			continue
		}
		if given && candidate != value {
			return "", false
		}
		value, given = candidate, true
	}
	return value, given
}

func missingSecrets(names []string) error {
	return fmt.Errorf("missing secrets: %s; secrets are never stored, so give them with --secrets-file FILE or --secret NAME=VALUE, or set %s",
		strings.Join(names, ", "), variableNames(SecretPrefix, names))
}

func variableNames(prefix string, names []string) string {
	variables := make([]string, len(names))
	for i, name := range names {
		variables[i] = prefix + VariableName(name)
	}
	return strings.Join(variables, ", ")
}

// matchInputs gives each variable the name of the declared input that it means.
func (d *deployment) matchInputs(given []Input) (matched []Input, err error) {
	for _, input := range given {
		if !input.Variable {
			matched = append(matched, input)
			continue
		}
		var names []string
		for _, declared := range d.Blueprint.Inputs {
			if VariableName(declared.Name) == VariableName(input.Name) {
				names = append(names, declared.Name)
			}
		}
		switch {
		case len(names) == 1:
			input.Name = names[0]
		case len(names) == 0 && input.Ambient:
			continue
		case len(names) > 1 && !slices.Contains(names, input.Name):
			err = errors.Join(err, fmt.Errorf("the variable for %s fits the inputs %s; spell it as the blueprint does, or use -i NAME=VALUE",
				input.Name, strings.Join(names, " and ")))
			continue
		}
		matched = append(matched, input)
	}
	return matched, err
}

// missingInputs says how to give the required inputs that values lacks.
func (d *deployment) missingInputs(values *ordered.Map) error {
	var names []string
	for _, declared := range d.Blueprint.Inputs {
		if declared.Required && declared.Default == nil && values.Get(declared.Name) == nil {
			names = append(names, declared.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("give the missing inputs with -i NAME=VALUE or -i FILE, or set %s", variableNames(InputPrefix, names))
}
