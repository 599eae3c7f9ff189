package main

import "testing"

func TestTheHeapGrowsBy16MiBOrByHalf(t *testing.T) {
	t.Parallel()
	for live, want := range map[uint64]int{0: 400, 4 << 20: 400, 16 << 20: 100, 32 << 20: 50, 8 << 30: 50} {
		if got := growthPercent(live); got != want {
			t.Errorf("with %d MiB in use, the heap may grow by %d%%, want %d%%", live>>20, got, want)
		}
	}
}
