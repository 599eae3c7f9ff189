package plugin

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/cfy-kube/cfy-kube/operations"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// methods holds every method but describe.
var methods = map[string]method{
	protocol.MethodCreate:                   operation(operations.Create),
	protocol.MethodRead:                     operation(operations.Read),
	protocol.MethodUpdateResourceDefinition: operation(operations.UpdateResourceDefinition),
	protocol.MethodUpdate:                   operation(operations.Update),
	protocol.MethodPlan:                     operation(operations.Plan),
	protocol.MethodCheckDrift:               operation(operations.CheckDrift),
	protocol.MethodHeal:                     operation(operations.Heal),
	protocol.MethodDelete:                   operation(operations.Delete),
	protocol.MethodCheckStatus:              operation(operations.CheckStatus),
	protocol.MethodDoctor:                   operation(operations.Doctor),
	protocol.MethodKubeRun:                  operation(operations.KubeRun),
	protocol.MethodKubeExpose:               operation(operations.KubeExpose),
	protocol.MethodKubeStop:                 operation(operations.KubeStop),
	protocol.MethodKubeDelete:               operation(operations.KubeDelete),
}

// method prepares one call.
type method func(protocol.Params, operations.Host) job

// job is a prepared call. Its state can be taken while it runs, or after it has panicked.
type job struct {
	run    func(context.Context) (operations.Outcome, error)
	state  func() json.RawMessage
	redact func(string) string
}

func operation(run operations.Func) method {
	return func(params protocol.Params, host operations.Host) job {
		call := operations.NewCall(params, host)
		return job{
			run:    func(ctx context.Context) (operations.Outcome, error) { return run(ctx, call) },
			state:  call.RuntimeProperties,
			redact: call.Redact,
		}
	}
}

func methodNames() []string {
	return append([]string{protocol.MethodDescribe}, slices.Sorted(maps.Keys(methods))...)
}
