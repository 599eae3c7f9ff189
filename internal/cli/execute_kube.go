package cli

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// kubeWorkflow passes its parameters on as they were written, for the plugin to read.
func kubeWorkflow(name string) workflow {
	const master = "master"
	verb := workflow{name: name, run: onRunner(func(host *runner.Runner, ctx context.Context, request runner.Request, given parameters) (*runner.Result, error) {
		return host.Kube(ctx, request, name, given.text(master), given)
	})}
	for _, input := range protocol.KubeInputs(name) {
		verb.parameters = append(verb.parameters, parameter{name: input, required: input == master})
	}
	return verb
}
