package blueprint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const taskPrefix = "cloudify_kubernetes.tasks."

// mapping is an operation as a type or a template declares it.
type mapping struct {
	item           *dsltype.Item
	implementation string
}

// noMapping stands for an operation that is not declared.
func noMapping() mapping { return mapping{item: &dsltype.Item{}} }

func (l *loader) readMapping(item *dsltype.Item, name string) mapping {
	if item == nil {
		return noMapping()
	}
	if implementation, ok := item.Value.(string); ok {
		return mapping{item: item, implementation: implementation}
	}
	l.problems.Map(item, "operation "+name,
		"implementation", "inputs", "executor", "max_retries", "retry_interval", "timeout", "timeout_recoverable")
	l.problems.Map(item.Get("inputs"), "the inputs of "+name)
	return mapping{item: item, implementation: l.problems.Text(item, "implementation")}
}

// isBlank reports a declaration with nothing in it, which switches an operation off.
func (m mapping) isBlank() bool {
	for key, item := range m.item.Entries() {
		if key != "implementation" && item.Value != nil && (key != "inputs" || item.Map().Len() > 0) {
			return false
		}
	}
	return m.implementation == ""
}

// isLifecycleStep reports an operation that blueprints switch off whether or not the type maps it.
func isLifecycleStep(name string) bool {
	step, found := strings.CutPrefix(name, "cloudify.interfaces.lifecycle.")
	return found && slices.Contains([]string{"precreate", "create", "configure", "start", "poststart", "prestop", "stop", "delete", "postdelete"}, step)
}

// eachOperation visits the operations that end up mapped. A template inherits
// from its type unless it changes the implementation.
func (l *loader) eachOperation(of *dsltype.Type, template *dsltype.Item, visit func(name string, inherited, own mapping)) {
	overrides := dsltype.Operations(template, &l.problems)
	names := slices.AppendSeq(slices.Collect(maps.Keys(of.Operations)), maps.Keys(overrides))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		inherited, own := l.readMapping(of.Operations[name], name), l.readMapping(overrides[name], name)
		switch {
		case of.Operations[name] == nil && own.implementation == "" && (!own.isBlank() || !isLifecycleStep(name)):
			l.warnings.Add(own.item, "%s has no operation %s, so this has no effect%s", of.Name, name, dsltype.Suggest(name, slices.Sorted(maps.Keys(of.Operations))))
		case overrides[name] != nil && own.isBlank():
		case own.implementation != "" && own.implementation != inherited.implementation:
			visit(name, noMapping(), own)
		case inherited.implementation != "":
			visit(name, inherited, own)
		}
	}
}

// taskOf splits an implementation, and reports whether a built-in plugin has it.
func (l *loader) taskOf(source mapping) (key, task string, builtIn bool) {
	key, task, _ = strings.Cut(source.implementation, ".")
	plugin := l.section("plugins").items[key]
	if plugin == nil {
		return key, task, false
	}
	name := plugin.Map().Text("package_name")
	return key, task, name == packageName && strings.HasPrefix(task, taskPrefix) || name == helmPackage && strings.HasPrefix(task, helmTaskPrefix)
}

func (l *loader) readOperations(nodeID string, nodeType *dsltype.Type, template *dsltype.Item) map[string]Operation {
	var operations map[string]Operation
	l.eachOperation(nodeType, template, func(name string, inherited, own mapping) {
		what := fmt.Sprintf("node %q: operation %s", nodeID, name)
		source := own
		if own.implementation == "" {
			source = inherited
		}
		key, task, builtIn := l.taskOf(source)
		if !builtIn {
			// An inline script may hold anything, so only a name is shown.
			shown := source.implementation
			if strings.ContainsAny(shown, " \n") {
				shown = "an inline script"
			}
			l.problems.Refuse(source.item, "%s runs %s; scripts and other plugins need a Cloudify manager", what, shown)
			return
		}
		operation := Operation{Plugin: key, Task: task, Inputs: l.readOperationInputs(nodeID, what, template, inherited, own)}
		l.readLimits(&operation, inherited.item)
		l.readLimits(&operation, own.item)
		if operations == nil {
			operations = map[string]Operation{}
		}
		operations[name] = operation
	})
	return operations
}

// readOperationInputs lays the template's values over the defaults that the type declares.
func (l *loader) readOperationInputs(nodeID, what string, template *dsltype.Item, inherited, own mapping) *ordered.Map {
	inputs, given := ordered.NewMap(), own.item.Get("inputs")
	for name, declaration := range inherited.item.Get("inputs").Entries() {
		l.problems.Map(declaration, "the declaration of "+name, "type", "default", "description", "required")
		_, isGiven := given.Map().Lookup(name)
		value, hasDefault := declaration.Map().Lookup("default")
		switch {
		case isGiven:
		case hasDefault:
			inputs.Set(name, ordered.Clone(value))
			l.expressions = append(l.expressions, expression{item: declaration.Get("default"), self: nodeID})
		case l.problems.Bool(declaration, "required", true):
			l.problems.Add(template, "%s needs the input %q", what, name)
		}
	}
	for name, value := range given.Map().All() {
		inputs.Set(name, value)
	}
	l.addExpressions(given, nodeID)
	return inputs
}

func (l *loader) readLimits(operation *Operation, item *dsltype.Item) {
	if retries, ok := l.readInteger(item, "max_retries", -1); ok {
		operation.MaxRetries = &retries
	}
	if timeout, ok := l.readInteger(item, "timeout", 0); ok {
		operation.Timeout = timeout
	}
	operation.TimeoutRecoverable = l.problems.Bool(item, "timeout_recoverable", operation.TimeoutRecoverable)
	if interval := item.Get("retry_interval"); interval.Value != nil {
		seconds, ok := asNumber(interval.Value)
		if !ok || seconds < 0 {
			l.problems.Add(interval, "retry_interval must be a number of seconds, 0 or more")
		}
		operation.RetryInterval = &seconds
	}
}

func (l *loader) readInteger(item *dsltype.Item, key string, least int64) (int, bool) {
	const most = 1<<31 - 1
	number, ok := item.Map().Get(key).(int64)
	if item.Map().Get(key) != nil && (!ok || number < least) {
		l.problems.Add(item.Get(key), "%s must be an integer, %d or more", key, least)
	}
	return int(min(number, most)), ok
}

func (l *loader) refuseRelationshipOperations(linkType *dsltype.Type, template *dsltype.Item, what string) {
	l.eachOperation(linkType, template, func(name string, inherited, own mapping) {
		if own.implementation == "" {
			own = inherited
		}
		if _, task, builtIn := l.taskOf(own); builtIn && task == helmEnvironmentTask {
			return
		}
		l.problems.Refuse(template, "%s maps %s; operations of relationships need a Cloudify manager", what, name)
	})
}
