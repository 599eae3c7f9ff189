package report

import (
	"fmt"
	"image"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

func (b box) rectangle() image.Rectangle { return image.Rect(b.X, b.Y, b.X+b.W, b.Y+b.H) }

func TestCardsKeepApartInTheirLanesAndLayers(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		topology := runner.Topology{Clusters: make([]runner.TopologyCluster, random.IntN(4))}
		for i := range []int{0, 1, 4, 20, 200}[round%5] {
			node := runner.TopologyNode{ID: strconv.Itoa(i), Count: 1}
			if lane := random.IntN(len(topology.Clusters) + 1); lane < len(topology.Clusters) {
				node.Cluster = &lane
			}
			for range min(i, random.IntN(3)) {
				node.Relationships = append(node.Relationships, runner.TopologyLink{Target: strconv.Itoa(random.IntN(i))})
			}
			topology.Nodes = append(topology.Nodes, node)
		}
		placed := arrange(topology, box{W: 256, H: 90}, 18, 64)
		require.LessOrEqual(t, placed.width, 1300)
		for i, node := range topology.Nodes {
			own := placed.cards[i].rectangle()
			require.True(t, own.In(image.Rect(0, 0, placed.width, placed.height)))
			require.True(t, node.Cluster == nil || own.In(placed.lanes[*node.Cluster].rectangle()))
			require.False(t, slices.ContainsFunc(placed.cards[:i], func(other box) bool { return own.Overlaps(other.rectangle()) }))
			for _, link := range node.Relationships {
				at, _ := strconv.Atoi(link.Target)
				target := placed.cards[at].rectangle()
				require.True(t, placed.sideways && target.Max.X < own.Min.X || !placed.sideways && target.Max.Y < own.Min.Y)
			}
		}
		page, err := Page(&runner.Overview{Topology: topology, Journal: &runner.Journal{}}, "dev")
		require.NoError(t, err)
		require.Equal(t, len(topology.Nodes), strings.Count(string(page), `<g class="node `))
	}
}

func TestMermaidNamesStayText(t *testing.T) {
	t.Parallel()
	entity := regexp.MustCompile(`#\d+;`)
	for _, name := range []string{`a"] --> x["`, "a\nclick n0 call x()", "%%{init: {}}%%", "`**b**`", "_a_", "- a", "#35;", "a|b", "x direction TB", "fa:fa-user", "größe"} {
		written := mermaidText(name)
		require.Regexp(t, `^(#\d+;|[\pL\d]([ _-][\pL\d])*)+$`, written)
		require.NotContains(t, written, "direction ")
		require.Equal(t, name, entity.ReplaceAllStringFunc(written, func(code string) string {
			number, _ := strconv.Atoi(strings.Trim(code, "#;"))
			return fmt.Sprintf("%c", number)
		}))
	}
	require.Equal(t, "flowchart BT\n  subgraph c0[\"end\"]\n    n0[\"end<br>2 x Master\"]\n  end\n", Mermaid(runner.Topology{
		Nodes: []runner.TopologyNode{{ID: "end", Type: "a.Master", Count: 2, Cluster: new(0)}}, Clusters: []runner.TopologyCluster{{Name: "end"}},
	}))
}
