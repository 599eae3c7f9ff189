package blueprint

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const (
	// parentLabel names the deployment that get_environment_capability reads.
	parentLabel    = "csys-obj-parent"
	displayName    = "display_name"
	maxLabelLength = 256
)

// Labels holds a deployment's labels: for each key, its sorted values.
type Labels map[string][]string

// Add checks a label by a manager's rules, and adds it with its key in lower case.
func (l Labels) Add(key, value string) error {
	key = strings.ToLower(key)
	reserved := []string{
		"obj-name", "obj-type", "obj-parent", "env-type", "environment", "consumer-id",
		"location-name", "location-lat", "location-long", "wrcp-services", "wrcp-group-id",
	}
	own, isReserved := strings.CutPrefix(key, "csys-")
	switch {
	case key == "" || len(key) > maxLabelLength || strings.Trim(key, "abcdefghijklmnopqrstuvwxyz0123456789-._~") != "":
		return fmt.Errorf("a label's key is 1 to %d letters, digits, '-', '.' or '_'", maxLabelLength)
	case isReserved && !slices.Contains(reserved, own):
		return fmt.Errorf("label %q: Cloudify reserves the prefix csys-, and has no such label%s", key, dsltype.Suggest(key, []string{parentLabel}))
	case !utf8.ValidString(value) || utf8.RuneCountInString(value) > maxLabelLength ||
		strings.ContainsFunc(value, func(char rune) bool { return char == '"' || unicode.Is(unicode.C, char) }):
		return fmt.Errorf("label %q: a value has at most %d characters, and no control character or double quote", key, maxLabelLength)
	}
	if at, found := slices.BinarySearch(l[key], value); !found {
		l[key] = slices.Insert(l[key], at, value)
	}
	return nil
}

// addLabels takes one file's labels and display name. The first file to give one wins.
func (l *loader) addLabels(file *dsltype.Item) {
	if name := file.Get("deployment_settings").Get(displayName); name.Value != nil && l.blueprint.Settings == nil {
		l.blueprint.Settings = ordered.NewMap()
		l.blueprint.Settings.Set(displayName, name.Value)
		l.expressions = append(l.expressions, expression{item: name})
	}
	l.problems.Map(file.Get("labels"), "labels")
	for key, item := range file.Get("labels").Entries() {
		what := fmt.Sprintf("label %q", key)
		if l.problems.Map(item, what, "values") && item.Get("values").Value == nil {
			l.problems.Add(item, "%s needs a list of values", what)
		}
		for _, value := range l.problems.List(item.Get("values"), "the values of "+what) {
			l.checkLabel(key, value)
		}
		if l.blueprint.Labels == nil {
			l.blueprint.Labels = ordered.NewMap()
		}
		if _, given := l.blueprint.Labels.Lookup(key); !given {
			l.blueprint.Labels.Set(key, item.Get("values").Value)
		}
	}
}

func (l *loader) checkLabel(key string, value *dsltype.Item) {
	text, isText := value.Value.(string)
	if _, _, isFunction := dsltype.Function(value.Value); isFunction {
		l.expressions = append(l.expressions, expression{item: value})
	} else if !isText {
		l.problems.Add(value, "a value of label %q must be text or a function; put it in quotes", key)
	}
	if err := (Labels{}).Add(key, text); err != nil {
		l.problems.Add(value, "%v", err)
	}
}

// ResolveLabels returns the labels of scope together with the blueprint's own.
func (b *Blueprint) ResolveLabels(scope Scope) (Labels, error) {
	labels := Labels{}
	for key, values := range scope.Labels {
		labels[key] = slices.Clone(values)
	}
	scope.Labels = labels
	keys := b.Labels.Keys()
	if at := slices.Index(keys, parentLabel); at > 0 { // The others may read the parent's capabilities.
		keys = slices.Concat(keys[at:at+1], keys[:at], keys[at+1:])
	}
	var problems []error
	for _, key := range keys {
		values, _ := b.Labels.Get(key).([]any)
		for _, written := range values {
			value, err := b.evaluateEarly(written, scope)
			text, isText := value.(string)
			switch {
			case err != nil:
				err = fmt.Errorf("label %q: %w", key, err)
			case !isText:
				err = fmt.Errorf("label %q: a value must be text, not %s", key, ordered.Describe(value))
			default:
				err = labels.Add(key, text)
			}
			problems = append(problems, err)
		}
	}
	return labels, errors.Join(problems...)
}
