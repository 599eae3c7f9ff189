package kube

import (
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const maxMessageBytes = 2000

// statusError words a refusal of the server without the values that it dumps:
// a refused Job update prints the whole Pod template, environment included.
type statusError struct{ cause *apierrors.StatusError }

func (e *statusError) Unwrap() error { return e.cause }

func (e *statusError) Error() string {
	status := e.cause.Status()
	message := status.Message
	if apierrors.IsInvalid(e.cause) && status.Details != nil && len(status.Details.Causes) > 0 {
		causes := make([]string, len(status.Details.Causes))
		for i, cause := range status.Details.Causes {
			causes[i] = strings.TrimPrefix(cause.Field+": ", ": ") + withoutDumps(cause.Message)
		}
		message = strings.Join(causes, "; ")
	} else {
		message = withoutDumps(message)
	}
	if apierrors.IsUnauthorized(e.cause) {
		message = "the server refused the credentials"
	}
	if len(message) > maxMessageBytes {
		message = strings.ToValidUTF8(message[:maxMessageBytes], "") + "..."
	}
	return message
}

var (
	// A structure in JSON or Go syntax, up to the last colon that closes it.
	dumpedStructure = regexp.MustCompile(`(?s)Invalid value: (?:"?[\[{]|map\[|&?[a-z0-9]+\.[A-Z]\w*\{).*[\]})]"?: `)
	// The value that a schema mismatch quotes.
	dumpedMismatch = regexp.MustCompile(`(?m)(expected [\w ()]+), got .*$`)
	// The diff that follows a refused Pod update.
	dumpedDiff = regexp.MustCompile(`(?s)\n\s*(?:@@ |--- |&?core\.PodSpec\{).*`)
	// The stretch of the request that older servers quote when they cannot decode it.
	dumpedRequest = regexp.MustCompile(`(?s)(error found in #\d+ byte of ).*`)
)

func withoutDumps(message string) string {
	message = dumpedStructure.ReplaceAllString(message, "Invalid value: ")
	message = dumpedMismatch.ReplaceAllString(message, "$1; put text in quotes, and check the field's type")
	message = dumpedDiff.ReplaceAllString(message, "")
	return dumpedRequest.ReplaceAllString(message, "${1}the object")
}
