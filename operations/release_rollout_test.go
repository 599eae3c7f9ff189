package operations_test

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func hookJob(name, events, spec, simulate string) string {
	return job(fmt.Sprintf(`name: %s, annotations: {helm.sh/hook: "%s"}`, name, events), spec, simulate)
}

func TestReleaseWaitsForASlowHookAcrossCalls(t *testing.T) {
	w := newWorld(t)
	after := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: after, annotations: {helm.sh/hook: 'post-install,post-delete'}}"
	node := w.helmNode(colourMap(), after, hookJob("migrate", "pre-install", "backoffLimit: 0", "run"))
	node.Checkpoint = func(json.RawMessage) error { return errors.New("the disk is full") }
	node.Fails("create", protocol.CodeRetryable, "CheckpointFailed")
	require.Empty(t, w.revisions())
	node.Checkpoint = nil

	node.Wait(0).Retries("create")
	first := w.get("Job", "migrate").GetUID()
	node.Params.RetryNumber = 1
	node.Retries("create")
	require.Equal(t, []string{"pending-install"}, w.revisions())
	require.Nil(t, w.get("ConfigMap", "settings"))
	w.finishThePod()
	node.Wait(60).Done("create")
	require.Equal(t, first, w.get("Job", "migrate").GetUID(), "the hook ran once")
	require.Equal(t, []string{"deployed"}, w.revisions())
	installed := w.get("ConfigMap", "after").GetUID()
	node.Done("delete")
	require.NotEqual(t, installed, w.get("ConfigMap", "after").GetUID())
}

func TestReleaseRollsAFailedUpgradeBack(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(colourMap()).values("colour: red")
	node.Done("create")
	node.templates(colourMap(), configMap("extra", ""), hookJob("check", "post-upgrade", "backoffLimit: 0", "fail")).values("colour: blue")
	require.Regexp(t, "post-upgrade hook check failed.*rolled back", node.Refuses("update", "ResourceFailed"))
	require.Equal(t, []string{"superseded", "failed", "deployed"}, w.revisions())
	require.Equal(t, "red", w.colour())
	require.Nil(t, w.get("ConfigMap", "extra"))

	node.templates(colourMap(), deployment("web", "web:1", "not-ready")).values("colour: blue", "{name: timeout, value: 1ms}")
	require.Contains(t, node.Refuses("update", "WaitTimeout"), "roll")
	require.Equal(t, "red", w.colour())
}

func TestReleaseReportsAFailedUpgradeWhenItsSlowRollbackEnds(t *testing.T) {
	w := newWorld(t)
	slow := hookJob("restore", "pre-rollback", "backoffLimit: 0", "run")
	node := w.helmNode(colourMap(), slow).values("colour: red")
	node.Done("create")
	node.templates(colourMap(), deployment("web", "web:1", "not-ready")).values("colour: blue").Wait(0).Retries("update")
	require.Equal(t, []string{"deployed", "pending-upgrade"}, w.revisions())
	w.edit("Deployment", "web", `{"spec":{"progressDeadlineSeconds":1}}`)
	node.Params.RetryNumber = 1
	sandboxtest.Await(t, "the rollback", func() bool { return strings.Contains(node.Retries("update").Message, "rolling release") })
	w.finishThePod()
	require.Regexp(t, "upgrade of .* failed: Deployment.*rolled back", node.Wait(60).Refuses("update", "ResourceFailed"))
	require.Equal(t, "red", w.colour())
}

func (w *world) finishThePod() {
	var pod string
	sandboxtest.Await(w.t, "the hook's Pod", func() bool {
		pod = w.Kubectl(w.t, "get", "pods", "-n", w.namespace, "-l", "app=batch", "--field-selector=status.phase=Running", "-o", "jsonpath={.items[*].metadata.name}")
		return pod != ""
	})
	w.Patch(w.t, "v1", "Pod", w.namespace, pod, `{"status":{"phase":"Succeeded"}}`, "status")
}

func TestReleaseIsTakenUpAfterAKillOrASignal(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(colourMap(), deployment("web", "web:1", "not-ready"))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	node.Progress = func(progress protocol.Progress) {
		if progress.Phase == protocol.PhaseWait {
			interrupt()
		}
	}
	_, err := node.Call(ctx, "create")
	require.Error(t, err)
	require.Equal(t, []string{"pending-install"}, w.revisions())

	// The shell gives way to the program, so the file holds the id of the process that does the work.
	kill := killer{t, t.TempDir() + "/pid"}
	node.Progress = kill.whenWaiting
	node.Params.Instance.RuntimeProperties = nil
	node.values("colour: red")
	_, err = node.CallWith(t.Context(), []string{"sh", "-c", `echo $$ >"$1"; exec "$0"-render rpc`, sandboxtest.Executable(t), kill.pidFile}, "create")
	require.Error(t, err)
	require.Equal(t, []string{"failed", "pending-install"}, w.revisions())

	node.Progress = nil
	w.edit("Deployment", "web", `{"spec":{"template":{"metadata":{"annotations":null}}}}`)
	node.Done("create")
	require.Equal(t, []string{"failed", "deployed"}, w.revisions())
}

func TestReleaseLeavesALiveClientAloneAndRecoversFromADeadOne(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(colourMap(), deployment("web", "web:1", "not-ready"))
	node.Wait(0).Retries("create")
	// Without our stage, the revision is as the helm program leaves it.
	const stored = "sh.helm.release.v1.shop.v1"
	w.edit("Secret", stored, `{"metadata":{"labels":{"cfy-kube.io/stage":null}}}`)
	node.templates(colourMap())
	require.Contains(t, node.Retries("update").Message, "another client")
	require.Contains(t, node.Retries("delete").Message, "another client")
	require.Equal(t, []string{"pending-install"}, w.revisions())

	w.edit("Secret", stored, `{"metadata":{"labels":{"createdAt":null,"modifiedAt":"1"}}}`)
	require.Contains(t, node.Retries("update").Message, "another client", "helm copies old labels to a new revision")

	w.backdate(stored)
	node.Wait(60).Done("update")
	require.Equal(t, []string{"failed", "deployed"}, w.revisions())
	require.Nil(t, w.get("Deployment", "web"))
}

// backdate makes a stored revision an hour old.
func (w *world) backdate(secret string) {
	text, _ := w.at("Secret", secret, "data", "release").(string)
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, strings.NewReader(text))))
	require.NoError(w.t, err)
	var revision map[string]any
	require.NoError(w.t, json.NewDecoder(zipped).Decode(&revision))
	field.Keys("info", "last_deployed").Set(revision, time.Now().Add(-time.Hour).Format(time.RFC3339))
	encoded, err := json.Marshal(revision)
	require.NoError(w.t, err)
	w.edit("Secret", secret, fmt.Sprintf(`{"stringData":{"release":%q}}`, base64.StdEncoding.EncodeToString(encoded)))
}

type killer struct {
	t       *testing.T
	pidFile string
}

func (k killer) whenWaiting(progress protocol.Progress) {
	if progress.Phase != protocol.PhaseWait {
		return
	}
	text, err := os.ReadFile(k.pidFile)
	assert.NoError(k.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if assert.NoError(k.t, err) {
		process, _ := os.FindProcess(pid)
		_ = process.Kill() // It may have been killed at an earlier notification.
	}
}
