package store

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

// onBothStores gives test a way to open one empty place, as often as there are runs.
func onBothStores(t *testing.T, test func(t *testing.T, open func() Store)) {
	t.Parallel()
	t.Run("folder", func(t *testing.T) {
		t.Parallel()
		folder := Folder(t.TempDir())
		test(t, func() Store { return folder })
	})
	t.Run("secrets", func(t *testing.T) {
		p := newPlace(t)
		test(t, func() Store { return p.open() })
	})
}

// begin locks id and saves a deployment.
func begin(t *testing.T, keeper Store, id string) (unlock func()) {
	t.Helper()
	unlock, err := keeper.Lock(t.Context(), id, Holder{Workflow: "install", Host: "laptop", PID: 42})
	require.NoError(t, err)
	t.Cleanup(unlock)
	require.NoError(t, keeper.SaveDeployment(t.Context(), &Deployment{ID: id, Blueprint: &blueprint.Blueprint{File: "first.yaml"}}))
	return unlock
}

// noisy returns an instance that does not compress below size bytes.
func noisy(id string, seed byte, size int) Instance {
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(noise)
	return Instance{ID: id, NodeID: "web", State: Started,
		RuntimeProperties: fmt.Appendf(nil, `{"z":9007199254740993,"seed":%d,"a":"%s"}`, seed, base64.StdEncoding.EncodeToString(noise))}
}

// requireInstances does not print them, since they may be megabytes long.
func requireInstances(t *testing.T, keeper Store, id string, want ...Instance) {
	t.Helper()
	_, got, err := keeper.Load(t.Context(), id)
	require.NoError(t, err)
	slices.SortFunc(got, func(a, b Instance) int { return strings.Compare(a.ID, b.ID) })
	require.True(t, slices.EqualFunc(want, got, sameInstance), "want %d instances, and got %d or other ones", len(want), len(got))
}

func sameInstance(a, b Instance) bool {
	return a.ID == b.ID && a.NodeID == b.NodeID && a.Index == b.Index && a.State == b.State && slices.Equal(a.RuntimeProperties, b.RuntimeProperties)
}

func TestAStoreKeepsReplacesAndForgets(t *testing.T) {
	onBothStores(t, func(t *testing.T, open func() Store) {
		ctx, writer, reader := t.Context(), open(), open()
		_, _, err := reader.Load(ctx, "shop")
		require.ErrorIs(t, err, ErrNotFound)
		begin(t, writer, "shop")
		small, large := noisy("a", 1, 10), noisy("b", 2, 3<<20)
		for _, instance := range []Instance{noisy("a", 3, 10), small, large} {
			require.NoError(t, writer.SaveInstance(ctx, "shop", instance))
		}
		require.NoError(t, writer.SaveDeployment(ctx, &Deployment{ID: "shop", Blueprint: &blueprint.Blueprint{File: "second.yaml"}}))
		requireInstances(t, reader, "shop", small, large)

		require.NoError(t, writer.RemoveInstance(ctx, "shop", "b"))
		require.NoError(t, writer.RemoveInstance(ctx, "shop", "b"))
		requireInstances(t, reader, "shop", small)
		deployment, _, err := reader.Load(ctx, "shop")
		require.NoError(t, err)
		require.Equal(t, "second.yaml", deployment.Blueprint.File)

		require.NoError(t, writer.Remove(ctx, "shop"))
		_, _, err = reader.Load(ctx, "shop")
		require.ErrorIs(t, err, ErrNotFound)
		require.NoError(t, writer.SaveDeployment(ctx, deployment))
		requireInstances(t, reader, "shop")
	})
}

func TestAJournalLivesAndDiesWithItsDeployment(t *testing.T) {
	onBothStores(t, func(t *testing.T, open func() Store) {
		keeper := open()
		journalAfter := func(saved string) string {
			require.NoError(t, keeper.SaveJournal(t.Context(), "shop", json.RawMessage(saved)))
			journal, err := open().LoadJournal(t.Context(), "shop")
			require.NoError(t, err)
			return string(journal)
		}
		require.Empty(t, journalAfter(`[0]`))
		begin(t, keeper, "shop")
		require.Equal(t, `[1]`, journalAfter(`[1]`))
		require.Equal(t, `[2]`, journalAfter(`[2]`))
		requireInstances(t, keeper, "shop")
		require.NoError(t, keeper.Remove(t.Context(), "shop"))
		require.Empty(t, journalAfter(`[3]`))
	})
}

func TestAnyTextIsAnIDAndIsListed(t *testing.T) {
	onBothStores(t, func(t *testing.T, open func() Store) {
		keeper := open()
		listed, err := keeper.List(t.Context())
		require.NoError(t, err)
		require.Empty(t, listed)
		ids := []string{"shop", "Shop", "..", "-", "a/b", "a_b", "a,b=c", "café\n", "日本", strings.Repeat("x", 500)}
		for _, id := range ids {
			begin(t, keeper, id)
			require.NoError(t, keeper.SaveInstance(t.Context(), id, noisy(id, 1, 1)))
		}
		require.NoError(t, keeper.Remove(t.Context(), ids[0]))
		for _, id := range ids[1:] {
			requireInstances(t, keeper, id, noisy(id, 1, 1))
		}
		listed, err = open().List(t.Context())
		require.NoError(t, err)
		require.Equal(t, slices.Sorted(slices.Values(ids[1:])), listed)
	})
}

func TestOneRunHoldsTheLock(t *testing.T) {
	onBothStores(t, func(t *testing.T, open func() Store) {
		unlock := begin(t, open(), "shop")
		_, err := open().Lock(t.Context(), "shop", Holder{})
		require.ErrorAs(t, err, new(*LockedError))
		require.ErrorContains(t, err, `deployment "shop" is locked by install (process 42 on laptop`)
		requireInstances(t, open(), "shop")
		begin(t, open(), "other")
		unlock()
		begin(t, open(), "shop")
	})
}
