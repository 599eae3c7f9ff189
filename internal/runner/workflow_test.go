package runner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

func TestRetries(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		create, wantErr, wantState string
		wantCalls                  []string
	}{
		"until done, and then a read, since create had other inputs": {
			create:    answers("create", "retry, InternalError, done"),
			wantCalls: []string{"a create 0", "a create 1", "a create 2", "a read 0"}, wantState: `a started {"last":"done 0"}`,
		},
		"never after a final error": {
			create: answers("create", "retry, Forbidden"), wantErr: "create: answer 1 is Forbidden",
			wantCalls: []string{"a create 0", "a create 1"}, wantState: `a creating {"last":"Forbidden 1"}`,
		},
		"not for long on an unreachable cluster": {
			create: answers("create", "Unreachable"), wantErr: "gave up after 1ns: answer 0 is Unreachable",
			wantCalls: []string{"a create 0"}, wantState: `a creating {"last":"Unreachable 0"}`,
		},
		"nor on a source that is down": {
			create: answers("create", "DownloadFailed"), wantErr: "gave up after 1ns: answer 0 is DownloadFailed",
			wantCalls: []string{"a create 0"}, wantState: `a creating {"last":"DownloadFailed 0"}`,
		},
		"up to max_retries": {
			create:  "create: {implementation: kubernetes.cloudify_kubernetes.tasks.resource_create, inputs: {script: [retry]}, max_retries: 1}",
			wantErr: "max_retries (1): answer 1 is retry", wantCalls: []string{"a create 0", "a create 1"}, wantState: `a creating {"last":"retry 1"}`,
		},
		"a crash keeps the checkpoint": {
			create: answers("create", "crash"), wantErr: "the plugin gave no reply",
			wantCalls: []string{"a create 0"}, wantState: `a creating {"last":"crash 0"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScripted(t)
			s.UnreachableTimeout = time.Nanosecond
			err := s.install(shop, node("a", lifecycle(test.create)))
			if test.wantErr == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, test.wantErr)
			}
			require.Equal(t, test.wantCalls, s.seen())
			require.Equal(t, []string{test.wantState}, s.states())
		})
	}
}

func TestGivingUpKeepsTheReason(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	s.UnreachableTimeout = time.Nanosecond
	err := s.install(shop, node("a", lifecycle(answers("create", "Unreachable"))))
	require.Equal(t, fault.Unreachable, fault.Of(err).Reason)
}

func TestTheTimeoutReportsTheLastMessageAndAWaitLendsItsSlot(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	s.Timeout, s.Parallel = 4*time.Second, 1
	err := s.install(shop, node("a", lifecycle(answers("create", "retry"))), node("b"))
	require.ErrorContains(t, err, "timed out after 4s")
	require.Regexp(t, `create: timed out: answer \d+ is retry`, err.Error())
	require.Equal(t, `b started {"last":"done 0"}`, s.states()[1])
	for _, request := range s.calls {
		require.LessOrEqual(t, *request.Params.Host.WaitSeconds, 4.0)
	}
}

func TestUninstallGoesInReverseAndSkipsWhatNeverStarted(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	err := s.install(shop, node("a"), node("b", after("a"), lifecycle(answers("create", "Forbidden"))), node("c", after("b")))
	require.ErrorContains(t, err, "not reached: c_")
	related := s.calls[1].Params.Relationships
	require.Len(t, related, 1)
	require.Equal(t, s.calls[0].Params.Instance.ID, related[0].Target.Instance.ID)
	require.JSONEq(t, `{"last":"done 0"}`, string(related[0].Target.Instance.RuntimeProperties))
	require.Equal(t, []string{"a create 0", "b create 0"}, s.seen())

	_, err = s.Uninstall(t.Context(), shop, true)
	require.NoError(t, err)
	require.JSONEq(t, `{"forget":true}`, string(s.calls[0].Params.Inputs))
	require.Equal(t, []string{"b delete 0", "a delete 0"}, s.seen())
	_, err = s.Instances(t.Context(), "shop")
	require.ErrorIs(t, err, store.ErrNotFound)
}

func TestAFailedUninstallKeepsTheState(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	require.NoError(t, s.install(shop, node("a"), node("b", after("a"), lifecycle(answers("delete", "Forbidden"))), node("c", after("b"))))
	_, err := s.Uninstall(t.Context(), shop, false)
	require.ErrorContains(t, err, "delete: answer 0 is Forbidden")
	require.Equal(t, []string{`a started {"last":"done 0"}`, `b deleting {"last":"Forbidden 0"}`, `c deleted {"last":"done 0"}`}, s.states())
}

func TestRemappedOperationsFollowTheirTasks(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	require.NoError(t, s.install(shop, node("a", lifecycle("start: kubernetes.cloudify_kubernetes.tasks.file_resource_delete"))))
	require.Equal(t, []string{"a create 0", "a delete 0", "a read 0"}, s.seen())

	err := s.install(shop, node("a", lifecycle("stop: kubernetes.cloudify_kubernetes.tasks.unknown_task")))
	require.ErrorContains(t, err, "unknown_task")
	require.Empty(t, s.seen())
}

func TestInstallingAgainNeverOrphansANode(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	require.NoError(t, s.install(shop, node("a"), node("b")))
	before := s.states()
	s.seen()
	require.ErrorContains(t, s.install(shop, node("a")), `node "b"`)
	require.ErrorContains(t, s.install(shop, node("a"), "  b: {type: cloudify.nodes.Root}\n"), "no longer gives it a delete operation")
	require.Empty(t, s.seen())
	require.Equal(t, before, s.states())
}

func TestInstanceIDsNeverChange(t *testing.T) {
	t.Parallel()
	require.Equal(t, "web_l10c0c", instanceID("shop", "web", "0"))
	require.Equal(t, "web_sdv48x", instanceID("shop", "web", "1"))
}

func TestAChosenKubeconfigBeatsTheEnvironment(t *testing.T) {
	t.Parallel()
	env := []string{"HOME=/h", "KUBECONFIG=/old", "KUBE_HOST=elsewhere", "KUBE_CTX=old"}
	require.Equal(t, env, pluginEnv(env, store.Cluster{}))
	require.Equal(t, []string{"HOME=/h", "KUBECONFIG=/new", "KUBE_CTX=new"}, pluginEnv(env, store.Cluster{Kubeconfig: "/new", Context: "new"}))
	env = []string{"KUBE_CONFIG_PATH=/old", "KUBE_HOST=elsewhere", "KUBE_TOKEN=t", "KUBE_CTX_CLUSTER=old"}
	require.Equal(t, []string{"KUBE_CONFIG_PATH=/old", "KUBE_CTX=new"}, pluginEnv(env, store.Cluster{Context: "new"}))
	require.Equal(t, []string{"KUBE_CTX_CLUSTER=old", "KUBECONFIG=/new"}, pluginEnv(env, store.Cluster{Kubeconfig: "/new"}))
}
