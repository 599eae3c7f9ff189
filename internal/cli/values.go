package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const maxFileBytes = 16 << 20

// readInputs reads each -i: a file, or else NAME=VALUE.
func readInputs(arguments []string) ([]runner.Input, error) {
	var inputs []runner.Input
	for _, argument := range arguments {
		name, text, isPair := strings.Cut(argument, "=")
		if _, err := os.Stat(argument); isPair && err != nil {
			if name == "" {
				return nil, usagef("-i takes NAME=VALUE or a file, and one has no name")
			}
			inputs = append(inputs, runner.Input{Name: name, Value: runner.Text(text)})
			continue
		}
		values, dotenv, err := readAnyValues(argument, func(*yaml.Node) {})
		if err != nil {
			return nil, fmt.Errorf("-i: %w", err)
		}
		for name, value := range values.All() {
			if text, isText := value.(string); dotenv && isText {
				name, value = strings.TrimPrefix(name, runner.InputPrefix), runner.Text(text)
			}
			inputs = append(inputs, runner.Input{Name: name, Value: value, Variable: dotenv})
		}
	}
	return inputs, nil
}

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

// readValues reads a .env file, or a file that holds one map, after adjust has seen its node.
func readValues(path string, adjust func(document *yaml.Node)) (*ordered.Map, error) {
	values, _, err := readAnyValues(path, adjust)
	return values, err
}

func readAnyValues(path string, adjust func(document *yaml.Node)) (values *ordered.Map, dotenv bool, err error) {
	data, err := readFile(path)
	if err != nil {
		return nil, false, err
	}
	// The YAML reader reports a text that cannot be decoded.
	decoded, err := yamltext.Text(data)
	if text := strings.ReplaceAll(string(decoded), "\r", "\n"); err == nil && isDotenv(path, text) {
		values, err = parseDotenv(path, text)
		return values, true, err
	}
	values, err = parseMap(path, data, adjust)
	return values, false, err
}

func parseMap(path string, data []byte, adjust func(document *yaml.Node)) (*ordered.Map, error) {
	documents, err := yamltext.Documents(path, data)
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	if len(documents) > 1 {
		return nil, &yamltext.Error{File: path, Line: documents[1].Line, Message: "a second document begins here; keep one to a file"}
	}
	adjust(documents[0])
	value, err := yamltext.Value(path, documents[0], yamltext.Cloudify)
	if err != nil {
		return nil, err
	}
	values, isMap := value.(*ordered.Map)
	if !isMap {
		return nil, fmt.Errorf("%s holds %s; write one `name: value` to a line, or a JSON object", path, ordered.Describe(value))
	}
	return values, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fault.Permanent(fault.LimitExceeded, "%s is larger than %d MiB", path, maxFileBytes>>20)
	}
	return data, err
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
