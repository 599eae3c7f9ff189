package resilience

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// jitter shuffles the order of concurrent requests.
func jitter(random *rand.Rand) faultproxy.Action {
	return faultproxy.Action{Delay: time.Duration(random.IntN(5_000)) * time.Microsecond}
}

func TestASharedObjectIsPresentExactlyWhileOneHoldsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.Shared(t))
	random, delays := seeded(t, 300), seeded(t, 301)
	w.proxy.SetHook(func(request faultproxy.Request) faultproxy.Action {
		action := jitter(delays)
		if request.Writes() {
			// This widens the gap after the read that the write rests on.
			action.Delay *= 8
		}
		if request.Writes() && delays.IntN(10) == 0 {
			action.Fault = faultproxy.DropAfter
		}
		return action
	})
	instances := []*hosttest.Instance{w.node(shared), w.node(shared)}
	instances[1].NoCheckpoints = true
	var holds [2]bool
	var uid types.UID
	for number := range 60 {
		held := holds
		// Mostly both change sides, which is a race; otherwise one repeats itself.
		for i := range holds {
			holds[i] = holds[i] != (random.IntN(5) > 0)
		}
		story := fmt.Sprintf("round %d, holders from %v to %v", number, held, holds)
		var group errgroup.Group
		for i, instance := range instances {
			group.Go(func() error {
				reply, err := instance.Call(t.Context(), map[bool]string{true: "create", false: "delete"}[holds[i]])
				if err == nil && reply.Status != protocol.StatusDone {
					return fmt.Errorf("not done: %s", reply.Message)
				}
				return err
			})
		}
		require.NoError(t, group.Wait(), story)

		live := w.Get(t, "v1", "ConfigMap", w.namespace, shared.name)
		if !holds[0] && !holds[1] {
			require.Nil(t, live, story)
			continue
		}
		require.NotNil(t, live, story)
		require.Equal(t, map[string]any{"for": "everyone"}, live.Object["data"], story)
		require.Len(t, live.GetLabels(), map[bool]int{true: 2, false: 1}[holds[0] && holds[1]], story)
		if held[0] && holds[0] || held[1] && holds[1] {
			require.Equal(t, uid, live.GetUID(), "deleted under its holder in %s", story)
		}
		uid = live.GetUID()
	}
}
