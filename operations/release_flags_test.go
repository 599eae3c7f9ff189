package operations_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

const dataClaim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"

func hookMap(name, annotations, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, annotations: {%s}}\ndata: {%s}", name, annotations, data)
}

// refusedHook fails at once, since the server takes no such key.
func refusedHook(event string) string {
	return hookMap("refused", "helm.sh/hook: "+event, `"no key": x`)
}

func TestReleaseAtomicInstallSparesEarlierData(t *testing.T) {
	w := newWorld(t)
	const atomic, noWait = "{name: atomic}", "{name: wait, value: false}"
	node := w.helmNode(colourMap(), dataClaim, refusedHook("post-install"))
	require.Contains(t, node.values("", atomic, noWait).Refuses("create", "Invalid"), "it was uninstalled")
	require.Empty(t, w.revisions())
	require.Nil(t, w.get("PersistentVolumeClaim", "data"))

	node.values("", noWait).Refuses("create", "Invalid")
	require.Contains(t, node.values("", atomic, noWait).Refuses("create", "Invalid"), "not uninstalled")
	require.NotNil(t, w.get("PersistentVolumeClaim", "data"))
	node.Done("delete")
	require.Nil(t, w.get("PersistentVolumeClaim", "data"))
}

func TestReleaseForceReuseValuesAndKeepHistory(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(configMap("settings", `colour: "{{ .Values.colour }}", size: "{{ .Values.size }}"`))
	node.values("colour: red, size: s").Done("create")
	w.edit("ConfigMap", "settings", `{"data":{"stray":"x"}}`)
	node.values("size: l", "{name: force}", "{name: reuse-values}").Done("update")
	require.Equal(t, map[string]any{"colour": "red", "size": "l"}, w.at("ConfigMap", "settings", "data"))
	require.False(t, *node.Done("check_drift").Result.Drift)
	node.templates(colourMap()).values("colour: blue", "{name: keep-history}").Done("update")
	require.Equal(t, map[string]any{"colour": "blue"}, w.at("ConfigMap", "settings", "data"))

	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "settings"))
	require.Contains(t, w.helm("history", "shop"), "Uninstallation complete")
	node.Done("delete")
	node.Done("create")
	require.Equal(t, []string{"superseded", "superseded", "uninstalled", "deployed"}, w.revisions())
	node.values("").Done("delete")
	require.Empty(t, w.revisions())
}

func TestReleaseTrimsItsHistoryWithoutOrphans(t *testing.T) {
	w := newWorld(t)
	const short = "{name: history-max, value: 2}"
	node := w.helmNode(colourMap(), configMap("dropped", "")).values("", short)
	node.Done("create")
	node.templates(colourMap()).Input("{defer_prune: true}")
	for _, colour := range []string{"red", "green", "blue"} {
		node.values("colour: "+colour, short).Done("update")
	}
	require.Nil(t, w.get("Secret", "sh.helm.release.v1.shop.v2"))
	node.Input("{}").Done("update")
	require.Nil(t, w.get("ConfigMap", "dropped"))
	node.values("colour: grey", short).Done("update")
	require.Equal(t, "4 5", w.Kubectl(t, "get", "secrets", "-n", w.namespace, "-l", "owner=helm", "-o", "jsonpath={.items[*].metadata.labels.version}"))
}

func TestReleaseTimeoutSpansShorterRuns(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(colourMap()).values("colour: red")
	node.Done("create")
	node.templates(colourMap(), deployment("web", "web:1", "not-ready")).values("colour: blue")
	require.Contains(t, node.Wait(0).Retries("update").Message, "must be repeated")
	const stored = "sh.helm.release.v1.shop.v2"
	w.backdate(stored)
	w.edit("Secret", stored, `{"metadata":{"labels":{"createdAt":null,"modifiedAt":"1"}}}`)
	node.values("colour: blue", "{name: timeout, value: 20s}").Wait(19)
	require.Contains(t, node.Refuses("update", "WaitTimeout"), "rolled back")
	require.Equal(t, "red", w.colour())
}

func TestReleaseKeepsThePasswordThatHelmDrew(t *testing.T) {
	w := newWorld(t)
	const login = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {drawn: {{ randAlphaNum 12 | quote }}, user: %s}"
	node := w.helmNode(colourMap(), configMap("about", `upgrade: "{{ .Release.IsUpgrade }}"`)).values("colour: red")
	node.Write("app/charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}")
	node.Write("app/charts/db/templates/login.yaml", fmt.Sprintf(login, "ann"))
	node.Set("take_ownership: true")
	for _, verb := range []string{"install", "upgrade"} {
		w.helm(verb, "shop", node.chart(), "--set", "colour=red")
		drawn := w.at("Secret", "login", "data", "drawn")
		require.False(t, *node.Done("check_drift").Result.Drift, verb)
		node.Done("heal")
		require.Equal(t, drawn, w.at("Secret", "login", "data", "drawn"), verb)
	}
	w.helm("upgrade", "shop", node.chart(), "--set", "colour=red")
	node.Write("app/charts/db/templates/login.yaml", fmt.Sprintf(login, "bob"))
	node.Done("update")
	require.Len(t, w.revisions(), 4, "a changed subchart is an upgrade")
}

func TestReleaseHookLeavesAnotherNodesObjectAlone(t *testing.T) {
	w := newWorld(t)
	hosttest.WithManifest(t, w.Cluster, w.namespace, configMap("settings", "colour: theirs")).Done("create")
	w.helmNode(hookMap("settings", "helm.sh/hook: pre-install", "colour: ours")).Refuses("create", "OwnershipConflict")
	require.Equal(t, "theirs", w.colour())
}

func TestReleaseRunsHooksByWeightAndPolicy(t *testing.T) {
	w := newWorld(t)
	hook := func(name, weight, policy string) string {
		return hookMap(name, fmt.Sprintf("helm.sh/hook: pre-install, helm.sh/hook-weight: %q, helm.sh/hook-delete-policy: %s", weight, policy), "")
	}
	node := w.helmNode(colourMap(), hook("a", "10", "hook-succeeded"), hook("b", "9", "hook-failed"), hook("c", "-1", "before-hook-creation"))
	w.Create(t, w.namespace, configMap("c", "old: x"))
	node.Done("create")
	require.Regexp(t, `(?s)hook c\b.*hook b\b.*hook a\b`, node.Said())
	require.Nil(t, w.get("ConfigMap", "a"))
	require.NotNil(t, w.get("ConfigMap", "b"))
	require.Empty(t, w.at("ConfigMap", "c", "data"))
}

func TestReleaseCascadeConcernsOnlyTheUninstall(t *testing.T) {
	w := newWorld(t)
	node := w.helmNode(colourMap(), deployment("web", "web:1", "")).values("", "{name: cascade, value: orphan}")
	node.Done("create")
	node.templates(colourMap()).Done("update")
	sandboxtest.Await(t, "the end of the ReplicaSet", func() bool {
		return w.Kubectl(t, "get", "replicasets", "-n", w.namespace, "-o", "jsonpath={.items[*].metadata.name}") == ""
	})
}
