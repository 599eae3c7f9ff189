package cli

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func TestEachReasonOfAWorkflowIsListedOnce(t *testing.T) {
	t.Parallel()
	answer := func(reason string) error {
		return fmt.Errorf("web: %w", &protocol.Error{Data: protocol.ErrorData{Reason: reason}})
	}
	nodes := errors.Join(answer("Forbidden"), fault.Permanent(fault.DataLoss, "%w", answer("Inner")), answer(""), answer("Forbidden"))
	require.Equal(t, []string{"DataLoss", "Forbidden"}, reasonsOf(failure{fmt.Errorf("install: %w", nodes)}))
	require.Empty(t, reasonsOf(errors.New("no such deployment")))
}
