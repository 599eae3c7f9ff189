package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

// timeline is a journal, with its times as shares of the page's width.
type timeline struct {
	*runner.Journal
	Took   string
	Ticks  []tick
	Tracks []track
	Lines  []logLine
}

type tick struct{ X, Label string }

type track struct {
	Name, Took string
	Outcome    runner.Outcome
	Bars       []bar
}

type bar struct {
	X, Width, Label, Title string
	Outcome                runner.Outcome
}

type logLine struct {
	At, Name, Message string
	Kind              runner.EventKind
}

func chart(journal *runner.Journal) *timeline {
	if journal == nil {
		return nil
	}
	t := &timeline{Journal: journal}
	total := max(journal.End.Sub(journal.Start), time.Millisecond)
	share := func(part time.Duration) float64 { return min(max(100*float64(part)/float64(total), 0), 100) }
	percent := func(share float64) string { return fmt.Sprintf("%.2f%%", share) }
	if !journal.End.IsZero() {
		t.Took = brief(total)
	}
	for at, step := time.Duration(0), tickStep(total); at >= 0 && share(at) < 94; at += step {
		t.Ticks = append(t.Ticks, tick{percent(share(at)), brief(at)})
	}
	names, counts := map[string]string{}, map[string]int{}
	for _, instance := range journal.Instances {
		counts[instance.NodeID]++
	}
	for _, instance := range journal.Instances {
		row := track{Name: instance.NodeID, Outcome: instance.Outcome, Took: string(instance.Outcome)}
		if counts[instance.NodeID] > 1 {
			row.Name = instance.ID
		}
		var busy time.Duration
		for _, operation := range instance.Operations {
			took := operation.End.Sub(operation.Start)
			drawn := bar{
				X: percent(share(operation.Start.Sub(journal.Start))), Width: percent(max(share(took), 0.3)), Outcome: operation.Outcome,
				Title: fmt.Sprintf("%s %s after %s\n%s", operation.Name, operation.Outcome, brief(took), operation.Error),
			}
			if share(took) > float64(len(operation.Name)+2) {
				drawn.Label = operation.Name
			}
			row.Bars, busy = append(row.Bars, drawn), busy+took
		}
		if instance.Outcome == runner.Succeeded && len(row.Bars) == 0 {
			row.Took = "no work"
		} else if instance.Outcome == runner.Succeeded {
			row.Took = brief(busy)
		}
		names[instance.ID], t.Tracks = row.Name, append(t.Tracks, row)
	}
	for _, line := range journal.Log {
		at := fmt.Sprintf("%.2fs", line.Time.Sub(journal.Start).Seconds())
		t.Lines = append(t.Lines, logLine{at, cmp.Or(names[line.InstanceID], line.InstanceID), line.Message, line.Kind})
	}
	return t
}

// tickStep is a round step that gives at most eight ticks.
func tickStep(total time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, time.Second, 6 * time.Second, time.Minute, 6 * time.Minute} {
		for _, count := range []time.Duration{1, 2, 5} {
			if total <= 8*count*unit {
				return count * unit
			}
		}
	}
	return (total/8 + time.Hour).Truncate(time.Hour)
}

func brief(took time.Duration) string {
	switch {
	case took < time.Second:
		return took.Round(time.Millisecond).String()
	case took < time.Minute:
		return took.Round(100 * time.Millisecond).String()
	}
	return took.Round(time.Second).String()
}
