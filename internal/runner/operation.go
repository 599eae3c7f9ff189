package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	// longestWait bounds one call's wait, and so how long it keeps a slot from others.
	longestWait = 30 * time.Second
	// overrun lets a call whose wait ends at the deadline say what it was waiting for.
	overrun      = 5 * time.Second
	firstBackoff = 250 * time.Millisecond
	lastBackoff  = 8 * time.Second
)

// notYet is the error of a call that may be tried again.
type notYet struct {
	message string
	reason  fault.Reason
	after   time.Duration
}

func (n *notYet) Error() string { return n.message }

// giveUp makes the final error, which keeps the reason of the last attempt.
func (n *notYet) giveUp(format string, args ...any) error {
	if n.reason == "" || n.reason == fault.Interrupted { // The latter is only our own deadline.
		return fmt.Errorf(format, args...)
	}
	return fault.Permanent(n.reason, format, args...)
}

// perform runs one operation until it is done, has failed for good, or is out of time.
func (e *execution) perform(ctx context.Context, subject *instance, operation step) error {
	e.report(subject, EventBegan, operation.name)
	start := time.Now()
	err := e.retry(ctx, subject, operation)
	e.recorder.operation(subject, operation.name, start, err)
	if err != nil {
		return fmt.Errorf("%s: %w", operation.name, err)
	}
	return nil
}

func (e *execution) retry(ctx context.Context, subject *instance, operation step) error {
	var lastMessage string
	var unreachableSince time.Time
	for number, backoff := 0, firstBackoff; ; number, backoff = number+1, min(2*backoff, lastBackoff) {
		began := time.Now()
		err := e.call(ctx, subject, operation, number, &lastMessage)
		if err != nil && ctx.Err() != nil {
			return errInterrupted
		}
		pending, retryable := errors.AsType[*notYet](err)
		if !retryable {
			return err
		}
		if pending.reason != fault.Interrupted || lastMessage == "" {
			lastMessage = pending.message
		}
		if pending.reason != fault.Unreachable && pending.reason != fault.DownloadFailed {
			unreachableSince = time.Time{}
		} else if unreachableSince.IsZero() {
			unreachableSince = began
		}
		if !unreachableSince.IsZero() && time.Since(unreachableSince) >= e.runner.UnreachableTimeout {
			return pending.giveUp("gave up after %s: %s", e.runner.UnreachableTimeout, lastMessage)
		}
		if limit := operation.MaxRetries; limit != nil && *limit >= 0 && number >= *limit {
			return pending.giveUp("gave up after max_retries (%d): %s", *limit, lastMessage)
		}
		// Time spent waiting inside the call counts towards the backoff.
		delay := backoff - time.Since(began)
		if operation.RetryInterval != nil {
			delay = seconds(*operation.RetryInterval)
		}
		if time.Now().Before(e.deadline) {
			e.report(subject, EventRetry, lastMessage)
			if err := e.pause(ctx, min(max(delay, pending.after), time.Until(e.deadline))); err != nil {
				return err
			}
		}
		if !time.Now().Before(e.deadline) {
			return pending.giveUp("timed out: %s", lastMessage)
		}
	}
}

// pause lends the task's slot to others: one of them may make what it waits for.
func (e *execution) pause(ctx context.Context, delay time.Duration) error {
	e.slots.Release(1)
	select {
	case <-ctx.Done():
	case <-time.After(delay):
	}
	// The scheduler frees one slot for each task, so it must be taken back even when interrupted.
	if err := e.slots.Acquire(context.WithoutCancel(ctx), 1); err != nil || ctx.Err() != nil {
		return errInterrupted
	}
	return nil
}

