package blueprint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

func (l *loader) readConstraints(list *dsltype.Item) []*ordered.Map {
	operators := []string{
		"equal", "valid_values", "greater_than", "greater_or_equal", "less_than", "less_or_equal",
		"in_range", "length", "min_length", "max_length", "pattern",
	}
	var constraints []*ordered.Map
	for _, item := range l.problems.List(list, "constraints") {
		operator, argument := splitConstraint(item.Map())
		_, usable := satisfies(nil, operator, argument)
		switch {
		case operator == "":
			l.problems.Add(item, "a constraint must be a map of one operator, such as min_length: 1")
		case slices.Contains([]string{"filter_id", "labels", "tenants", "name_pattern", "deployment_id"}, operator):
			l.problems.Refuse(item, "the constraint %q needs a Cloudify manager", operator)
		case !slices.Contains(operators, operator):
			l.problems.Add(item, "the constraint %q is not supported%s", operator, dsltype.Suggest(operator, operators))
		case usable || holdsFunction(argument):
			l.expressions = append(l.expressions, expression{item: item.Get(operator)})
			constraints = append(constraints, item.Map())
		case operator == "pattern" && needsBacktracking(argument):
			l.problems.Refuse(item, "a pattern with a lookaround or a backreference needs a Cloudify manager")
		default:
			l.problems.Add(item, "the constraint %q has a wrong argument", operator)
		}
	}
	return constraints
}

func needsBacktracking(pattern any) bool {
	source, _ := pattern.(string)
	return slices.ContainsFunc([]string{"(?=", "(?!", "(?<=", "(?<!", "(?P=", `\1`, `\2`}, func(mark string) bool { return strings.Contains(source, mark) })
}

func holdsFunction(value any) bool {
	if _, _, isFunction := dsltype.Function(value); isFunction {
		return true
	}
	entries, _ := value.(*ordered.Map)
	for _, entry := range entries.All() {
		if holdsFunction(entry) {
			return true
		}
	}
	list, _ := value.([]any)
	return slices.ContainsFunc(list, holdsFunction)
}

func (i Input) checkConstraints(value any, e *evaluator, problems *dsltype.Problems) {
	nowhere := &dsltype.Item{}
	for _, broken := range i.brokenConstraints(value, func(written any) any {
		argument, err := e.evaluate(written, "")
		if err != nil {
			problems.Add(nowhere, "a constraint of input %q: %v", i.Name, err)
			return unknown{}
		}
		return argument
	}) {
		problems.Add(nowhere, "%s", broken)
	}
}

// brokenConstraints describes each constraint that a value of the input does not
// meet. One is passed over if its argument is not known after evaluate.
func (i Input) brokenConstraints(value any, evaluate func(argument any) any) []string {
	values, subject := []any{value}, fmt.Sprintf("input %q", i.Name)
	// As in Cloudify, an item_type turns the constraints to the items.
	if list, isList := value.([]any); isList && i.Type == "list" && i.ItemType != "" {
		values, subject = list, "each item of "+subject
	}
	var broken []string
	for _, constraint := range i.Constraints {
		operator, written := splitConstraint(constraint)
		argument := evaluate(written)
		if holdsUnknown(argument) || holdsFunction(argument) || !slices.ContainsFunc(values, func(value any) bool {
			holds, _ := satisfies(value, operator, argument)
			return !holds
		}) {
			continue
		}
		message := fmt.Sprintf("%s must meet the constraint %s: %s", subject, operator, pythonText(written))
		if own := constraint.Text("error_message"); own != "" {
			message += " (" + strings.TrimSpace(own) + ")"
		}
		broken = append(broken, message)
	}
	return broken
}

// splitConstraint returns no operator unless there is exactly one.
func splitConstraint(constraint *ordered.Map) (operator string, argument any) {
	operators := slices.DeleteFunc(slices.Clone(constraint.Keys()), func(key string) bool { return key == "description" || key == "error_message" })
	if len(operators) != 1 {
		return "", nil
	}
	return operators[0], constraint.Get(operators[0])
}

// satisfies applies a constraint. usable does not depend on value.
func satisfies(value any, operator string, argument any) (holds, usable bool) {
	list, isList := argument.([]any)
	switch operator {
	case "equal":
		return equal(value, argument), true
	case "valid_values":
		return slices.ContainsFunc(list, func(valid any) bool { return equal(value, valid) }), isList
	case "greater_than", "greater_or_equal", "less_than", "less_or_equal":
		order, isOrdered := compare(value, argument)
		_, usable = compare(argument, argument)
		accepted := map[string][]int{"greater_than": {1}, "greater_or_equal": {0, 1}, "less_than": {-1}, "less_or_equal": {-1, 0}}
		return isOrdered && slices.Contains(accepted[operator], order), usable
	case "in_range":
		if len(list) != 2 {
			return false, false
		}
		above, lowUsable := satisfies(value, "greater_or_equal", list[0])
		below, highUsable := satisfies(value, "less_or_equal", list[1])
		return above && below, lowUsable && highUsable
	case "length", "min_length", "max_length":
		_, usable = argument.(int64)
		comparisons := map[string]string{"length": "equal", "min_length": "greater_or_equal", "max_length": "less_or_equal"}
		holds, _ = satisfies(length(value), comparisons[operator], argument)
		return holds, usable
	case "pattern":
		source, isText := argument.(string)
		// Python's match anchors only the start.
		pattern, err := regexp.Compile(`\A(?:` + strings.NewReplacer(`\\`, `\\`, `\Z`, `\z`).Replace(source) + `)`)
		text, ok := value.(string)
		return err == nil && ok && pattern.MatchString(text), err == nil && isText
	}
	return false, false
}

// length returns nil for a value that has none.
func length(value any) any {
	switch typed := value.(type) {
	case string:
		return int64(utf8.RuneCountInString(typed))
	case []any:
		return int64(len(typed))
	case *ordered.Map:
		return int64(typed.Len())
	}
	return nil
}

func equal(a, b any) bool {
	if order, isOrdered := compare(a, b); isOrdered {
		return order == 0
	}
	return reflect.DeepEqual(ordered.Plain(a), ordered.Plain(b))
}

// compare orders two numbers or two strings.
func compare(a, b any) (order int, ok bool) {
	if left, isText := a.(string); isText {
		right, ok := b.(string)
		return cmp.Compare(left, right), ok
	}
	left, leftOK := asNumber(a)
	right, rightOK := asNumber(b)
	return cmp.Compare(left, right), leftOK && rightOK
}

func asNumber(value any) (float64, bool) {
	switch typed := value.(type) {
	case int64:
		return float64(typed), true
	case float64:
		return typed, true
	case json.Number:
		number, err := typed.Float64()
		return number, err == nil
	}
	return 0, false
}
