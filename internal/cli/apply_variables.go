package cli

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const (
	engineJinja = "jinja"
	engineNone  = "none"
)

// readVariables reads the files, and then the pairs, which beat them.
func readVariables(files, pairs []string) (*ordered.Map, error) {
	variables := ordered.NewMap()
	for _, path := range files {
		values, err := readValues(path, keepSpelling)
		if err != nil {
			return nil, fmt.Errorf("--var-file: %w", err)
		}
		for name, value := range values.All() {
			if value == nil {
				return nil, fmt.Errorf(`--var-file: %s: variable %q has no value; write "" for an empty one`, path, name)
			}
			variables.Set(name, value)
		}
	}
	for _, pair := range pairs {
		name, text, isPair := strings.Cut(pair, "=")
		if !isPair || !isVariableName(name) || !utf8.ValidString(text) {
			return nil, usagef("--var takes NAME=TEXT, with a name of letters, digits and _, and text in UTF-8")
		}
		variables.Set(name, text)
	}
	if _, taken := variables.Lookup("ctx"); taken {
		return nil, usagef("the variable ctx holds the deployment's context; choose another name")
	}
	return variables, nil
}

func isVariableName(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return name != "" && !unicode.IsDigit(first) && !strings.ContainsFunc(name, endsName)
}

func endsName(char rune) bool {
	return char != '_' && !unicode.IsLetter(char) && !unicode.IsDigit(char)
}

// keepSpelling quotes the numbers that would not be printed as they were written, such as 1.10 and 0123.
func keepSpelling(node *yaml.Node) {
	for _, child := range node.Content {
		keepSpelling(child)
	}
	if node.Kind != yaml.ScalarNode || node.Style != 0 {
		return
	}
	printed := node.Value
	switch value, _ := yamltext.Value("", node, yamltext.Cloudify); number := value.(type) {
	case int64:
		printed = strconv.FormatInt(number, 10)
	case float64:
		if printed = strconv.FormatFloat(number, 'f', -1, 64); !strings.Contains(printed, ".") {
			printed += ".0"
		}
	}
	if printed != node.Value {
		node.Style, node.Tag = yaml.DoubleQuotedStyle, "!!str"
	}
}

// chooseTemplating gives each file its engine, and names the secrets that the templates use.
func chooseTemplating(manifests *blueprint.Manifests, engine string, request runner.Request) error {
	words := map[string]bool{}
	for i := range manifests.Files {
		file := &manifests.Files[i]
		switch {
		case engine != "":
			file.Engine = engine
		case manifests.Variables.Len() > 0 || needsJinja(file.Text):
			file.Engine = engineJinja
		default:
			file.Engine = engineNone
		}
		if file.Engine != engineNone {
			noteTagWords(file.Text, words)
		}
	}
	// Every later command asks for these, so one that no tag mentions is left out.
	for _, name := range slices.Sorted(maps.Keys(words)) {
		if name == "ctx" || !request.HasSecret(name) {
			continue
		}
		if _, twice := manifests.Variables.Lookup(name); twice {
			return usagef("%q is both a variable and a secret; give it once", name)
		}
		manifests.Secrets = append(manifests.Secrets, name)
	}
	return nil
}

// noteTagWords adds to words each name that stands inside a tag.
func noteTagWords(text string, words map[string]bool) {
	if !strings.Contains(text, "{{") && !strings.Contains(text, "{%") {
		return
	}
	for _, tag := range regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`).FindAllString(text, -1) {
		for word := range strings.FieldsFuncSeq(tag, endsName) {
			words[word] = true
		}
	}
}

// needsJinja tells {{ name }} and {% if %} from the Go templates that alerting
// rules and the like carry: {{ $labels.job }}, {{ .Name }}, {{ end }}.
func needsJinja(text string) bool {
	if !strings.Contains(text, "{{") && !strings.Contains(text, "{%") {
		return false
	}
	goWords := []string{"if", "else", "end", "range", "with", "define", "template", "block", "printf"}
	// After a name, Jinja never has a space and then an argument, as Go does.
	tags := regexp.MustCompile(`\{%[-+]?\s*(?:if|for|set|raw|include|import|from|macro|with|filter|extends)\b|\{\{[-+]?[\s(]*([\pL_][\pL\d_]*)(\s+[$."])?`)
	return slices.ContainsFunc(tags.FindAllStringSubmatch(text, -1), func(tag []string) bool {
		return tag[2] == "" && !slices.Contains(goWords, tag[1])
	})
}