// call makes one attempt, and stores the runtime properties however it ends.
func (e *execution) call(ctx context.Context, subject *instance, operation step, number int, lastMessage *string) error {
	params, err := subject.home.params(subject, operation)
	if err != nil {
		return err
	}
	left := max(time.Until(e.deadline), 0)
	limit := left + overrun
	own := time.Duration(operation.Timeout) * time.Second
	if own > 0 {
		limit = min(limit, own)
	}
	params.WorkflowID, params.RetryNumber = e.workflow, number
	params.Host = protocol.Host{WaitSeconds: new(min(left, longestWait).Seconds()), AmbientCredentials: true}

	attempt, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	client := protocol.Client{Command: e.runner.Plugin, Env: pluginEnv(e.runner.Env, subject.home.Cluster)}
	if operation.heard != nil {
		client.Callbacks = operation.heard.callbacks()
	} else {
		client.Callbacks = e.callbacks(ctx, subject, lastMessage)
	}
	reply, err := e.send(attempt, client, subject, operation.method, params)
	if err == nil && operation.heard != nil {
		return operation.heard.accept(reply)
	}
	if err == nil {
		return e.accept(ctx, subject, reply)
	}
	failure, answered := errors.AsType[*protocol.Error](err)
	if answered && operation.heard == nil {
		if saveErr := e.saveProperties(ctx, subject, failure.Data.RuntimeProperties); saveErr != nil {
			if strings.Contains(failure.Message, saveErr.Error()) { // The checkpoint failed in the same way.
				return saveErr
			}
			return errors.Join(err, saveErr)
		}
	}
	switch {
	case answered && failure.Code != protocol.CodeRetryable:
		return err
	case attempt.Err() != nil && limit == own && !operation.TimeoutRecoverable:
		return fmt.Errorf("exceeded the operation's timeout of %s: %s", own, cmp.Or(*lastMessage, "no answer"))
	case attempt.Err() != nil:
		return &notYet{message: "the cluster did not answer in time", reason: fault.Interrupted}
	case answered:
		return &notYet{message: failure.Message, reason: fault.Reason(failure.Data.Reason), after: seconds(failure.Data.RetryAfter)}
	}
	return err
}

func (e *execution) accept(ctx context.Context, subject *instance, reply *protocol.Reply) error {
	if err := e.saveProperties(ctx, subject, reply.RuntimeProperties); err != nil {
		return err
	}
	e.noteChanges(subject, reply.Result.Changes)
	if reply.Status == protocol.StatusRetry {
		return &notYet{message: reply.Message, after: seconds(reply.RetryAfter)}
	}
	if healthy := reply.Result.Healthy; healthy != nil && !*healthy {
		var unready []string
		for _, object := range reply.Result.Objects {
			if !object.Ready {
				unready = append(unready, object.String()+": "+object.Message)
			}
		}
		return &notYet{message: cmp.Or(strings.Join(unready, "; "), reply.Message)}
	}
	return nil
}

// noteChanges leaves out the "unchanged" with which a retry repeats an earlier change.
func (e *execution) noteChanges(subject *instance, changes []protocol.Change) {
	noted := map[protocol.Object]string{}
	for _, earlier := range e.changes[subject.position] {
		noted[earlier.Object] = earlier.Action
	}
	for _, change := range changes {
		if action, seen := noted[change.Object]; !seen || change.Action != protocol.ActionUnchanged && change.Action != action {
			e.changes[subject.position] = append(e.changes[subject.position], Change{InstanceID: subject.id, Change: change})
		}
	}
}

func (e *execution) callbacks(ctx context.Context, subject *instance, lastMessage *string) protocol.Callbacks {
	return protocol.Callbacks{
		Log: func(line protocol.Log) {
			kind := EventLog
			if line.Level == protocol.LevelWarning || line.Level == protocol.LevelError {
				kind = EventWarning
			}
			e.report(subject, kind, line.Message)
		},
		Progress: func(progress protocol.Progress) {
			if progress.Message != "" {
				*lastMessage = progress.Message
			}
			e.reportProgress(subject, progress)
		},
		Checkpoint: func(properties json.RawMessage) error { return e.saveProperties(ctx, subject, properties) },
	}
}

func seconds(count float64) time.Duration {
	const longest = 24 * 60 * 60 // Keeps the conversion from overflowing.
	return time.Duration(min(count, longest) * float64(time.Second))
}
