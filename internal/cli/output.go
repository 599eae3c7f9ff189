package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// clean makes a message fit for a log: no secret, and nothing that a terminal obeys.
func (a *app) clean(text string) string { return printable(a.redactor.Text(text)) }

// printable spells out control characters. In JSON the spelling means the same.
func printable(text string) string {
	var safe strings.Builder
	for _, char := range strings.ReplaceAll(text, "\r\n", "\n") {
		if char != '\n' && char != '\t' && unicode.In(char, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, char)
		} else {
			safe.WriteRune(char)
		}
	}
	return safe.String()
}

// indent keeps a message's later lines from passing for lines of our own.
func indent(text string) string {
	return strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}

func (a *app) printText(text string) error {
	_, err := io.WriteString(a.Stdout, printable(text))
	return err
}

func (a *app) printJSON(value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return a.printText(text.String())
}

func (a *app) printOutputs(outputs *ordered.Map, prefix string) error {
	var text strings.Builder
	for name, value := range outputs.All() {
		shown, isText := value.(string)
		if !isText {
			encoded, err := ordered.Encode(value)
			if err != nil {
				return fmt.Errorf("output %q: %w", name, err)
			}
			shown = string(encoded)
		}
		fmt.Fprintf(&text, "%s%s: %s\n", prefix, name, indent(shown))
	}
	return a.printText(text.String())
}

// printResult masks secrets, since a workflow's output ends up in logs.
func (a *app) printResult(result *runner.Result) error {
	if result.Outputs != nil {
		result.Outputs = a.maskMap(result.Outputs)
	}
	for i := range result.Changes {
		a.maskChange(&result.Changes[i].Change)
	}
	if a.flags.json {
		return a.printJSON(result)
	}
	summary := fmt.Sprintf("Finished %s of %q.\n", result.Workflow, result.DeploymentID)
	if result.Outputs.Len() > 0 {
		summary += "Outputs:\n"
	}
	if err := a.printText(summary); err != nil {
		return err
	}
	return a.printOutputs(result.Outputs, "  ")
}

func (a *app) maskMap(values *ordered.Map) *ordered.Map {
	masked := ordered.NewMap()
	for key, value := range values.All() {
		masked.Set(key, ordered.FromPlain(a.redactor.Value(ordered.Plain(value))))
	}
	return masked
}

func (a *app) maskObject(object *protocol.Object) {
	object.Namespace, object.Name = a.redactor.Text(object.Namespace), a.redactor.Text(object.Name)
}

func (a *app) maskChange(change *protocol.Change) {
	a.maskObject(&change.Object)
	change.Refusal = a.redactor.Text(change.Refusal)
	change.Fields = slices.Clone(change.Fields)
	for i := range change.Fields {
		field := &change.Fields[i]
		field.Path, field.Live, field.Desired = a.redactor.Text(field.Path), a.maskValue(field.Live), a.maskValue(field.Desired)
	}
}

// maskValue masks keys and numbers too.
func (a *app) maskValue(value any) any {
	switch typed := value.(type) {
	case json.Number:
		if masked := a.redactor.Text(typed.String()); masked != typed.String() {
			return masked
		}
	case []any:
		list := make([]any, len(typed))
		for i, item := range typed {
			list[i] = a.maskValue(item)
		}
		return list
	case map[string]any:
		entries := make(map[string]any, len(typed))
		for key, item := range typed {
			entries[a.redactor.Text(key)] = a.maskValue(item)
		}
		return entries
	}
	return a.redactor.Value(value)
}
