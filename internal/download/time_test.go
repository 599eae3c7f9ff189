package download

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func TestADownloadEndsAtItsTimeLimit(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		get := func(beyond time.Duration) error {
			delay := time.Duration(limittest.Stated(t, "Time of a download")) + beyond
			_, err := Get(t.Context(), "http://127.0.0.1/a.yaml", Options{Transport: limittest.SlowServer(delay)})
			return err
		}
		require.NoError(t, get(-time.Second))
		require.Regexp(t, limittest.Pattern(t, "Time of a download"), get(time.Second))
	})
}
