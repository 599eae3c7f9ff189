package ready

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestALongWaitGathersItsChanges(t *testing.T) {
	t.Parallel()
	for count, wantAtMost := range map[int]int{20: 21, 5000: 110} {
		synctest.Test(t, func(t *testing.T) {
			reports, lastDone := 0, 0
			progress := func(done int, _ []Status, _ string) { reports, lastDone = reports+1, done }
			w := newWaiter(nil, make([]Target, count), Options{Progress: progress}, readiness{})
			go func() {
				for _, entry := range w.entries {
					time.Sleep(time.Millisecond)
					w.update(entry, func(known *knowledge) { known.verdict = verdict{state: Ready} })
				}
			}()
			w.reportUntilOver(t.Context())
			if lastDone != count || reports > wantAtMost {
				t.Errorf("%d objects: %d reports, the last with %d done; want at most %d, the last with all", count, reports, lastDone, wantAtMost)
			}
		})
	}
}
