package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

func (a *app) list() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the stored deployments",
		Long:    "List the stored deployments. It exits with 1 if one cannot be read, after listing the others.",
		Example: "  cfy-kube list\n  cfy-kube list --state cluster --state-namespace ci --json",
		Args:    takes(),
		RunE: action(func(ctx context.Context, _ []string) error {
			a.flags.deploymentOptional = true
			host, _, err := a.prepare()
			if err != nil {
				return err
			}
			summaries, err := host.List(ctx)
			if err != nil {
				return err
			}
			var unreadable error
			for i, summary := range summaries {
				if summary.Error != "" {
					summaries[i].Error, unreadable = a.clean(summary.Error), exitStatus(ExitFailure)
					_, _ = fmt.Fprintf(a.Stderr, "error: %s\n", indent(summaries[i].Error))
				}
			}
			return cmp.Or(a.printSummaries(summaries), unreadable)
		}),
	}
}

func (a *app) printSummaries(summaries []runner.Summary) error {
	if a.flags.json {
		return a.printJSON(summaries)
	}
	if len(summaries) == 0 {
		return a.printText("No deployments.\n")
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	oneCell := strings.NewReplacer("\n", `\n`, "\t", `\t`)
	cell := func(value string) string { return printable(oneCell.Replace(cmp.Or(value, "?"))) }
	_, _ = fmt.Fprintln(table, "ID\tSOURCE\tINSTANCES")
	for _, summary := range summaries {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", cell(summary.ID), cell(summary.Source), cell(countStates(summary)))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return a.printText(text.String())
}

func countStates(summary runner.Summary) string {
	if summary.Error != "" {
		return "unreadable"
	}
	var counts []string
	for _, state := range slices.Sorted(maps.Keys(summary.Instances)) {
		counts = append(counts, fmt.Sprintf("%d %s", summary.Instances[state], state))
	}
	return cmp.Or(strings.Join(counts, ", "), "none")
}
