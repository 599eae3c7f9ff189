package store

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
)

func saved(t *testing.T, folder Folder, id string) Instance {
	t.Helper()
	unlock, err := folder.Lock(t.Context(), id, Holder{})
	require.NoError(t, err)
	defer unlock()
	instance := Instance{ID: id + "_abc123", NodeID: id, State: Started, RuntimeProperties: json.RawMessage(`{"z":9007199254740993,"a":1}`)}
	require.NoError(t, folder.SaveDeployment(t.Context(), &Deployment{ID: id, Blueprint: &blueprint.Blueprint{}}))
	require.NoError(t, folder.SaveInstance(t.Context(), id, instance))
	return instance
}

func TestAnIDIsTextAndFilesArePrivate(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	folder := Folder(filepath.Join(parent, "state"))
	ids := []string{"shop", "Shop", "..", "../../out", "/abs", `a\b`, "a/b", "a_b", "café", "CON", strings.Repeat("x", 500)}
	want := map[string]Instance{}
	for _, id := range ids {
		want[id] = saved(t, folder, id)
	}
	require.NoError(t, filepath.WalkDir(parent, func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		if path != parent && runtime.GOOS != "windows" {
			require.True(t, strings.HasPrefix(path, string(folder)), path)
			info, err := entry.Info()
			require.NoError(t, err)
			require.Zero(t, info.Mode().Perm()&0o077, path)
		}
		return nil
	}))
	require.FileExists(t, filepath.Join(string(folder), ".gitignore"))
	for _, id := range ids {
		_, instances, err := folder.Load(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, []Instance{want[id]}, instances)
		require.NoError(t, folder.Remove(t.Context(), id))
		_, _, err = folder.Load(t.Context(), id)
		require.ErrorIs(t, err, ErrNotFound)
	}
}

func TestASecondRunLearnsWhoHoldsTheLock(t *testing.T) {
	t.Parallel()
	folder := Folder(t.TempDir())
	saved(t, folder, "shop")
	unlock, err := folder.Lock(t.Context(), "shop", Holder{Workflow: "install", Host: "laptop", PID: 42})
	require.NoError(t, err)

	_, err = folder.Lock(t.Context(), "shop", Holder{})
	require.ErrorContains(t, err, `deployment "shop" is locked by install (process 42 on laptop`)
	_, _, err = folder.Load(t.Context(), "shop")
	require.NoError(t, err, "reading needs no lock")
	saved(t, folder, "other")

	unlock()
	saved(t, folder, "shop")
}

func TestARecordThatCannotBeReadIsNeverPassedOver(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		`{"format":2,"record":[]}`:           "has state format 2, and this cfy-kube reads up to 1",
		`{"format":1,"rec`:                   "is damaged",
		``:                                   "is damaged",
		`{}`:                                 "names no format",
		`{"format":1,"record":{"id":"odd"}}`: `the record of "odd"`,
	} {
		folder := Folder(t.TempDir())
		instance := saved(t, folder, "shop")
		for _, path := range []string{folder.instanceFile("shop", instance.ID), folder.deploymentFile("shop")} {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
			_, _, err := folder.Load(t.Context(), "shop")
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, path)
			require.NotErrorIs(t, err, ErrNotFound)
		}
	}
}

func TestARevisionWithNoBlueprintIsDamage(t *testing.T) {
	t.Parallel()
	folder := Folder(t.TempDir())
	require.NoError(t, folder.SaveDeployment(t.Context(), &Deployment{ID: "shop", Blueprint: &blueprint.Blueprint{}, Former: []Revision{{}}}))
	_, _, err := folder.Load(t.Context(), "shop")
	require.ErrorContains(t, err, "it holds no whole blueprint")
}

func TestAWriteCutShortIsIgnored(t *testing.T) {
	t.Parallel()
	folder := Folder(t.TempDir())
	want := saved(t, folder, "shop")
	require.NoError(t, os.WriteFile(filepath.Join(folder.instances("shop"), ".writing-1"), []byte(`{"form`), 0o600))
	_, instances, err := folder.Load(t.Context(), "shop")
	require.NoError(t, err)
	require.Equal(t, []Instance{want}, instances)
}
