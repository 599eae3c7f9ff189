package blueprint

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const (
	maxInstances     = 1000
	maxAllInstances  = 20_000
	defaultInstances = "default_instances"
)

// readInstances reads how many instances a node template asks for.
func (l *loader) readInstances(template *dsltype.Item, id string) (int, *ordered.Map) {
	older, capabilities := template.Get("instances"), template.Get("capabilities")
	scalable := capabilities.Get("scalable")
	l.problems.Map(older, "instances", "deploy")
	l.problems.Map(capabilities, "a node's capabilities", "scalable")
	l.problems.Map(scalable, "scalable", "properties")
	properties := scalable.Get("properties")
	if deploy := older.Get("deploy"); deploy.Value != nil {
		if properties.Value != nil {
			l.problems.Add(older, "a node has either instances or capabilities.scalable, not both")
		}
		renamed := ordered.NewMap()
		renamed.Set(defaultInstances, deploy.Value)
		properties = deploy.With(renamed)
	}
	return l.readScaling(properties, id)
}

// readScaling returns the count, or the properties themselves if a function decides it.
func (l *loader) readScaling(properties *dsltype.Item, self string) (int, *ordered.Map) {
	l.problems.Map(properties, "the scaling properties", defaultInstances, "min_instances", "max_instances")
	for _, value := range properties.Map().All() {
		if _, _, isFunction := dsltype.Function(value); isFunction {
			l.addExpressions(properties, self)
			return 1, properties.Map()
		}
	}
	count, err := countOf(properties.Map())
	if err != nil {
		l.problems.Add(properties, "%v", err)
	}
	return count, nil
}

// countOf checks default_instances against its bounds. It returns 1 with an error.
func countOf(properties *ordered.Map) (int, error) {
	read := func(key string, fallback int) (int, bool) {
		value := properties.Get(key)
		if value == nil || key == "max_instances" && value == "UNBOUNDED" {
			return fallback, true
		}
		// An untyped input that is given on the command line is text.
		number, err := strconv.Atoi(pythonText(value))
		return number, err == nil
	}
	count, isCount := read(defaultInstances, 1)
	least, isLeast := read("min_instances", 0)
	most, isMost := read("max_instances", -1)
	switch {
	case !isCount || count < 0 || count > maxInstances:
		return 1, fmt.Errorf("the number of instances must be an integer from 0 to %d", maxInstances)
	case !isLeast || least < 0:
		return 1, errors.New("min_instances must be an integer from 0")
	case !isMost || most < 1 && most != -1:
		return 1, errors.New("max_instances must be an integer from 1, or UNBOUNDED")
	case count < least:
		return 1, fmt.Errorf("the number of instances, %d, is less than min_instances, %d", count, least)
	case count > most && most != -1:
		return 1, fmt.Errorf("the number of instances, %d, is more than max_instances, %d", count, most)
	}
	return count, nil
}

// Scaled returns a copy of the blueprint in which the counts that functions
// give are fixed. Stored so, no input of a later run can change what is installed.
func (b *Blueprint) Scaled(scope Scope) (*Blueprint, error) {
	scaled := *b
	scaled.Nodes, scaled.Groups = slices.Clone(b.Nodes), slices.Clone(b.Groups)
	var problems []error
	fix := func(count *int, properties *ordered.Map, self, what string) {
		scope.Self = self
		value, err := b.evaluateEarly(properties, scope)
		if evaluated, ok := value.(*ordered.Map); ok && err == nil {
			*count, err = countOf(evaluated)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("the instances of %s: %w", what, err))
		}
	}
	for index, node := range b.Nodes {
		if node.Scaling != nil {
			scaled.Nodes[index] = new(*node)
			fix(&scaled.Nodes[index].Instances, node.Scaling, node.ID, fmt.Sprintf("node %q", node.ID))
		}
	}
	for index, group := range b.Groups {
		if group.Scaling != nil {
			fix(&scaled.Groups[index].Instances, group.Scaling, "", fmt.Sprintf("group %q", group.Name))
		}
	}
	return &scaled, errors.Join(append(problems, checkTotal(scaled.nests()))...)
}
