package report

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

// Mermaid returns a flowchart whose arrows lead from a node to those that it depends on.
func Mermaid(topology runner.Topology) string {
	var chart strings.Builder
	chart.WriteString("flowchart BT\n")
	positions := positionsOf(topology)
	members := make([]strings.Builder, len(topology.Clusters))
	for i, node := range topology.Nodes {
		line := fmt.Sprintf("  n%d[\"%s<br>%s\"]\n", i, mermaidText(node.ID), mermaidText(caption(node)))
		if node.Cluster == nil {
			chart.WriteString(line)
		} else {
			members[*node.Cluster].WriteString("  " + line)
		}
	}
	for i, cluster := range topology.Clusters {
		fmt.Fprintf(&chart, "  subgraph c%d[\"%s\"]\n%s  end\n", i, mermaidText(cluster.Name), members[i].String())
	}
	for i, node := range topology.Nodes {
		for _, link := range node.Relationships {
			fmt.Fprintf(&chart, "  n%d -->|\"%s\"| n%d\n", i, mermaidText(lastPart(link.Type)), positions[link.Target])
		}
	}
	return chart.String()
}

// mermaidText writes as entities all that Mermaid, or the Markdown and HTML in its labels, could obey.
func mermaidText(text string) string {
	chars := []rune(text)
	plain := func(at int) bool {
		return at >= 0 && at < len(chars) && (unicode.IsLetter(chars[at]) || unicode.IsDigit(chars[at]))
	}
	var safe strings.Builder
	for at, char := range chars {
		joins := strings.ContainsRune(" _-", char) && plain(at-1) && plain(at+1)
		// Mermaid finds "direction TB" anywhere in a line, even between quotes.
		if plain(at) || joins && !strings.HasSuffix(safe.String(), "direction") {
			safe.WriteRune(char)
		} else {
			fmt.Fprintf(&safe, "#%d;", char)
		}
	}
	return safe.String()
}

// caption is the line under a node's name.
func caption(node runner.TopologyNode) string {
	if node.Count == 1 {
		return lastPart(node.Type)
	}
	return fmt.Sprintf("%d x %s", node.Count, lastPart(node.Type))
}

func lastPart(dotted string) string {
	if part := dotted[strings.LastIndex(dotted, ".")+1:]; part != "" {
		return part
	}
	return dotted
}
