package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func TestABoardOf200NodesFitsAnyWindow(t *testing.T) {
	t.Parallel()
	var subjects []runner.Subject
	for i := range 200 {
		subjects = append(subjects, runner.Subject{NodeID: fmt.Sprint("節点", i), InstanceID: fmt.Sprint(i)})
	}
	start := time.Unix(0, 0)
	b := newBoard("install shop", subjects, start)
	for i := range 100 {
		b.hear(runner.Event{Kind: runner.EventDone, InstanceID: fmt.Sprint(i), Message: "started"}, start)
	}
	b.hear(runner.Event{Kind: runner.EventFailed, InstanceID: "120"}, start)
	b.hear(runner.Event{Kind: runner.EventBegan, InstanceID: "150", Message: "create"}, start)
	b.hearObjects("150", []protocol.ObjectProgress{
		{Object: protocol.Object{Kind: "Pod", Name: "web"}, State: protocol.ObjectWaiting, Message: "hunter22\n\x1b[2J"},
	}, start)
	var a app
	a.redactor.Add("hunter22")
	draw := func(columns, rows int) []string {
		return canvas{columns: columns, rows: rows, clean: a.clean, now: start.Add(3 * time.Second)}.draw(b)
	}

	require.Equal(t, []string{
		"✗ 節点120    failed    0.0s",
		"⠋ 節点150    create    3.0s",
		`  ⠋ Pod web  waiting   3.0s  ***\n\u001b[2J`,
		"⠋ install shop: 100/200 done, 1 failed, 1 running, 3.0s (198 not shown)",
	}, draw(80, 4))
	for _, columns := range []int{0, 1, 2, 5, 20, 33, 79} {
		for _, rows := range []int{1, 2, 22, 300} {
			lines := draw(columns, rows)
			require.Len(t, lines, min(rows, 202))
			for _, line := range lines {
				require.LessOrEqual(t, columnsOf(line), columns, line)
			}
			require.NotContains(t, strings.Join(lines, ""), "hun")
		}
	}
}
