package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestUpdateAndUninstallResumeAfterCtrlC(t *testing.T) {
	u := newUser(t)
	u.with(0, "install", u.node("old", "ConfigMap", "old", "data: {}"))
	interrupt := func(when func() bool, args ...string) {
		p := u.start(args...)
		sandboxtest.Await(t, "the wait of "+args[0], when)
		require.NoError(t, p.Process.Signal(os.Interrupt))
		_, stderr := u.await(p, 1)
		require.Contains(t, stderr, args[0]+` of "app" was interrupted`)
	}

	update := []string{"update", "slow.yaml", "-d", "app", "-i", "namespace=" + u.namespace}
	interrupt(func() bool { return u.has("Pod", "slow") }, update...)
	require.True(t, u.has("ConfigMap", "old"))
	require.NoError(t, replaceInFile(filepath.Join(u.dir, "slow.yaml"), "annotations: {sandbox.cfy-kube.io/simulate: not-ready}", ""))
	u.cluster.Patch(t, "v1", "Pod", u.namespace, "slow", `{"metadata":{"annotations":{"sandbox.cfy-kube.io/simulate":null}}}`)
	u.run(0, update...)
	require.False(t, u.has("ConfigMap", "old"))

	u.cluster.Patch(t, "v1", "ConfigMap", u.namespace, "later", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	interrupt(func() bool {
		return u.cluster.Get(t, "v1", "ConfigMap", u.namespace, "later").GetDeletionTimestamp() != nil
	}, "uninstall", "-d", "app")
	require.Equal(t, map[string]string{"pod": "started", "later": "deleting"}, u.states("app"))
	u.cluster.Patch(t, "v1", "ConfigMap", u.namespace, "later", `{"metadata":{"finalizers":null}}`)
	u.run(0, "uninstall", "-d", "app")
	require.False(t, u.has("Pod", "slow"))
}

func TestASignalThatArrivesTwiceStillStopsCleanly(t *testing.T) {
	u := newUser(t)
	p := u.startSlowInCluster()
	for range 5 {
		require.NoError(t, p.Process.Signal(syscall.SIGTERM))
		time.Sleep(time.Millisecond) // Signals sent together would count as one.
	}
	_, stderr := u.await(p, 1)
	require.Contains(t, stderr, "was interrupted")
	require.Empty(t, u.leases())
}
