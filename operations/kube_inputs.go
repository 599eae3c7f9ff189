package operations

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// unset is the workflows' default for a number that has none.
const unset = -1

// verbInputs reads the inputs of a kube_* method. A command line gives them all
// as text, so each may be its value or that value's text; empty text is no value.
type verbInputs struct {
	values          *ordered.Map
	name, namespace string
	dryRun          bool
	// err is the first mistake so far.
	err error
}

func readVerbInputs(method string, raw json.RawMessage) (*verbInputs, error) {
	values, err := ordered.DecodeMap(raw)
	if err != nil {
		return nil, fault.Permanent(fault.InvalidParams, "inputs: %w", err)
	}
	known := append(protocol.KubeInputs(method), "forget")
	for name := range values.All() {
		// A misspelt dry_run must not pass.
		if !slices.Contains(known, name) {
			return nil, invalidProperty(method, "has no parameter %q%s", name, dsltype.Suggest(name, known))
		}
	}
	in := &verbInputs{values: values}
	in.name, in.namespace, in.dryRun = in.text("name"), cmp.Or(in.text("namespace"), metav1.NamespaceDefault), in.flag("dry_run")
	if validation.IsDNS1123Label(in.namespace) != nil {
		in.refuse("namespace", "must be lower-case letters, digits and '-'")
	}
	if in.name == "." || in.name == ".." || strings.ContainsAny(in.name, "/% \t\r\n") {
		in.refuse("name", "must be the name of one object; its kind goes in resource")
	}
	return in, in.err
}

func (in *verbInputs) refuse(name, format string, args ...any) {
	if in.err == nil {
		in.err = invalidProperty(name, format, args...)
	}
}

func (in *verbInputs) require(names ...string) {
	for _, name := range names {
		if in.text(name) == "" {
			in.refuse(name, "is required")
		}
	}
}

func (in *verbInputs) text(name string) string { return in.scalar(name, in.values.Get(name)) }

func (in *verbInputs) scalar(name string, value any) string {
	switch value.(type) {
	case nil:
	case string, int64, bool:
		return fmt.Sprint(value)
	default:
		// A fraction has lost its spelling: 1.10 would become 1.1.
		in.refuse(name, "must be text, not %s; quote it", ordered.Describe(value))
	}
	return ""
}

func (in *verbInputs) flag(name string) bool {
	text := strings.ToLower(in.text(name))
	if text != "" && text != "true" && text != "false" {
		in.refuse(name, "must be true or false")
	}
	return text == "true"
}

func (in *verbInputs) number(name string, otherwise int64) int64 {
	text := in.text(name)
	if text == "" {
		return otherwise
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		in.refuse(name, "must be a whole number")
	}
	return number
}

// port gives 0 for none.
func (in *verbInputs) port(name string) int64 {
	if number := in.number(name, unset); number != unset {
		return number
	}
	return 0
}

// data parses text that opens as a YAML or JSON list or map, and returns anything else as it is.
func (in *verbInputs) data(name string) any {
	text, isText := in.values.Get(name).(string)
	if !isText {
		return in.values.Get(name)
	}
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	if text[0] != '{' && text[0] != '[' {
		return text
	}
	value, err := yamltext.Parse(name, []byte(text), yamltext.Kubernetes)
	if err != nil {
		in.refuse(name, "is neither JSON nor YAML: %v", err)
	}
	return value
}

// words reads a list, or a single word.
func (in *verbInputs) words(name string) []string {
	value := in.data(name)
	items, isList := value.([]any)
	if !isList && value != nil {
		if items = []any{value}; strings.ContainsAny(in.scalar(name, value), " \t\n") {
			in.refuse(name, "is not split at spaces; write a list, such as [sleep, '60']")
		}
	}
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = in.scalar(fmt.Sprintf("%s[%d]", name, i), item)
	}
	return words
}

// pairs reads a map, a list of KEY=VALUE, or kubectl's KEY=VALUE,KEY=VALUE.
func (in *verbInputs) pairs(name string) map[string]string {
	pairs := map[string]string{}
	var entries []string
	switch value := in.data(name).(type) {
	case *ordered.Map:
		for key, item := range value.All() {
			pairs[key] = in.scalar(name+"."+key, item)
		}
	case string:
		entries = strings.Split(value, ",")
	default:
		entries = in.words(name)
	}
	for _, entry := range entries {
		key, value, isPair := strings.Cut(entry, "=")
		if key = strings.TrimSpace(key); !isPair || key == "" {
			in.refuse(name, "must be a map, or KEY=VALUE pairs with commas between")
		}
		pairs[key] = value
	}
	return pairs
}
