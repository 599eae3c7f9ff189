package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// page collects the lines of a diff.
type page struct {
	strings.Builder
	colour bool
}

// line writes one line, coloured by its sign. Nothing in text reaches the terminal as a control.
func (p *page) line(depth int, sign, text string) {
	text = printable(strings.ReplaceAll(text, "\n", `\n`))
	if sign != "" {
		text = sign + " " + text
	}
	codes := map[string]string{"+": "32", "-": "31", "~": "33", "-/+": "35", ">": "36", "!": "1;31", "": "1"}
	if code := codes[sign]; p.colour && code != "" {
		text = "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	p.WriteString(strings.Repeat("  ", depth) + text + "\n")
}

func (a *app) wantsColour() bool {
	file, isFile := a.Stdout.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && allowsColour(a.Env)
}

func allowsColour(env []string) bool {
	return !slices.ContainsFunc(env, func(entry string) bool {
		return entry == "TERM=dumb" || strings.HasPrefix(entry, "NO_COLOR=") && entry != "NO_COLOR="
	})
}

func (a *app) printPlan(plan *runner.Plan) error {
	for i := range plan.Changes {
		a.maskChange(&plan.Changes[i].Change)
	}
	for _, node := range plan.Nodes {
		for i, warning := range node.Warnings {
			node.Warnings[i] = a.redactor.Text(warning)
		}
	}
	if a.flags.json {
		return a.printJSON(plan)
	}
	_, err := io.WriteString(a.Stdout, renderPlan(plan, a.wantsColour()))
	return err
}

func renderPlan(plan *runner.Plan, colour bool) string {
	// A node's id is the name that the user knows, unless it has several instances.
	names, siblings := map[string]string{}, map[string]int{}
	for _, node := range plan.Nodes {
		siblings[node.NodeID]++
	}
	for _, node := range plan.Nodes {
		if names[node.InstanceID] = node.NodeID; siblings[node.NodeID] > 1 {
			names[node.InstanceID] = node.InstanceID
		}
	}
	out := &page{colour: colour}
	for _, node := range plan.Nodes {
		body := &page{colour: colour}
		for _, change := range plan.Changes {
			if change.InstanceID == node.InstanceID {
				body.change(change, names)
			}
		}
		body.notes(node)
		title := names[node.InstanceID]
		switch {
		case node.Added:
			title += " (added)"
		case node.Removed:
			title += " (removed)"
		case body.Len() == 0:
			continue
		}
		if body.Len() > 0 {
			title += ":"
		}
		out.line(0, "", title)
		out.WriteString(body.String() + "\n")
	}
	out.line(0, "", summarize(plan))
	return out.String()
}

func (p *page) notes(node runner.NodePlan) {
	if len(node.KnownAfter) > 0 {
		p.line(1, "?", "known after installing "+strings.Join(node.KnownAfter, ", "))
	}
	if len(node.MayChangeAfter) > 0 {
		p.line(1, "?", "planned on today's attributes; more may be known after updating "+strings.Join(node.MayChangeAfter, ", "))
	}
	for _, warning := range node.Warnings {
		p.line(1, "#", warning)
	}
}

func (p *page) change(change runner.Change, names map[string]string) {
	sign := map[string]string{
		protocol.ActionCreate: "+", protocol.ActionUpdate: "~", protocol.ActionReplace: "-/+", protocol.ActionDelete: "-",
	}[change.Action]
	title := change.String()
	switch {
	case change.MovedTo != "":
		return
	case change.MovedFrom != "":
		if title += " (moved from " + names[change.MovedFrom] + ")"; sign == "" {
			sign = ">"
		}
	case change.Pruned && change.Action == protocol.ActionKeep:
		sign, title = "=", title+" (no longer defined here, and kept)"
	case sign == "" && change.Refusal == "":
		return
	case sign == "":
		sign = "="
	}
	p.line(1, sign, title)
	p.fields(change.Fields)
	if change.Refusal != "" {
		p.line(3, "!", "refused: "+change.Refusal)
	}
}

func summarize(plan *runner.Plan) string {
	counts := map[string]int{}
	var moved, refused, unknown, nodes, writes int
	for _, change := range plan.Changes {
		counts[change.Action]++
		if change.MovedFrom != "" {
			moved++
		}
		if change.Refusal != "" {
			refused++
		}
		if change.Writes() || change.Pruned && change.Action == protocol.ActionKeep {
			writes++
		}
	}
	for _, node := range plan.Nodes {
		if len(node.KnownAfter) > 0 {
			unknown++
		}
		if node.Added || node.Removed {
			nodes++
		}
	}
	title := "Plan"
	switch {
	case plan.Drift != nil && !*plan.Drift:
		return "No drift."
	case plan.Drift != nil:
		title = "Drift"
	case moved+refused+unknown+nodes+writes == 0:
		return "No changes."
	}
	summary := fmt.Sprintf("%s: %d to add, %d to change, %d to replace, %d to move, %d to delete.", title,
		counts[protocol.ActionCreate], counts[protocol.ActionUpdate], counts[protocol.ActionReplace], moved, counts[protocol.ActionDelete])
	if refused > 0 {
		summary += fmt.Sprintf(" Refused: %d.", refused)
	}
	if unknown > 0 {
		summary += fmt.Sprintf(" Nodes not yet known: %d.", unknown)
		if counts[protocol.ActionDelete] > 0 {
			summary += " What they turn out to define moves, and is not deleted."
		}
	}
	return summary
}
