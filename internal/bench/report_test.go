package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSummaryIsTheMedianTimeAndTheHighestPeak(t *testing.T) {
	require.Equal(t, sample{20, 7}, summarize([]sample{{900, 1}, {10, 7}, {20, 2}}))
	require.Equal(t, sample{15, 2}, summarize([]sample{{20, 1}, {10, 2}}))
}

func TestAMissedGoalFails(t *testing.T) {
	for ours, met := range map[sample]bool{{20, 30e6}: true, {26, 30e6}: false, {20, 40e6}: false, {20, 0}: false} {
		var out strings.Builder
		err := report(&out, []result{{scenarios()[0], ours, sample{100, 50e6}}})
		require.Equal(t, met, err == nil, out.String())
		require.Equal(t, !met, strings.Contains(out.String(), "MISSED"))
	}
}

func TestOnlyDoneCountsAsASuccess(t *testing.T) {
	isReply, err := checkDone([]byte(`{"method":"log"}`))
	require.NoError(t, err)
	require.False(t, isReply)
	for line, done := range map[string]bool{`{"result":{"status":"done"}}`: true, `{"result":{"status":"retry"}}`: false, `{"error":{}}`: false} {
		isReply, err := checkDone([]byte(line))
		require.True(t, isReply)
		require.Equal(t, done, err == nil, line)
	}
}
