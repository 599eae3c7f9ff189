package ready

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Rule is one wait_for entry. It has a Condition or a JSONPath.
type Rule struct {
	// Kind and Name, where given, narrow the rule to some objects.
	Kind, Name string
	// Condition is "Ready" or "Ready=False", in any case.
	Condition string
	// JSONPath is as kubectl wait takes it; braces and the leading dot are optional.
	JSONPath string
	// Value is what JSONPath must give. Nil means present and not empty.
	Value *string
}

// Check refuses a rule that could never be evaluated.
func (r Rule) Check() error {
	name, status := r.condition()
	switch {
	case (r.Condition == "") == (r.JSONPath == ""):
		return fault.Permanent(fault.InvalidProperty, "a wait_for entry needs either condition or jsonpath, and not both")
	case r.JSONPath != "":
		if err := checkPath(r.template()); err != nil {
			return fault.Permanent(fault.InvalidProperty,
				"wait_for: jsonpath %q: %w; write one path, such as .status.phase, and what it must equal under value", r.JSONPath, err)
		}
	case r.Value != nil:
		return fault.Permanent(fault.InvalidProperty, "wait_for: value goes with jsonpath; write condition: %s=%s", name, *r.Value)
	case name == "" || status == "" || strings.Contains(status, "=") || strings.EqualFold(name, "condition"):
		return fault.Permanent(fault.InvalidProperty, "wait_for: condition %q must look like Ready or Ready=False", r.Condition)
	}
	return nil
}

// Matches reports whether the rule is about this object.
func (r Rule) Matches(ref kube.Ref) bool {
	return (r.Kind == "" || strings.EqualFold(r.Kind, ref.Kind)) && (r.Name == "" || r.Name == ref.Name)
}

func (r Rule) condition() (name, status string) {
	name, status, hasStatus := strings.Cut(r.Condition, "=")
	if !hasStatus {
		status = "True"
	}
	return strings.TrimSpace(name), strings.TrimSpace(status)
}

func (r Rule) template() string {
	path := strings.TrimSpace(r.JSONPath)
	if strings.HasPrefix(path, "{") && strings.HasSuffix(path, "}") {
		path = strings.TrimSpace(path[1 : len(path)-1])
	}
	path = strings.TrimPrefix(path, "$")
	if !strings.HasPrefix(path, ".") && !strings.HasPrefix(path, "[") {
		path = "." + path
	}
	return "{" + path + "}"
}

// checkPath also refuses what the parser takes and no object would ever match.
func checkPath(template string) (err error) {
	defer fault.Recover(&err)
	parsed, err := jsonpath.Parse("wait_for", template)
	if err != nil {
		return err
	}
	path, isPath := parsed.Root.Nodes[0].(*jsonpath.ListNode)
	if !isPath || len(parsed.Root.Nodes) > 1 || template == "{.}" {
		return errors.New("it is not one path")
	}
	for _, step := range path.Nodes {
		switch step := step.(type) {
		case *jsonpath.FieldNode:
			if strings.Contains(step.Value, "=") {
				return errors.New("it holds a comparison")
			}
		case *jsonpath.FilterNode:
			switch step.Operator {
			case "exists", "==", "!=", "<", "<=", ">", ">=":
			default:
				return fmt.Errorf("a filter has no operator %s", step.Operator)
			}
		case *jsonpath.ArrayNode, *jsonpath.WildcardNode, *jsonpath.RecursiveNode, *jsonpath.UnionNode:
		default:
			return errors.New("it is not one path")
		}
	}
	return nil
}

func (r Rule) judge(object fields) verdict {
	if object.behind() {
		return notObserved(object)
	}
	if r.JSONPath != "" {
		return r.judgePath(object)
	}
	name, status := r.condition()
	switch found := object.condition(name); {
	case found.is(status):
		return ready("%s is %s", name, found.status)
	case found.stale:
		return waiting("waiting for condition %s=%s, which is still that of an older generation", name, status)
	default:
		return waiting("waiting for condition %s=%s, which is %s", name, status, join(": ", cmp.Or(found.status, "not set"), found.why()))
	}
}

// judgePath wants every value that the path gives to pass. Its messages quote
// only a status: elsewhere a value may be a secret.
func (r Rule) judgePath(object fields) verdict {
	path := strings.Trim(r.template(), "{}")
	quotable := strings.HasPrefix(path, ".status.")
	goal := "be set"
	if r.Value != nil {
		goal = "have the given value"
		if quotable {
			goal = "be " + strconv.Quote(*r.Value)
		}
	}
	values := r.find(object)
	if len(values) == 0 {
		return waiting("waiting for %s to %s; it is absent", path, goal)
	}
	for _, value := range values {
		text := textOf(value)
		switch {
		case r.Value == nil && text != "", r.Value != nil && text == strings.TrimSpace(*r.Value):
		case quotable:
			return waiting("waiting for %s to %s; it is %q", path, goal, brief(text))
		default:
			return waiting("waiting for %s to %s", path, goal)
		}
	}
	return ready("%s is as awaited", path)
}

// find reads an error as absence: an index past the end of a list that has yet
// to grow is one.
func (r Rule) find(object fields) []any {
	path := jsonpath.New("wait_for").AllowMissingKeys(true)
	if path.Parse(r.template()) != nil {
		return nil
	}
	results, err := path.FindResults(map[string]any(object))
	if err != nil {
		return nil
	}
	var values []any
	for _, result := range results {
		for _, value := range result {
			if value.IsValid() && value.Interface() != nil {
				values = append(values, value.Interface())
			}
		}
	}
	return values
}

func textOf(value any) string {
	if number, isFloat := value.(float64); isFloat {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	if held := reflect.ValueOf(value); (held.Kind() == reflect.Map || held.Kind() == reflect.Slice) && held.Len() == 0 {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(value))
}
