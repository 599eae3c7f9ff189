package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// leastGrowth is how much the heap may always grow between two collections.
	leastGrowth = 16 << 20
	// firstHeap is the size at which Go first collects, when the percentage is 100.
	firstHeap = 4 << 20
	// leastPercent holds for a large heap, which would double by default.
	leastPercent = 50
)

// paceCollector has a small heap collected less often than Go would, which saves
// time, and a large one more often, which saves memory. GOGC turns it off.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		paceNextCollection(0)
	}
}

func paceNextCollection(live uint64) {
	debug.SetGCPercent(growthPercent(live))
	// Garbage from the start, so its cleanup follows the next collection. A smaller object may never get one.
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		paceNextCollection(sample[0].Value.Uint64())
	}, struct{}{})
}

func growthPercent(live uint64) int {
	return max(leastPercent, int(100*leastGrowth/max(live, firstHeap)))
}
