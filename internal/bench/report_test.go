package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSummaryIsTheMedianTimeAndTheHighestCost(t *testing.T) {
	require.Equal(t, sample{20, 2, 7, 5, 1}, summarize([]sample{{900, 1, 1, 5, 0}, {10, 2, 7, 3, 1}, {20, 9, 2, 3, 0}}))
	require.Equal(t, sample{elapsed: 15}, summarize([]sample{{elapsed: 20}, {elapsed: 10}}))
}

func TestAMissedGoalFails(t *testing.T) {
	for _, c := range []struct {
		goal  row
		route string
		ours  sample
		met   bool
	}{
		{row{maxRatio: 0.2}, direct, sample{elapsed: 20}, true},
		{row{maxRatio: 0.2}, remote, sample{elapsed: 21}, false},
		{row{maxRatio: 0.5, maxRemoteRatio: 0.15}, direct, sample{elapsed: 20}, true},
		{row{maxRatio: 0.5, maxRemoteRatio: 0.15}, remote, sample{elapsed: 20}, false},
		{row{maxMegabytes: 35}, direct, sample{peakBytes: 35e6}, true},
		{row{maxMegabytes: 35}, direct, sample{peakBytes: 36e6}, false},
		{row{maxMegabytes: 35}, direct, sample{}, false},
		{row{maxElapsed: time.Second}, direct, sample{elapsed: time.Second}, false},
		{row{noWrites: true}, remote, sample{requests: 1}, true},
		{row{noWrites: true}, remote, sample{writes: 1}, false},
	} {
		var out strings.Builder
		err := report(&out, []result{{c.goal, c.route, 1, c.ours, sample{elapsed: 100}}})
		require.Equal(t, c.met, err == nil, out.String())
		require.Equal(t, !c.met, strings.Contains(out.String(), "missed"))
	}
}

func TestAMissThatLatencyForcesIsShownAndFailsNothing(t *testing.T) {
	for route, fails := range map[string]bool{direct: true, remote: false} {
		var out strings.Builder
		err := report(&out, []result{{row{maxRatio: 0.2, boundByLatency: true}, route, 1, sample{elapsed: 30}, sample{elapsed: 100}}})
		require.Equal(t, fails, err != nil)
		require.Contains(t, out.String(), "0.2 **missed**")
	}
}

func TestOnlyTheExpectedReplyCountsAsASuccess(t *testing.T) {
	const before = `{"method":"log","params":{}}` + "\n" + `{"params":{"id":1},"id":"c7","method":"checkpoint"}` + "\n"
	for line, done := range map[string]bool{
		`{"id":1,"result":{"status":"done","result":{"changes":[{"action":"create"}]}}}`:  true,
		`{"id":1,"result":{"status":"retry","result":{"changes":[{"action":"create"}]}}}`: false,
		`{"id":1,"result":{"status":"done","result":{"changes":[{"action":"keep"}]}}}`:    false,
		`{"id":1,"result":{"status":"done"}}`:                                             false,
		`{"id":1,"error":{}}`:                                                             false,
		`not JSON`:                                                                        false,
	} {
		var sent strings.Builder
		answer, err := converse([]byte("{}"), &sent, strings.NewReader(before+line+"\n"))
		require.NoError(t, err)
		require.Equal(t, "{}\n"+`{"jsonrpc":"2.0","id":"c7","result":{}}`+"\n", sent.String())
		_, err = answer.done("create", 1)
		require.Equal(t, done, err == nil, line)
	}
}
