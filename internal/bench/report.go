package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

type result struct {
	row
	route              string
	rounds             int
	measured, baseline sample
}

// summarize gives the median of each time, and the highest of the rest.
func summarize(samples []sample) sample {
	var summary sample
	var elapsed, cpu []time.Duration
	for _, s := range samples {
		elapsed, cpu = append(elapsed, s.elapsed), append(cpu, s.cpu)
		summary.peakBytes = max(summary.peakBytes, s.peakBytes)
		summary.requests, summary.writes = max(summary.requests, s.requests), max(summary.writes, s.writes)
	}
	summary.elapsed, summary.cpu = median(elapsed), median(cpu)
	return summary
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[len(times)/2] + times[(len(times)-1)/2]) / 2
}

func (s sample) megabytes() float64 { return float64(s.peakBytes) / 1e6 }

func (r result) ratio() float64 { return r.measured.elapsed.Seconds() / r.baseline.elapsed.Seconds() }

// goals words each goal with its outcome.
func (r result) goals() (text string, met bool) {
	var parts []string
	met = true
	judge := func(applies, holds bool, goal string) {
		if applies && !holds {
			met, goal = false, goal+" **missed**"
		}
		if applies {
			parts = append(parts, goal)
		}
	}
	maxRatio := r.maxRatio
	if r.route == remote {
		maxRatio = cmp.Or(r.maxRemoteRatio, maxRatio)
	}
	judge(maxRatio > 0, r.ratio() <= maxRatio, fmt.Sprint(maxRatio))
	met = met || r.route == remote && r.boundByLatency
	judge(r.maxElapsed > 0, r.measured.elapsed < r.maxElapsed, briefly(r.maxElapsed))
	judge(r.maxMegabytes > 0, r.measured.peakBytes > 0 && r.measured.megabytes() <= r.maxMegabytes, fmt.Sprint(r.maxMegabytes, " MB"))
	judge(r.noWrites, r.measured.writes == 0, "no writes")
	return strings.Join(parts, "; "), met
}

func briefly(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprint(d.Round(time.Millisecond).Milliseconds(), " ms")
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// report prints a Markdown table for each route, and fails if a goal is missed.
func report(out io.Writer, results []result) error {
	var missed error
	var text strings.Builder
	for _, route := range []string{direct, remote} {
		heading, lastColumns := "Directly", "CPU | Peak memory"
		if route == remote {
			heading, lastColumns = "With "+briefly(latency)+" added", "Requests per object | Writes"
		}
		header := fmt.Sprintf("| %s | Rounds | cfy-kube | Against | Ratio | Goal | %s |\n|---|---|---|---|---|---|---|---|\n", heading, lastColumns)
		for _, r := range results {
			if r.route != route {
				continue
			}
			goals, met := r.goals()
			if !met {
				missed = errors.New("a goal was missed")
			}
			fmt.Fprintf(&text, "%s| %s | %d | %s | %s: %s | %.2f | %s | %s |\n", header, r.title, r.rounds,
				briefly(r.measured.elapsed), r.row.baseline, briefly(r.baseline.elapsed), r.ratio(), goals, r.costs())
			header = ""
		}
		if header == "" {
			text.WriteString("\n")
		}
	}
	_, err := io.WriteString(out, text.String())
	return errors.Join(missed, err)
}

// costs gives two cells, with kubectl's figures in brackets. Only the proxy can count requests.
func (r result) costs() string {
	cell := func(format func(sample) string) string {
		if !strings.HasPrefix(r.row.baseline, "kubectl") {
			return format(r.measured)
		}
		return fmt.Sprintf("%s (%s)", format(r.measured), format(r.baseline))
	}
	if r.route == remote {
		return cell(func(s sample) string { return fmt.Sprintf("%.3g", float64(s.requests)/float64(r.objects)) }) + " | " +
			cell(func(s sample) string { return fmt.Sprint(s.writes) })
	}
	return cell(func(s sample) string { return briefly(s.cpu) }) + " | " +
		cell(func(s sample) string { return fmt.Sprintf("%.0f MB", s.megabytes()) })
}
