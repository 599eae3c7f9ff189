package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

type result struct {
	scenario
	oursSample, kubectlSample sample
}

// summarize gives the median time and the highest peak.
func summarize(samples []sample) sample {
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.elapsed, b.elapsed) })
	summary := sample{elapsed: (samples[len(samples)/2].elapsed + samples[(len(samples)-1)/2].elapsed) / 2}
	for _, sample := range samples {
		summary.peakBytes = max(summary.peakBytes, sample.peakBytes)
	}
	return summary
}

func (s sample) megabytes() float64    { return float64(s.peakBytes) / 1e6 }
func (s sample) milliseconds() float64 { return s.elapsed.Seconds() * 1000 }

// report prints the table, and fails if a goal is missed.
func report(out io.Writer, results []result) error {
	var missed error
	var rows strings.Builder
	rows.WriteString("Scenario\tcfy-kube\tkubectl\tRatio\tGoal\tPeak memory\tGoal\tkubectl's peak\tGoals\n")
	for _, r := range results {
		ours, theirs := r.oursSample, r.kubectlSample
		ratio, outcome := ours.milliseconds()/theirs.milliseconds(), "met"
		if ratio > r.maxRatio || ours.peakBytes == 0 || ours.megabytes() >= r.maxMegabytes {
			outcome, missed = "MISSED", errors.New("a goal was missed")
		}
		fmt.Fprintf(&rows, "%s\t%.1f ms\t%.1f ms\t%.3f\t<= %.2f\t%.1f MB\t< %.0f MB\t%.1f MB\t%s\n", r.name,
			ours.milliseconds(), theirs.milliseconds(), ratio, r.maxRatio, ours.megabytes(), r.maxMegabytes, theirs.megabytes(), outcome)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, rows.String())
	return errors.Join(missed, err, table.Flush())
}
