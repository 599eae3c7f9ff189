package runner

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const interfacePrefix = "cloudify.interfaces."

// Cloudify's sequences, less the operations of relationships: the plugin has none.
var (
	installSequence = []string{
		"validation.create", "lifecycle.precreate", "lifecycle.create", "lifecycle.configure",
		"lifecycle.start", "lifecycle.poststart", "monitoring.start",
	}
	uninstallSequence = []string{
		"validation.delete", "monitoring.stop", "lifecycle.prestop", "lifecycle.stop",
		"lifecycle.delete", "lifecycle.postdelete",
	}
)

// taskMethods are the methods that a task of the same ending stands for.
var taskMethods = []string{protocol.MethodCreate, protocol.MethodRead, protocol.MethodDelete, protocol.MethodCheckStatus}

// step is one operation of a node, as the plugin will be asked for it.
type step struct {
	blueprint.Operation
	// name is the operation's own, such as "poststart".
	name   string
	method string
	// parameters are a workflow's inputs. They beat the operation's, and are not evaluated.
	parameters map[string]any
}

// stepsOf returns the operations of sequence that node maps.
func stepsOf(node *blueprint.Node, sequence []string) ([]step, error) {
	var steps []step
	var problems []error
	for _, name := range sequence {
		operation, mapped := node.Operations[interfacePrefix+name]
		if !mapped {
			continue
		}
		at := slices.IndexFunc(taskMethods, func(method string) bool { return strings.HasSuffix(operation.Task, "_"+method) })
		if at < 0 {
			problems = append(problems, fmt.Errorf("node %q maps %s to %s.%s, which cfy-kube cannot run there; it runs tasks that end in _%s",
				node.ID, interfacePrefix+name, operation.Plugin, operation.Task, strings.Join(taskMethods, ", _")))
			continue
		}
		next := step{Operation: operation, name: strings.TrimPrefix(name, "lifecycle."), method: taskMethods[at]}
		if len(steps) == 0 || !next.repeats(steps[len(steps)-1]) {
			steps = append(steps, next)
		}
	}
	return steps, errors.Join(problems...)
}

// repeats reports whether s would only read again what previous has just stored.
func (s step) repeats(previous step) bool {
	return s.name == "poststart" && s.method == protocol.MethodRead && previous.method == protocol.MethodCreate &&
		reflect.DeepEqual(plainInputs(s.Inputs), plainInputs(previous.Inputs))
}

func plainInputs(inputs *ordered.Map) any {
	if inputs.Len() == 0 {
		return nil
	}
	return ordered.Plain(inputs)
}

// needs reports whether s cannot do without a property or input of its own node.
// Deletion works from the inventory, and needs to know only where and how.
func (s step) needs(key string) bool {
	return s.method != protocol.MethodDelete || connects(key) || key == "options"
}

// connects reports whether a property says how to reach a cluster. That is all
// that the plugin reads from the target of a relationship.
func connects(key string) bool {
	return key == "client_config" || key == "configuration" || key == "authentication"
}
