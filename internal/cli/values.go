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
