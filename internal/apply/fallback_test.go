package apply

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

func TestARecordOfVersion1StillRemovesItsFields(t *testing.T) {
	const stored = `{"version":1,"digest":"0123456789ab","fields":{"f:data":{"f:kept":{},"f:dropped":{}}}}`
	live := &kube.Object{}
	require.NoError(t, json.Unmarshal([]byte(`{"data": {"kept": "a", "dropped": "b", "theirs": "c"}}`), &live.Object))
	engine := &Engine{Holder: NewHolder("tenant", "shop", "web")}
	live.SetAnnotations(map[string]string{"fields.cfy-kube.io/" + engine.Holder.ID(): stored})
	require.Equal(t, "0123456789ab", recordsOf(live)[engine.Holder.ID()].Digest)

	target := engine.patched(&Step{Live: live}, map[string]any{"data": map[string]any{"kept": "z"}})
	require.Equal(t, map[string]any{"kept": "z", "theirs": "c"}, target["data"])
}
