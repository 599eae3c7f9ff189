package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/runner"
)

// verdict is what validate prints with --json.
type verdict struct {
	Valid bool `json:"valid"`
	// Installable says that the runner has no reason to refuse the blueprint.
	Installable bool `json:"installable"`
	*blueprint.Findings
}

func (a *app) validate() *cobra.Command {
	return &cobra.Command{
		Use:   "validate BLUEPRINT",
		Short: "Check a blueprint, with no cluster, inputs or secrets",
		Long: "Check a blueprint and its resource files, and report every problem at once.\n" +
			"What needs a Cloudify manager, or a resource file that is missing, is a warning: install refuses it.",
		Example: "  cfy-kube validate examples/hello-world\n" +
			"  cfy-kube validate shop.yaml --json",
		Args: takes("BLUEPRINT"),
		RunE: action(func(ctx context.Context, args []string) error {
			findings, err := blueprint.Validate(ctx, args[0], runner.CheckTasks)
			if err != nil {
				return err
			}
			result := verdict{Valid: len(findings.Errors) == 0, Findings: findings}
			result.Installable = result.Valid && !slices.ContainsFunc(findings.Warnings, func(p dsltype.Problem) bool { return p.Unsupported })
			if a.flags.json {
				err = a.printJSON(result)
			} else {
				err = a.printVerdict(blueprintFile(args[0]), result)
			}
			if err == nil && !result.Valid {
				return exitStatus(ExitFailure)
			}
			return err
		}),
	}
}

func (a *app) printVerdict(path string, result verdict) error {
	for index, problem := range slices.Concat(result.Errors, result.Warnings) {
		severity := "error"
		if index >= len(result.Errors) {
			severity = "warning"
		}
		text := fmt.Sprintf("%s: %s\n", severity, indent(problem.String()))
		if problem.Text != "" {
			text += fmt.Sprintf("  %4d | %s\n", problem.Line, problem.Text)
		}
		_, _ = fmt.Fprint(a.Stderr, printable(text))
	}
	summary := path + " is valid"
	if !result.Valid {
		summary = path + " has " + problemCount(result.Errors, "error")
	}
	if len(result.Warnings) > 0 {
		summary += ", with " + problemCount(result.Warnings, "warning")
	}
	if result.Valid && !result.Installable {
		summary += "; install would refuse it"
	}
	if result.Errors.Full() || result.Warnings.Full() {
		summary += "; there may be more"
	}
	return a.printText(summary + ".\n")
}

func problemCount(problems dsltype.Problems, noun string) string {
	if len(problems) != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", len(problems), noun)
}
