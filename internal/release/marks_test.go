package release

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/apply"
)

func TestTheLabelsOfARevisionNeverChange(t *testing.T) {
	revision := &Revision{Number: 3, Manifest: "kind: ConfigMap", Labels: map[string]string{}}
	holder := apply.NewHolder("", "shop", "web_1")
	(&Release{Holder: holder}).hold(revision)
	revision.setOrigin(Origin{Source: "a", Blueprint: "b", Override: true})
	revision.setStage(stageWait)
	require.Equal(t, map[string]string{
		"cfy-kube.io/holder": holder.ID(), "cfy-kube.io/holder-name": "shop.web_1", "cfy-kube.io/override": "true", "cfy-kube.io/stage": "3.wait",
		"cfy-kube.io/source": "a8066273b11b3e86d87a140885e467d0", "cfy-kube.io/blueprint": "763e46216a8f0a58cdb08e01cb33dd6f",
		"cfy-kube.io/sealed": "db296978c8f96e01f6c97caeda19a965",
	}, revision.Labels)

	copiedByHelm := &Revision{Number: 4, Manifest: "kind: Secret", Labels: revision.Labels}
	require.False(t, copiedByHelm.hasSource("a"))
	require.False(t, copiedByHelm.hasOrigin())
	require.Empty(t, copiedByHelm.stage())
}

func TestSecretsAreKnownByTheirKeys(t *testing.T) {
	require.ElementsMatch(t, []string{"one", "2222", "three", "four"}, SecretsIn(map[string]any{
		"auth":             map[string]any{"rootPassword": "one", "existingSecret": "a-name", "user": "shop"},
		"API_KEY":          2222,
		"secrets":          map[string]any{"db": "three", "name": "a-name"},
		"env":              []any{map[string]any{"name": "GIT_TOKEN", "value": "four"}, map[string]any{"name": "COLOUR", "value": "red"}},
		"imagePullSecrets": []any{map[string]any{"name": "a-name"}},
	}))
}
