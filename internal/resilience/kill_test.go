package resilience

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// playUntil plays rounds in one namespace, each as a subtest, so that only a failed round's log is long.
func playUntil(t *testing.T, stream int, build func(*world) host, template round, enough func() bool) {
	w := newWorld(t, sandboxtest.Shared(t))
	template.others = w.populate()
	seeds := seeded(t, stream)
	for number := 0; !enough(); number++ {
		require.Less(t, uint64(number), 100+setting(t, "CFY_KUBE_KILLS", 0)+setting(t, "CFY_KUBE_FAULTS", 0), "too few kills or faults land")
		passed := t.Run("round", func(t *testing.T) {
			r := template
			r.world = &world{w.Cluster, t, w.namespace, w.proxy}
			r.host, r.random = build(r.world), fork(seeds)
			r.play()
		})
		if !passed {
			return
		}
	}
	w.requireNoChildren()
}

func TestAKillAtAnyPointLosesNothing(t *testing.T) {
	t.Parallel()
	share := (int(setting(t, "CFY_KUBE_KILLS", 36)) + len(hosts) - 1) / len(hosts)
	for stream, host := range hosts {
		t.Run(host.name, func(t *testing.T) {
			t.Parallel()
			kills, total := map[string]int{}, 0
			landed := func(operation string) { kills[operation]++; total++ }
			playUntil(t, stream, host.build, round{weather: calm, landed: landed}, func() bool { return total >= share && len(kills) == 3 })
			t.Logf("kills that landed on the %s: %d, %v", host.name, total, kills)
		})
	}
}

// storm fails a tenth of all requests, in each way by turns.
func storm(random *rand.Rand, failed *atomic.Int64) faultproxy.Hook {
	faults := []faultproxy.Fault{
		faultproxy.DropAfter, faultproxy.DropBefore, faultproxy.TooManyRequests, faultproxy.InternalError, faultproxy.Unavailable,
	}
	return func(faultproxy.Request) faultproxy.Action {
		action := jitter(random)
		if random.IntN(10) == 0 {
			action.Fault = faults[int(failed.Add(1))%len(faults)]
		}
		return action
	}
}

func TestATenthOfAllRequestsMayFail(t *testing.T) {
	t.Parallel()
	faults := int64(setting(t, "CFY_KUBE_FAULTS", 15))
	for stream, host := range hosts {
		for name, landed := range map[string]func(string){host.name: nil, host.name + "-killed-too": func(string) {}} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				var failed atomic.Int64
				template := round{weather: storm(seeded(t, 100+stream), &failed), landed: landed}
				playUntil(t, 200+stream, host.build, template, func() bool { return failed.Load() >= faults })
				t.Logf("failed requests of the %s: %d", name, failed.Load())
			})
		}
	}
}
