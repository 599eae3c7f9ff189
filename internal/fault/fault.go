// Package fault gives an error the two things that a host needs: a stable
// reason, and whether trying again may help.
package fault

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Reason is a short, stable word. Errors of the API server keep the server's own.
type Reason string

// Reasons of our own. docs/troubleshooting.md explains each.
const (
	InvalidParams      Reason = "InvalidParams"
	InvalidProperty    Reason = "InvalidProperty"
	InvalidDefinition  Reason = "InvalidDefinition"
	InvalidTemplate    Reason = "InvalidTemplate"
	InvalidCredentials Reason = "InvalidCredentials"
	InvalidState       Reason = "InvalidState"
	FileNotFound       Reason = "FileNotFound"
	DownloadFailed     Reason = "DownloadFailed"
	RenderMissing      Reason = "RenderMissing"
	LimitExceeded      Reason = "LimitExceeded"
	UnknownKind        Reason = "UnknownKind"
	RemovedAPI         Reason = "RemovedAPI"
	Unreachable        Reason = "Unreachable"
	TLSFailed          Reason = "TLSFailed"
	TokenFailed        Reason = "TokenFailed"
	WebhookUnavailable Reason = "WebhookUnavailable"
	ClusterChanged     Reason = "ClusterChanged"
	OwnershipConflict  Reason = "OwnershipConflict"
	DataLoss           Reason = "DataLoss"
	ReinstallRefused   Reason = "ReinstallRefused"
	NotFound           Reason = "NotFound"
	Terminating        Reason = "NamespaceTerminating"
	ResourceFailed     Reason = "ResourceFailed"
	WaitTimeout        Reason = "WaitTimeout"
	CheckpointFailed   Reason = "CheckpointFailed"
	Interrupted        Reason = "Interrupted"
	Internal           Reason = "Internal"
)

// Error is a classified error. Wrapping it with %w keeps the class.
type Error struct {
	Reason     Reason
	Retryable  bool
	RetryAfter time.Duration
	Err        error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Permanent formats an error that trying again will not mend.
func Permanent(reason Reason, format string, args ...any) error {
	return &Error{Reason: reason, Err: fmt.Errorf(format, args...)}
}

// Transient formats an error that may pass.
func Transient(reason Reason, format string, args ...any) error {
	return &Error{Reason: reason, Retryable: true, Err: fmt.Errorf(format, args...)}
}

// Of returns the outermost class in err. An error with none is permanent and
// Internal, unless a context ended.
func Of(err error) *Error {
	if class, ok := errors.AsType[*Error](err); ok {
		return class
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return &Error{Reason: Interrupted, Retryable: true, Err: err}
	}
	return &Error{Reason: Internal, Err: err}
}

// Is reports whether err has the given reason.
func Is(err error, reason Reason) bool {
	return err != nil && Of(err).Reason == reason
}
