package cli

import (
	"fmt"
	"io"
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
		values, err := readValues(argument, func(*yaml.Node) {})
		if err != nil {
			return nil, fmt.Errorf("-i: %w", err)
		}
		for name, value := range values.All() {
			inputs = append(inputs, runner.Input{Name: name, Value: value})
		}
	}
	return inputs, nil
}

// readSecrets reads the files, and then the pairs, which beat them. As in
// Cloudify a secret is text; a map or list becomes JSON, for get_secret's paths.
func readSecrets(files, pairs []string) (map[string]string, error) {
	secrets := map[string]string{}
	for _, path := range files {
		values, err := readValues(path, keepText)
		if err != nil {
			return nil, fmt.Errorf("--secrets-file: %w", err)
		}
		for name, value := range values.All() {
			if value == nil {
				return nil, fmt.Errorf(`--secrets-file: %s: secret %q has no value; quote a value that starts with #, and write "" for an empty one`, path, name)
			}
			text, isText := value.(string)
			if !isText {
				encoded, err := ordered.Encode(value)
				if err != nil {
					return nil, fmt.Errorf("--secrets-file: %s: secret %q cannot be written as JSON", path, name)
				}
				text = string(encoded)
			}
			secrets[name] = text
		}
	}
	for _, pair := range pairs {
		name, value, isPair := strings.Cut(pair, "=")
		if !isPair || name == "" {
			return nil, usagef("--secret takes NAME=VALUE")
		}
		secrets[name] = value
	}
	return secrets, nil
}

// keepText quotes a map's plain values, so that 0123, 1.10 and no stay as written.
func keepText(document *yaml.Node) {
	for i := 1; i < len(document.Content); i += 2 {
		if value := document.Content[i]; value.Kind == yaml.ScalarNode && value.Style == 0 && value.Value != "" {
			value.Style, value.Tag = yaml.DoubleQuotedStyle, "!!str"
		}
	}
}

// readValues reads a file that holds one map, after adjust has seen its node.
func readValues(path string, adjust func(document *yaml.Node)) (*ordered.Map, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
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
