package blueprint

import (
	"context"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
)

// Findings are what Validate has to say, each list by file and line.
type Findings struct {
	// Errors are wrong on any host.
	Errors dsltype.Problems `json:"errors"`
	// Warnings tell of what has no effect, or is Unsupported.
	Warnings dsltype.Problems `json:"warnings"`
}

// Validate checks a blueprint with no cluster, inputs or secrets. Its error
// says that the check could not be made. A host's checks say why it cannot run a node's operations.
func Validate(ctx context.Context, path string, hostChecks ...func(*Node) error) (*Findings, error) {
	l, err := read(ctx, path)
	if err == nil {
		l.checkResources(ctx)
		l.askHost(hostChecks)
		err = ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	findings := &Findings{Errors: dsltype.Problems{}, Warnings: dsltype.Problems{}}
	for index, problem := range slices.Concat(l.problems, l.warnings) {
		problem.Text = excerpt(l.texts[problem.File], problem.Line)
		if problem.Unsupported || index >= len(l.problems) {
			findings.Warnings = append(findings.Warnings, problem)
		} else {
			findings.Errors = append(findings.Errors, problem)
		}
	}
	findings.Errors.Sort()
	findings.Warnings.Sort()
	return findings, nil
}

func (l *loader) askHost(checks []func(*Node) error) {
	for _, node := range l.blueprint.Nodes {
		for _, check := range checks {
			if err := check(node); err != nil {
				l.problems.Refuse(l.section("node_templates").items[node.ID].Get("interfaces"), "%v", err)
			}
		}
	}
}
