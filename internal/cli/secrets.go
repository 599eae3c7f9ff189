package cli

import (
	"fmt"
	"maps"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner"
)

// givenSecrets are Request.Secrets and Request.SecretVariables.
type givenSecrets struct{ named, variables map[string]string }

// readSecrets lays the files over the environment, and the --secret flags over both.
func readSecrets(environment variables, files, flags []string) (givenSecrets, error) {
	secrets := givenSecrets{named: map[string]string{}, variables: environment.under(runner.SecretPrefix)}
	for _, path := range files {
		if err := secrets.addFile(path); err != nil {
			return secrets, fmt.Errorf("--secrets-file: %w", err)
		}
	}
	for i, flag := range flags {
		name, value, isPair := strings.Cut(flag, "=")
		if !isPair {
			value = environment[name]
		}
		if name == "" || !isPair && value == "" {
			// What was typed may be the secret itself.
			return secrets, usagef("--secret takes NAME=VALUE, or the NAME of an environment variable that has a value; number %d is neither", i+1)
		}
		if isPair {
			secrets.named[name] = value
		} else {
			secrets.addVariables(map[string]string{name: value})
		}
	}
	return secrets, nil
}

// addFile reads secrets as text, as Cloudify does. A map or list becomes JSON, for get_secret's paths.
func (s givenSecrets) addFile(path string) error {
	values, dotenv, err := readAnyValues(path, keepText)
	if err != nil {
		return err
	}
	texts := map[string]string{}
	for name, value := range values.All() {
		if value == nil {
			return fmt.Errorf(`%s: secret %q has no value; quote a value that starts with #, and write "" for an empty one`, path, name)
		}
		text, isText := value.(string)
		if !isText {
			encoded, err := ordered.Encode(value)
			if err != nil {
				return fmt.Errorf("%s: secret %q cannot be written as JSON", path, name)
			}
			text = string(encoded)
		}
		texts[name] = text
	}
	if dotenv {
		s.addVariables(texts)
	} else {
		maps.Copy(s.named, texts)
	}
	return nil
}

// addVariables replaces the earlier secrets that the variables fit, however those were spelled.
func (s givenSecrets) addVariables(values map[string]string) {
	added, spellings := map[string]string{}, map[string]bool{}
	for name, value := range values {
		name = strings.TrimPrefix(name, runner.SecretPrefix)
		added[name], spellings[runner.VariableName(name)] = value, true
	}
	for _, earlier := range []map[string]string{s.named, s.variables} {
		maps.DeleteFunc(earlier, func(name, _ string) bool { return spellings[runner.VariableName(name)] })
	}
	maps.Copy(s.variables, added)
}

// keepText quotes a map's plain values, so that 0123, 1.10 and no stay as written.
func keepText(document *yaml.Node) {
	for i := 1; i < len(document.Content); i += 2 {
		if value := document.Content[i]; value.Kind == yaml.ScalarNode && value.Style == 0 && value.Value != "" {
			value.Style, value.Tag = yaml.DoubleQuotedStyle, "!!str"
		}
	}
}

// secretTexts returns a secret and, if it is JSON, the strings that get_secret can pick from it.
func secretTexts(secret string) []string {
	texts := []string{secret}
	var collect func(value any)
	collect = func(value any) {
		switch typed := value.(type) {
		case string:
			texts = append(texts, typed)
		case []any:
			for _, item := range typed {
				collect(item)
			}
		case *ordered.Map:
			for _, item := range typed.All() {
				collect(item)
			}
		}
	}
	if value, err := ordered.Decode([]byte(secret)); err == nil {
		collect(value)
	}
	return texts
}
