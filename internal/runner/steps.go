package runner

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const interfacePrefix = "cloudify.interfaces."

// Cloudify's sequences, less the operations of relationships: none has anything to do.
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
var taskMethods = []string{
	protocol.MethodCreate, protocol.MethodRead, protocol.MethodUpdate, protocol.MethodDelete,
	protocol.MethodCheckStatus, protocol.MethodCheckDrift, protocol.MethodHeal,
}

// tokenTasks are a SharedCluster's tasks that do not end in their method.
var tokenTasks = map[string]string{
	"create_token": protocol.MethodCreate, "read_token": protocol.MethodRead,
	"delete_token": protocol.MethodDelete, "get_token_status": protocol.MethodCheckStatus,
}

// refreshTask has a manager run another deployment's workflow. Here there is none to run.
const refreshTask = "refresh_config"

// step is one operation of a node, as the plugin will be asked for it.
type step struct {
	blueprint.Operation
	// name is the operation's own, such as "poststart".
	name   string
	method string
	// parameters are a workflow's inputs. They beat the operation's, and are not evaluated.
	parameters map[string]any
	// heard, if set, takes the answer, and nothing is stored or reported.
	heard *answer
}

// stepsOf returns the operations of sequence that node maps.
func stepsOf(node *blueprint.Node, sequence []string) ([]step, error) {
	var steps []step
	var problems []error
	for _, name := range sequence {
		operation, mapped := node.Operations[interfacePrefix+name]
		task := operation.Task[strings.LastIndex(operation.Task, ".")+1:]
		if !mapped || task == refreshTask {
			continue
		}
		at := slices.IndexFunc(taskMethods, func(method string) bool { return strings.HasSuffix(task, "_"+method) || tokenTasks[task] == method })
		if operation.IsHelm() {
			if at = slices.Index(taskMethods, helmMethod(task)); at < 0 {
				problems = append(problems, fmt.Errorf("node %q maps %s to %s.%s, which cfy-kube cannot run; it installs charts, and neither pulls nor pushes them for other uses",
					node.ID, interfacePrefix+name, operation.Plugin, operation.Task))
				continue
			}
		}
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

// CheckTasks names the tasks of a node that install or uninstall cannot run.
func CheckTasks(node *blueprint.Node) error {
	_, err := stepsOf(node, slices.Concat(installSequence, uninstallSequence))
	return err
}

// as returns s for another method, with further parameters.
func (s step) as(method string, parameters map[string]any) step {
	merged := map[string]any{}
	maps.Copy(merged, s.parameters)
	maps.Copy(merged, parameters)
	s.name, s.method, s.parameters = method, method, merged
	return s
}

// defines reports whether s brings a definition to the cluster.
func (s step) defines() bool {
	return s.method == protocol.MethodCreate || s.method == protocol.MethodUpdate
}

// definitions returns the steps that make a node's objects, each turned to
// method. They keep their inputs, since a definition may be one of them.
func definitions(node *blueprint.Node, method string) []step {
	steps, _ := stepsOf(node, installSequence) // planInstall reports what cannot run.
	steps = slices.DeleteFunc(steps, func(operation step) bool { return !operation.defines() })
	for i, operation := range steps {
		for _, group := range []string{"validation.", "lifecycle."} {
			if own, mapped := node.Operations[interfacePrefix+group+method]; mapped && len(steps) == 1 {
				inputs := ordered.NewMap()
				for _, source := range []*ordered.Map{operation.Inputs, own.Inputs} {
					for key, value := range source.All() {
						inputs.Set(key, value)
					}
				}
				operation.Operation, operation.Inputs = own, inputs
			}
		}
		steps[i] = operation.as(method, nil)
	}
	return steps
}

// repeats reports whether s would only read again what previous has just stored.
func (s step) repeats(previous step) bool {
	return s.name == "poststart" && s.method == protocol.MethodRead && previous.method == protocol.MethodCreate &&
		(s.IsHelm() || reflect.DeepEqual(plainInputs(s.Inputs), plainInputs(previous.Inputs)))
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
	return !s.removes() || connects(key) || key == "options"
}

func (s step) removes() bool {
	return s.method == protocol.MethodDelete || s.parameters[protocol.InputRemoved] == true
}

// connects reports whether a property says how to reach a cluster. That is all
// that the plugin reads from the target of a relationship, but for chartSources.
func connects(key string) bool {
	return key == "client_config" || key == "configuration" || key == "authentication"
}
