package release

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func TestLimitsOfARenderedChart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		try := func(revision *Revision, takes time.Duration) error {
			_, err := renderWithinLimits(t.Context(), func() (*Revision, error) {
				time.Sleep(takes)
				return revision, nil
			})
			return err
		}
		limittest.BothSides(t, "Size of a manifest", func(size int) error { return try(&Revision{Manifest: strings.Repeat(" ", size)}, 0) })
		limittest.BothSides(t, "Objects of a node", func(count int) error {
			return try(&Revision{Documents: make([]Document, count-1), Hooks: []Hook{{Documents: make([]Document, 1)}}}, 0)
		})
		limit := time.Duration(limittest.Stated(t, "Time to render a chart"))
		require.NoError(t, try(&Revision{}, limit-1))
		require.ErrorContains(t, try(&Revision{}, limit+1), "longer than the limit of "+limit.String())
		time.Sleep(time.Second) // for the abandoned rendering
	})
}
