package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// answer is what a call that only looks has said.
type answer struct {
	protocol.Result
	warnings []string
}

func (a *answer) callbacks() protocol.Callbacks {
	a.warnings = nil
	return protocol.Callbacks{
		Log: func(line protocol.Log) {
			if line.Level == protocol.LevelWarning || line.Level == protocol.LevelError {
				a.warnings = append(a.warnings, line.Message)
			}
		},
		// Offered, since it tells the plugin that the inventory is whole.
		Checkpoint: func(json.RawMessage) error { return errors.New("this call may not write") },
	}
}

func (a *answer) accept(reply *protocol.Reply) error {
	if reply.Status == protocol.StatusRetry {
		return &notYet{message: reply.Message, after: seconds(reply.RetryAfter)}
	}
	a.Result = reply.Result
	return nil
}

// ask runs an operation that only looks. It stores nothing.
func (e *execution) ask(ctx context.Context, subject *instance, operation step) (*answer, error) {
	operation.heard = &answer{}
	if err := e.retry(ctx, subject, operation); err != nil {
		return nil, fmt.Errorf("%s: %w", operation.name, err)
	}
	return operation.heard, nil
}

// survey runs a task that only looks on every instance, in no order.
func (e *execution) survey(ctx context.Context, task func(*instance) error) error {
	outcomes := schedule(ctx, make(graph, len(e.instances)), e.slots, func(position int) error { return task(e.instances[position]) })
	if ctx.Err() != nil {
		return fmt.Errorf("%s of %q was interrupted", e.workflow, e.ID)
	}
	var problems []error
	for position, outcome := range outcomes {
		if outcome.err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", e.instances[position].id, outcome.err))
		}
	}
	return errors.Join(problems...)
}
