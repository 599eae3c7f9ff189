package kube

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// Reasons of the API server that callers act on.
const (
	ReasonInvalid      = fault.Reason(metav1.StatusReasonInvalid)
	ReasonBadRequest   = fault.Reason(metav1.StatusReasonBadRequest)
	ReasonConflict     = fault.Reason(metav1.StatusReasonConflict)
	ReasonForbidden    = fault.Reason(metav1.StatusReasonForbidden)
	ReasonUnauthorized = fault.Reason(metav1.StatusReasonUnauthorized)
)

// Apply answers 500 for a document that does not fit the kind's schema.
var schemaMismatchWords = []string{
	"failed to create typed patch object",
	"failed to create manager for existing fields",
	"failed to convert new object",
	"failed to convert merged object",
	"error decoding YAML",
	"cannot unmarshal",
}

// A server that has just started answers 403 until it has loaded its roles.
const warmUp = 10 * time.Second

func (c *Client) classify(err error) *fault.Error {
	if errors.Is(err, syscall.ECONNREFUSED) {
		c.lastRefused.Store(time.Now().UnixNano())
	}
	class := classify(err)
	if class.Reason == ReasonForbidden && time.Since(time.Unix(0, c.lastRefused.Load())) < warmUp {
		class.Retryable = true
	}
	if class.Reason == ReasonUnauthorized {
		class.Err = c.credential().explainRefusal(class.Err)
	}
	return class
}

func classify(err error) *fault.Error {
	if class, ok := errors.AsType[*fault.Error](err); ok {
		return class
	}
	if statusErr, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return classifyStatus(statusErr)
	}
	return classifyConnection(err)
}

func classifyStatus(err *apierrors.StatusError) *fault.Error {
	status := err.Status()
	class := &fault.Error{Reason: fault.Reason(status.Reason), Err: &statusError{err}}
	if class.Reason == "" {
		class.Reason = fault.Reason(metav1.StatusReasonInternalError)
	}
	if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
		class.RetryAfter = time.Duration(seconds) * time.Second
	}
	switch {
	case apierrors.HasStatusCause(err, "NamespaceTerminating"):
		class.Reason, class.Retryable = fault.Terminating, true
	case strings.Contains(status.Message, "failed calling webhook"):
		class.Reason, class.Retryable = fault.WebhookUnavailable, true
	case status.Code == http.StatusInternalServerError && containsAny(status.Message, schemaMismatchWords...):
		class.Reason = ReasonInvalid
	case status.Code == http.StatusInternalServerError && containsAny(status.Message, "request is too large", "larger than max"):
		class.Reason = fault.Reason(metav1.StatusReasonRequestEntityTooLarge)
	case status.Code >= http.StatusInternalServerError, status.Code == http.StatusTooManyRequests,
		status.Code == http.StatusRequestTimeout:
		class.Retryable = true
	}
	return class
}

func worthRepeating(class *fault.Error, attempt int) bool {
	switch {
	case class.Reason == ReasonUnauthorized:
		// A 401 makes the transport renew its token, but it does not replay.
		return attempt == 1
	case class.Reason == fault.Terminating, class.Reason == fault.WebhookUnavailable, errors.Is(class, errNoAnswer), errors.Is(class, context.DeadlineExceeded):
		// These take longer to pass than a backoff lasts; the caller knows how long it may wait.
		return false
	}
	return class.Retryable && attempt < maxAttempts && class.RetryAfter <= maxRetryAfter
}

// IsNotFound reports any 404: the object, its namespace or its whole resource is absent.
func IsNotFound(err error) bool { return apierrors.IsNotFound(err) }

// IsNotServed reports a 404 for the resource itself. It says nothing of the
// object, which may live on under another version.
func IsNotServed(err error) bool {
	statusErr, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !IsNotFound(err) {
		return false
	}
	details := statusErr.Status().Details
	return details == nil || details.Name == "" || apierrors.IsUnexpectedServerError(err)
}

// IsGone reports a 404 for the very object that was asked for, or for its namespace.
func IsGone(err error) bool { return IsNotFound(err) && !IsNotServed(err) }

// IsForbidden reports a 403 for lack of permission or by an admission rule.
func IsForbidden(err error) bool { return fault.Is(err, ReasonForbidden) }

// IsConflict reports a failed precondition or a field conflict.
func IsConflict(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// Causes returns the field-level causes that the server gave for err.
func Causes(err error) []metav1.StatusCause {
	if statusErr, ok := errors.AsType[*apierrors.StatusError](err); ok && statusErr.Status().Details != nil {
		return statusErr.Status().Details.Causes
	}
	return nil
}

func containsAny(text string, words ...string) bool {
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}
