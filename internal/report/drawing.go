package report

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

const (
	// Past roomyNodes, a card shows only a name, and the table has the objects.
	roomyNodes  = 24
	cardHeading = 50
	objectRow   = 20
	objectRows  = 5
)

// drawing is the topology, ready for SVG.
type drawing struct {
	Width, Height int
	Compact       bool
	Lanes         []lane
	Cards         []card
	Edges         []edge
}

type lane struct {
	box
	Name, Server, Title string
}

type card struct {
	box
	Position             int
	Name, Caption, Title string
	Health               runner.Health
	Rows                 []cardRow
	// Trace repeats a compact card's edges, to light them up under the pointer.
	Trace string
}

type cardRow struct {
	Y          int
	Kind, Name string
	Health     runner.Health
}

type edge struct {
	Path, Title string
	// Connection marks a line to the node that gives the cluster.
	Connection bool
}

func draw(topology runner.Topology) drawing {
	d := drawing{Compact: len(topology.Nodes) > roomyNodes}
	size, gap, reach := box{W: 128, H: 28}, 8, 56
	if !d.Compact {
		size, gap, reach = box{W: 256, H: cardHeading}, 18, 64
	}
	for i, node := range topology.Nodes {
		drawn := card{Position: i, Name: fit(node.ID, 15), Title: node.ID + "\n" + node.Type, Health: node.Health}
		if !d.Compact {
			drawn.Name, drawn.Caption, drawn.Rows = fit(node.ID, 24), fit(caption(node), 32), rowsOf(node)
		}
		if len(drawn.Rows) > 0 {
			size.H = max(size.H, cardHeading+len(drawn.Rows)*objectRow+12)
		}
		d.Cards = append(d.Cards, drawn)
	}
	placed := arrange(topology, size, gap, reach)
	d.Width, d.Height = placed.width, placed.height
	for i, cluster := range topology.Clusters {
		if room := (placed.lanes[i].W - 2*margin) / 7; room > 0 {
			name := fit(cluster.Name, room)
			d.Lanes = append(d.Lanes, lane{placed.lanes[i], name, fit(cluster.Server, room-len(name)-2), cluster.Name + "\n" + cluster.Server})
		}
	}
	for i := range d.Cards {
		d.Cards[i].box = placed.cards[i]
		if !d.Compact && len(d.Cards[i].Rows) == 0 {
			d.Cards[i].Y, d.Cards[i].H = d.Cards[i].Y+(size.H-cardHeading)/2, cardHeading
		}
	}
	positions := positionsOf(topology)
	for i, node := range topology.Nodes {
		for _, link := range node.Relationships {
			target := positions[link.Target]
			path := curve(d.Cards[i].box, d.Cards[target].box, placed.sideways, placed.layerOf[i]-placed.layerOf[target] > 1)
			if d.Compact {
				d.Cards[i].Trace += path
				d.Cards[target].Trace += path
			}
			d.Edges = append(d.Edges, edge{
				Path:       path,
				Title:      node.ID + " " + lastPart(link.Type) + " " + link.Target,
				Connection: slices.ContainsFunc(topology.Clusters, func(cluster runner.TopologyCluster) bool { return cluster.Name == link.Target }),
			})
		}
	}
	return d
}

// rowsOf lists a node's objects, those with trouble first if not all fit.
func rowsOf(node runner.TopologyNode) []cardRow {
	var well, unwell, rows []cardRow
	for _, instance := range node.Instances {
		for _, object := range instance.Objects {
			kind := fit(object.Kind, 21)
			row := cardRow{Kind: kind, Name: fit(object.Name, 32-len(kind)), Health: object.Health}
			if rows = append(rows, row); object.Health == runner.HealthReady {
				well = append(well, row)
			} else {
				unwell = append(unwell, row)
			}
		}
	}
	if hidden := len(rows) - objectRows + 1; hidden > 1 {
		rows = slices.Concat(unwell, well)[:objectRows]
		rows[objectRows-1] = cardRow{Kind: fmt.Sprintf("and %d more", hidden)}
	}
	for i := range rows {
		rows[i].Y = cardHeading + (i+1)*objectRow
	}
	return rows
}

// curve leads from a card back to its target. Across a layer it bows out, round the cards between.
func curve(from, to box, sideways, skips bool) string {
	point := func(along, across int) string { return fmt.Sprint(across, ",", along) }
	if sideways {
		from, to = box{from.Y, from.X, from.H, from.W}, box{to.Y, to.X, to.H, to.W}
		point = func(along, across int) string { return fmt.Sprint(along, ",", across) }
	}
	start, end := from.Y, to.Y+to.H+2
	a, b := from.X+from.W/2, to.X+to.W/2
	if skips && a == b {
		side, bend := a+max(from.W, to.W)/2+margin/2, 36
		return "M" + point(start, a) + "C" + point(start-bend, a) + " " + point(start, side) + " " + point(start-bend, side) +
			"L" + point(end+bend, side) + "C" + point(end, side) + " " + point(end+bend, b) + " " + point(end, b)
	}
	middle := (start + end) / 2
	return "M" + point(start, a) + "C" + point(middle, a) + " " + point(middle, b) + " " + point(end, b)
}

// fit shortens text to about room letters, keeping the end, where similar names differ. SVG cannot do that itself.
func fit(text string, room int) string {
	chars := []rune(text)
	if strings.ContainsFunc(text, func(char rune) bool { return width.LookupRune(char).Kind() == width.EastAsianWide }) {
		room /= 2
	}
	switch {
	case len(chars) <= room:
		return text
	case room < 6:
		return ""
	}
	tail := room / 3
	return string(chars[:room-tail-1]) + "…" + string(chars[len(chars)-tail:])
}
