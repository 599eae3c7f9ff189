package cli

import (
	"context"
	"maps"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

type helmMethod func(*runner.Runner, context.Context, runner.Request, string, map[string]any) (*runner.Result, error)

func upgradeRelease() workflow {
	return helmWorkflow(runner.WorkflowUpgradeRelease, (*runner.Runner).UpgradeRelease,
		parameter{name: "chart"}, parameter{name: "set_values", parsed: true}, parameter{name: "values_file"})
}

func updateRepositories() workflow {
	return helmWorkflow(runner.WorkflowUpdateRepositories, (*runner.Runner).UpdateRepositories)
}

// helmWorkflow passes on each parameter but the instance's name as an input.
func helmWorkflow(name string, method helmMethod, own ...parameter) workflow {
	return workflow{
		name:       name,
		parameters: append([]parameter{{name: parameterInstance}, {name: "flags", parsed: true}}, own...),
		run: onRunner(func(host *runner.Runner, ctx context.Context, request runner.Request, given parameters) (*runner.Result, error) {
			inputs := maps.Clone(given)
			delete(inputs, parameterInstance)
			return method(host, ctx, request, given.text(parameterInstance), inputs)
		}),
	}
}
