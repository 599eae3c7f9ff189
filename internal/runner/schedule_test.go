package runner

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
)

func TestAFailureStopsExactlyWhatDependsOnIt(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		size, limit := 1+random.IntN(30), 1+random.IntN(5)
		order, fails, reached := make(graph, size), make([]bool, size), make([]bool, size)
		for task := range order {
			fails[task], reached[task] = random.IntN(6) == 0, true
			for range min(task, random.IntN(3)) {
				before := random.IntN(task)
				order[task] = append(order[task], before)
				reached[task] = reached[task] && reached[before] && !fails[before]
			}
		}
		var mutex sync.Mutex
		running, ended := 0, make([]bool, size)
		outcomes := schedule(t.Context(), order, semaphore.NewWeighted(int64(limit)), func(task int) error {
			mutex.Lock()
			running++
			assert.LessOrEqual(t, running, limit)
			for _, before := range order[task] {
				assert.True(t, ended[before])
			}
			mutex.Unlock()
			runtime.Gosched()
			mutex.Lock()
			defer mutex.Unlock()
			running, ended[task] = running-1, true
			if fails[task] {
				return errors.New("failed")
			}
			return nil
		})
		for task, outcome := range outcomes {
			require.Equal(t, reached[task], outcome.ran)
			require.Equal(t, reached[task] && fails[task], outcome.err != nil)
		}
	}
}

func TestIndependentTasksRunAtOnce(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	all.Add(3)
	outcomes := schedule(t.Context(), make(graph, 3), semaphore.NewWeighted(3), func(task int) error {
		all.Done()
		all.Wait()
		if task == 2 {
			panic("boom")
		}
		return nil
	})
	require.Equal(t, []outcome{{task: 0, ran: true}, {task: 1, ran: true}}, outcomes[:2])
	require.ErrorContains(t, outcomes[2].err, "internal error")
}
