package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

// canvas is the room that one frame of a board has.
type canvas struct {
	columns, rows int
	colour        bool
	clean         func(string) string
	now           time.Time
}

// placed is a row with its claim to the room: lower ranks come first.
type placed struct {
	row
	indent      string
	rank, place int
}

// draw returns at most c.rows lines of at most c.columns, the last of which sums up.
func (c canvas) draw(b *board) []string {
	rows, hidden := choose(b, c.rows-1)
	nameWidth, stateWidth := 0, 0
	for i := range rows {
		r := &rows[i]
		r.name, r.state, r.detail = c.text(r.name), c.text(r.state), c.text(r.detail)
		nameWidth, stateWidth = max(nameWidth, len(r.indent)+columnsOf(r.name)), max(stateWidth, columnsOf(r.state))
	}
	nameWidth = min(nameWidth, c.columns/2, max(c.columns/4, c.columns-stateWidth-len("* ")-len("  ")-len(" 59m59s")))
	var lines []string
	for _, r := range rows {
		lines = append(lines, c.line(r.indent, r.standing, fmt.Sprintf("%s  %s %6s  %s",
			pad(r.name, nameWidth-len(r.indent)), pad(r.state, stateWidth), c.elapsed(r.row), r.detail)))
	}
	return append(lines, c.summary(b, hidden))
}

// choose keeps the rows that matter most, in their order. It counts the instances that it leaves out.
func choose(b *board, room int) (rows []placed, hidden int) {
	for _, instance := range b.instances {
		own := placed{row: instance.row, rank: 3 * int(instance.standing), place: len(rows)}
		if slices.ContainsFunc(instance.objects, func(object *row) bool { return object.standing == running }) {
			own.detail = "" // The objects' rows say it.
		}
		rows = append(rows, own)
		for _, object := range instance.objects {
			rank := own.rank + 1
			if object.standing == done && own.standing == running {
				rank = 3*int(done) - 1
			} else if object.standing == done {
				rank += 3 * int(stopped)
			}
			rows = append(rows, placed{row: *object, indent: "  ", rank: rank, place: len(rows)})
		}
	}
	if len(rows) <= room {
		return rows, 0
	}
	slices.SortStableFunc(rows, func(a, b placed) int {
		if a.rank == b.rank && a.standing == done {
			return b.ended.Compare(a.ended)
		}
		return cmp.Compare(a.rank, b.rank)
	})
	for _, left := range rows[room:] {
		if left.indent == "" {
			hidden++
		}
	}
	rows = rows[:room]
	slices.SortFunc(rows, func(a, b placed) int { return cmp.Compare(a.place, b.place) })
	return rows, hidden
}

func (c canvas) summary(b *board, hidden int) string {
	counts := map[standing]int{}
	for _, instance := range b.instances {
		counts[instance.standing]++
	}
	text := fmt.Sprintf("%d/%d done", counts[done], len(b.instances))
	for _, part := range []struct {
		count int
		word  string
	}{{counts[failed], "failed"}, {counts[running], "running"}, {counts[stopped], "left"}} {
		if part.count > 0 {
			text += fmt.Sprintf(", %d %s", part.count, part.word)
		}
	}
	whole := row{standing: running, began: b.began, ended: c.now}
	if b.over && counts[done] == len(b.instances) {
		whole.standing = done
	} else if b.over {
		whole.standing = failed
	}
	text = fmt.Sprintf("%s: %s, %s", shorten(c.text(b.title), c.columns/2), text, c.elapsed(whole))
	if hidden > 0 {
		text += fmt.Sprintf(" (%d not shown)", hidden)
	}
	return c.line("", whole.standing, text)
}

func (c canvas) line(indent string, standing standing, text string) string {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	turn := spinner[c.now.UnixMilli()/frameInterval.Milliseconds()%int64(len(spinner))]
	mark := [...]string{running: string(turn), failed: "✗", done: "✓", queued: "·", stopped: "-"}[standing]
	line := shorten(strings.TrimRight(indent+mark+" "+text, " "), c.columns)
	if !c.colour {
		return line
	}
	code := [...]string{running: "36", failed: "31", done: "32", queued: "2", stopped: "33"}[standing]
	return strings.Replace(line, mark, "\x1b["+code+"m"+mark+"\x1b[0m", 1)
}

// text masks before anything is cut, since half a secret would not be recognised.
func (c canvas) text(text string) string { return oneLine(c.clean(text)) }

func (c canvas) elapsed(r row) string {
	switch {
	case r.began.IsZero():
		return ""
	case r.standing == running:
		r.ended = c.now
	}
	took := r.ended.Sub(r.began)
	if took < time.Minute {
		return fmt.Sprintf("%.1fs", took.Seconds())
	}
	return took.Round(time.Second).String()
}

func columnsOf(text string) (columns int) {
	for _, char := range text {
		switch kind := width.LookupRune(char).Kind(); {
		case unicode.Is(unicode.Mn, char):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}

func shorten(text string, columns int) string {
	if columnsOf(text) <= columns {
		return text
	}
	used := 0
	for at, char := range text {
		if used += columnsOf(string(char)); used >= columns && columns > 0 {
			return text[:at] + "…"
		}
	}
	return ""
}

func pad(text string, columns int) string {
	text = shorten(text, columns)
	return text + strings.Repeat(" ", max(columns-columnsOf(text), 0))
}
