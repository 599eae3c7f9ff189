package report

import (
	"cmp"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

const (
	margin      = 14
	laneHeading = 30
	laneGap     = 16
	// fullWidth is what the page has room for.
	fullWidth = 1120
)

type box struct{ X, Y, W, H int }

// layout places nodes in layers, each after those that it depends on, and in one lane for each cluster.
type layout struct {
	width, height int
	// sideways says that layers run from left to right, and not from top to bottom.
	sideways bool
	layerOf  []int
	cards    []box
	// lanes has one for each cluster, and a last one for the nodes of none.
	lanes []box
}

func positionsOf(topology runner.Topology) map[string]int {
	positions := map[string]int{}
	for i, node := range topology.Nodes {
		positions[node.ID] = i
	}
	return positions
}

// layersOf gives each node its layer. One that depends on nothing stands just before its first dependant.
func layersOf(topology runner.Topology) []int {
	positions := positionsOf(topology)
	layers, firstDependant := make([]int, len(topology.Nodes)), map[int]int{}
	for i, node := range topology.Nodes {
		for _, link := range node.Relationships {
			layers[i] = max(layers[i], layers[positions[link.Target]]+1)
		}
		for _, link := range node.Relationships {
			target := positions[link.Target]
			firstDependant[target] = min(cmp.Or(firstDependant[target], layers[i]), layers[i])
		}
	}
	for target, layer := range firstDependant {
		if layers[target] == 0 {
			layers[target] = layer - 1
		}
	}
	return layers
}

// arrange lays out cards of one size, with gap between neighbours and reach between layers.
func arrange(topology runner.Topology, card box, gap, reach int) layout {
	l := layout{layerOf: layersOf(topology), cards: make([]box, len(topology.Nodes)), lanes: make([]box, len(topology.Clusters)+1)}
	if len(topology.Nodes) == 0 {
		return l
	}
	depth := slices.Max(l.layerOf) + 1
	cells, breadths := make([][][]int, len(l.lanes)), make([]int, len(l.lanes))
	for lane := range cells {
		cells[lane] = make([][]int, depth)
	}
	for i, node := range topology.Nodes {
		lane, layer := len(topology.Clusters), l.layerOf[i]
		if node.Cluster != nil {
			lane = *node.Cluster
		}
		cells[lane][layer] = append(cells[lane][layer], i)
		breadths[lane] = max(breadths[lane], len(cells[lane][layer]))
	}
	l.sideways = depth > 1 && depth*(card.W+reach) <= fullWidth+reach && slices.Max(breadths) <= 4
	if l.sideways {
		l.placeSideways(topology, cells, breadths, card, gap, reach)
	} else {
		l.placeDownwards(topology, cells, breadths, card, gap, reach)
	}
	return l
}

func (l *layout) placeSideways(topology runner.Topology, cells [][][]int, breadths []int, card box, gap, reach int) {
	depth := len(cells[0])
	l.width = 2*margin + depth*(card.W+reach) - reach
	for lane, breadth := range breadths {
		if breadth == 0 {
			continue
		}
		l.lanes[lane] = box{0, l.height, l.width, laneHeading + 2*margin + breadth*(card.H+gap) - gap}
		for layer, members := range cells[lane] {
			l.untangle(topology, members)
			top := l.height + laneHeading + margin/2 + (breadth-len(members))*(card.H+gap)/2
			for at, node := range members {
				l.cards[node] = box{margin + layer*(card.W+reach), top + at*(card.H+gap), card.W, card.H}
			}
		}
		l.height += l.lanes[lane].H + laneGap
	}
	l.height -= laneGap
}

// placeDownwards wraps a layer that is wider than its lane's share of the page.
func (l *layout) placeDownwards(topology runner.Topology, cells [][][]int, breadths []int, card box, gap, reach int) {
	columns := slices.Clone(breadths)
	for {
		l.width = -laneGap
		for lane, count := range columns {
			if count > 0 {
				l.lanes[lane] = box{X: l.width + laneGap, W: 2*margin + count*(card.W+gap) - gap}
				l.width += laneGap + l.lanes[lane].W
			}
		}
		// Narrow the lane that stays the shortest for it.
		narrowed := -1
		for lane, count := range columns {
			if count > 1 && (narrowed < 0 || breadths[lane]*(columns[narrowed]-1) < breadths[narrowed]*(count-1)) {
				narrowed = lane
			}
		}
		if l.width <= fullWidth || narrowed < 0 {
			break
		}
		columns[narrowed]--
	}
	top := laneHeading + margin/2
	for layer := range cells[0] {
		rows := 0
		for lane, count := range columns {
			members := cells[lane][layer]
			if len(members) == 0 {
				continue
			}
			l.untangle(topology, members)
			// Column by column, so that a node stays below its target.
			tall := (len(members) + count - 1) / count
			left := l.lanes[lane].X + margin + (count-(len(members)+tall-1)/tall)*(card.W+gap)/2
			for at, node := range members {
				l.cards[node] = box{left + at/tall*(card.W+gap), top + at%tall*(card.H+gap), card.W, card.H}
			}
			rows = max(rows, tall)
		}
		top += rows*(card.H+gap) - gap + reach
	}
	l.height = top - reach + margin
	for lane := range l.lanes {
		l.lanes[lane].H = l.height
	}
}

// untangle orders a layer by where its targets stand, so that fewer lines cross.
func (l *layout) untangle(topology runner.Topology, members []int) {
	positions, pull := positionsOf(topology), map[int]int{}
	for _, member := range members {
		links := topology.Nodes[member].Relationships
		for _, link := range links {
			target := l.cards[positions[link.Target]]
			if l.sideways {
				target.X = target.Y
			}
			pull[member] += target.X / len(links)
		}
	}
	slices.SortStableFunc(members, func(a, b int) int { return pull[a] - pull[b] })
}
