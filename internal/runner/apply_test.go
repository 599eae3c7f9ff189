package runner

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
)

func TestApplyOfNoFileIsAnError(t *testing.T) {
	t.Parallel()
	_, err := newScripted(t).Apply(t.Context(), shop, ApplyOptions{Manifests: blueprint.Manifests{Namespace: "shop"}})
	require.ErrorContains(t, err, "no manifest to apply")
}
