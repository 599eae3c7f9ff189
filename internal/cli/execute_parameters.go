package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// parameter is one that a workflow takes.
type parameter struct {
	name     string
	required bool
	// parsed reads the VALUE of NAME=VALUE as YAML or JSON: for a list, map, number or boolean.
	parsed bool
}

// parameters holds the values that were given: strings, or data as package ordered has it.
type parameters map[string]any

// text gives a string as it is, any other value as JSON, and "" for none.
func (p parameters) text(name string) string {
	if text, isText := p[name].(string); isText || p[name] == nil {
		return text
	}
	encoded, _ := ordered.Encode(p[name]) // What the YAML reader returns always encodes.
	return string(encoded)
}

// read takes each -p: a file, or else NAME=VALUE. The last value of a name wins.
func (w workflow) read(arguments []string) (parameters, error) {
	given := parameters{}
	for i, argument := range arguments {
		values, err := readArgument(argument, i)
		if err != nil {
			return nil, err
		}
		for name, value := range values.All() {
			at := slices.IndexFunc(w.parameters, func(known parameter) bool { return known.name == name })
			if at < 0 {
				// What was typed may be a secret.
				return nil, usagef("%s takes %s, and -p number %d names another", w.name, w.describeParameters(), i+1)
			}
			if text, isText := value.(string); isText && w.parameters[at].parsed {
				if value, err = parseValue("-p "+name, text); err != nil {
					return nil, usagef("%v", err)
				}
			}
			given[name] = value
		}
	}
	for _, known := range w.parameters {
		if known.required && given.text(known.name) == "" {
			return nil, usagef("%s takes %s; %s is missing", w.name, w.describeParameters(), known.name)
		}
	}
	return given, nil
}

func readArgument(argument string, index int) (*ordered.Map, error) {
	if _, err := os.Stat(argument); err == nil {
		values, err := readValues(argument, func(*yaml.Node) {})
		if err != nil {
			return nil, fmt.Errorf("-p: %w", err)
		}
		return values, nil
	}
	name, text, isPair := strings.Cut(argument, "=")
	if !isPair {
		return nil, usagef("-p takes NAME=VALUE or a file, and number %d is neither", index+1)
	}
	values := ordered.NewMap()
	values.Set(name, text)
	return values, nil
}

func parseValue(where, text string) (any, error) {
	documents, err := yamltext.Documents(where, []byte(text))
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	if len(documents) > 1 {
		return nil, fmt.Errorf("%s holds several YAML documents; give one value", where)
	}
	return yamltext.Value(where, documents[0], yamltext.Cloudify)
}

func completeParameters(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, known := range workflows() {
		for _, each := range known.parameters {
			if slices.Contains(args, known.name) {
				names = append(names, each.name+"=")
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func (w workflow) describeParameters() string {
	if len(w.parameters) == 0 {
		return "no parameters"
	}
	names := make([]string, len(w.parameters))
	for i, known := range w.parameters {
		names[i] = known.name
	}
	return "the parameters " + strings.Join(names, ", ")
}
