package cli

import (
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// reasonsOf lists the words under which docs/troubleshooting.md explains err.
// A workflow's error joins those of its nodes, so there may be several.
func reasonsOf(err error) []string {
	var reasons []string
	switch err := err.(type) { //nolint:errorlint // This is the walk; errors.As would stop at the first.
	case *protocol.Error:
		reasons = []string{err.Data.Reason}
	case *fault.Error:
		reasons = []string{string(err.Reason)}
	case interface{ Unwrap() error }:
		reasons = reasonsOf(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, one := range err.Unwrap() {
			reasons = append(reasons, reasonsOf(one)...)
		}
	}
	slices.Sort(reasons)
	return slices.DeleteFunc(slices.Compact(reasons), func(reason string) bool { return reason == "" })
}
