package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// place is a namespace for state.
type place struct {
	*sandboxtest.Cluster
	t         *testing.T
	namespace string
}

func newPlace(t *testing.T) *place {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	return &place{cluster, t, cluster.Namespace(t)}
}

func (p *place) open() *Secrets { return p.openAs(p.Config) }

func (p *place) openAs(config *rest.Config) *Secrets {
	return &Secrets{Connect: func(context.Context) (*rest.Config, string, error) { return config, p.namespace, nil }}
}

func (p *place) proxied() (*Secrets, *faultproxy.Proxy) {
	proxy, err := faultproxy.Start(p.Config)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { _ = proxy.Close() })
	return p.openAs(proxy.Config()), proxy
}

// objects counts the state's Secrets and Leases.
func (p *place) objects() (count int) {
	for _, resource := range []kube.Resource{secretResource, leaseResource} {
		page, err := p.Client.List(p.t.Context(), resource, kube.Query{Namespace: p.namespace, LabelSelector: labelDeployment, MetadataOnly: true})
		require.NoError(p.t, err)
		count += len(page.Items)
	}
	return count
}

func (p *place) loadFixture() {
	fixture, err := os.ReadFile("testdata/secrets-format1.yaml")
	require.NoError(p.t, err)
	p.Create(p.t, p.namespace, string(fixture))
}

func writesSecret(request faultproxy.Request) bool {
	return request.Writes() && strings.Contains(request.Path, "/secrets")
}

// killedAt runs work, and lets nothing follow its nth write of a Secret. It reports whether there was one.
func killedAt(t *testing.T, proxy *faultproxy.Proxy, n int, work func(context.Context) error) bool {
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	proxy.SetHook(func(request faultproxy.Request) (action faultproxy.Action) {
		if writesSecret(request) {
			if n--; n == 0 {
				action.After = kill
			} else if n < 0 {
				action.Fault = faultproxy.Unavailable
			}
		}
		return action
	})
	err := work(ctx)
	proxy.Drain()
	proxy.SetHook(nil)
	if ctx.Err() == nil {
		require.NoError(t, err)
	}
	return ctx.Err() != nil
}

func TestFormat1OfTheSecretsStaysReadable(t *testing.T) {
	p := newPlace(t)
	p.loadFixture()
	keeper := p.open()
	unlock, err := keeper.Lock(t.Context(), "shop", Holder{})
	require.NoError(t, err)
	defer unlock()
	deployment, _, err := keeper.Load(t.Context(), "shop")
	require.NoError(t, err)
	require.Equal(t, "/home/user/shop", deployment.Blueprint.Dir)
	require.Equal(t, "red", deployment.Inputs.Get("colour"))
	requireInstances(t, keeper, "shop", Instance{"web_abc123", "web", 1, Started, []byte(`{"z":9007199254740993,"a":1}`)})
	journal, err := keeper.LoadJournal(t.Context(), "shop")
	require.NoError(t, err)
	require.JSONEq(t, `{"workflow":"install"}`, string(journal))
	require.NoError(t, keeper.Remove(t.Context(), "shop"))
	unlock()
	require.Zero(t, p.objects())
}

func TestAKilledWriteLeavesTheOldRecordOrTheNew(t *testing.T) {
	p := newPlace(t)
	keeper, proxy := p.proxied()
	old, fresh := noisy("a", 1, partBytes), noisy("a", 2, partBytes)
	// The writes are the new chunk, the head, and the deletion of the old chunk.
	for i, want := range []Instance{old, fresh, fresh} {
		unlock := begin(t, keeper, "shop")
		require.NoError(t, keeper.SaveInstance(t.Context(), "shop", old))
		require.Equal(t, 4, p.objects(), "the Lease, two heads and a chunk")
		require.True(t, killedAt(t, proxy, i+1, func(ctx context.Context) error { return keeper.SaveInstance(ctx, "shop", fresh) }))
		requireInstances(t, p.open(), "shop", want)
		unlock()
	}
}

func TestAKilledFirstWriteOrRemovalLeavesNothingAfterTheNextLock(t *testing.T) {
	p := newPlace(t)
	keeper, proxy := p.proxied()
	requireNothing := func(unlock func()) {
		unlock()
		_, _, err := p.open().Load(t.Context(), "shop")
		require.ErrorIs(t, err, ErrNotFound)
		require.Equal(t, p.objects() > 0, errors.Is(err, ErrLeftovers))
		ids, err := p.open().List(t.Context())
		require.NoError(t, err)
		require.Empty(t, ids)
		unlock, err = p.open().Lock(t.Context(), "shop", Holder{})
		require.NoError(t, err)
		unlock()
		require.Zero(t, p.objects())
	}
	unlock, err := keeper.Lock(t.Context(), "shop", Holder{})
	require.NoError(t, err)
	require.True(t, killedAt(t, proxy, 1, func(ctx context.Context) error { return keeper.SaveDeployment(ctx, &Deployment{ID: "shop"}) }))
	requireNothing(unlock)

	for n, killed := 1, true; killed; n++ {
		p.loadFixture()
		unlock, err := keeper.Lock(t.Context(), "shop", Holder{})
		require.NoError(t, err)
		killed = killedAt(t, proxy, n, func(ctx context.Context) error { return keeper.Remove(ctx, "shop") })
		requireNothing(unlock)
	}
}

func TestEveryWriteSurvivesALostAnswer(t *testing.T) {
	p := newPlace(t)
	keeper, proxy := p.proxied()
	dropped := map[string]bool{}
	proxy.SetHook(func(request faultproxy.Request) (action faultproxy.Action) {
		if key := request.Verb + request.Path; request.Writes() && strings.Contains(key, p.namespace) {
			if !dropped[key] {
				dropped[key], action.Fault = true, faultproxy.DropAfter
			}
		}
		return action
	})
	unlock := begin(t, keeper, "shop")
	large := noisy("a", 1, partBytes)
	require.NoError(t, keeper.SaveInstance(t.Context(), "shop", large))
	requireInstances(t, p.open(), "shop", large)
	require.NoError(t, keeper.Remove(t.Context(), "shop"))
	unlock()
	require.Zero(t, p.objects())
}

func TestSavingAnInstanceTouchesNoOther(t *testing.T) {
	p := newPlace(t)
	keeper, proxy := p.proxied()
	begin(t, keeper, "shop")
	for _, id := range []string{"a", "b", "c"} {
		require.NoError(t, keeper.SaveInstance(t.Context(), "shop", noisy(id, 1, 1)))
	}
	var requests []string
	proxy.SetHook(func(request faultproxy.Request) faultproxy.Action {
		if _, name, found := strings.Cut(request.Path, "/secrets"); found {
			requests = append(requests, request.Verb+name)
		}
		return faultproxy.Action{}
	})
	require.NoError(t, keeper.SaveInstance(t.Context(), "shop", noisy("b", 2, 1)))
	proxy.SetHook(nil)
	require.Equal(t, []string{"GET/" + instanceName("shop", "b"), "PATCH/" + instanceName("shop", "b")}, requests)
}

func TestAWriteUnderWayFailsOnceTheLockIsTakenOver(t *testing.T) {
	for _, id := range []string{"saved", "new"} {
		t.Run(id, func(t *testing.T) {
			p := newPlace(t)
			stalled, proxy := p.proxied()
			stalled.LeaseDuration = time.Second
			unlock := begin(t, stalled, "shop")
			before := noisy("saved", 1, 1)
			require.NoError(t, stalled.SaveInstance(t.Context(), "shop", before))

			successor := p.open()
			var cutOff atomic.Bool
			proxy.SetHook(func(request faultproxy.Request) (action faultproxy.Action) {
				if cutOff.Load() {
					action.Fault = faultproxy.Unavailable
				} else if writesSecret(request) && request.Verb == http.MethodPatch {
					cutOff.Store(true)
					action.Before = func() {
						defer cutOff.Store(false)
						release, err := successor.Lock(t.Context(), "shop", Holder{Workflow: "heal", PID: 7})
						if err != nil { // A last renewal was still on its way.
							release, err = successor.Lock(t.Context(), "shop", Holder{Workflow: "heal", PID: 7})
						}
						if assert.NoError(t, err) {
							t.Cleanup(release)
						}
					}
				}
				return action
			})
			require.Error(t, stalled.SaveInstance(t.Context(), "shop", noisy(id, 2, 1)))
			for _, err := range []error{
				Confirm(t.Context(), stalled, "shop"), stalled.SaveInstance(t.Context(), "shop", noisy(id, 2, 1)),
				stalled.RemoveInstance(t.Context(), "shop", "saved"), stalled.Remove(t.Context(), "shop"),
			} {
				require.ErrorContains(t, err, `has lost the lock of "shop" to heal`)
			}
			unlock()
			requireInstances(t, successor, "shop", before)
			require.NoError(t, Confirm(t.Context(), successor, "shop"))
		})
	}
}

func TestTheTimesInALeaseDecideNothing(t *testing.T) {
	p := newPlace(t)
	p.Create(t, p.namespace, fmt.Sprintf(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: %s, labels: {%s: %s}},
  spec: {holderIdentity: dead, leaseDurationSeconds: 1, renewTime: "2999-01-01T00:00:00.000000Z"}}`, objectName("shop"), labelDeployment, labelValue("shop")))
	begin(t, p.open(), "shop")

	p.Patch(t, "coordination.k8s.io/v1", "Lease", p.namespace, objectName("shop"), `{"spec":{"renewTime":"1999-01-01T00:00:00.000000Z"}}`)
	_, err := p.open().Lock(t.Context(), "shop", Holder{})
	require.ErrorAs(t, err, new(*LockedError))
}

func TestDamagedSecretsAreNeverPassedOver(t *testing.T) {
	t.Parallel()
	var member bytes.Buffer
	writer := gzip.NewWriter(&member)
	_, _ = writer.Write(make([]byte, 1<<20))
	require.NoError(t, writer.Close())
	bomb := base64.StdEncoding.EncodeToString(bytes.Repeat(member.Bytes(), maxRecordBytes>>20+1))

	root, instance := headName("shop", recordDeployment), instanceName("shop", "web_abc123")
	annotate := func(key, value string) string { return fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value) }
	for want, damage := range map[string]struct{ name, patch string }{
		"it is missing":            {root, ""},
		"its chunk":                {chunkName(root, "aaaaaaaaaaaaaaaa", 1), ""},
		"do not say where":         {root, annotate(annotationParts, "99999999999")},
		"invalid header":           {instance, `{"data":{"part":"bm90IGd6aXAgYXQgYWxs"}}`},
		"unpacks to more than 128": {instance, `{"data":{"part":"` + bomb + `"}}`},
		"has state format 2":       {instance, annotate(annotationFormat, "2")},
	} {
		t.Run(want, func(t *testing.T) {
			p := newPlace(t)
			p.loadFixture()
			if damage.patch == "" {
				p.Delete(t, "v1", "Secret", p.namespace, damage.name)
			} else {
				p.Patch(t, "v1", "Secret", p.namespace, damage.name, damage.patch)
			}
			_, _, err := p.open().Load(t.Context(), "shop")
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, damage.name)
			require.NotErrorIs(t, err, ErrNotFound)

			before := p.objects()
			if unlock, err := p.open().Lock(t.Context(), "shop", Holder{}); err == nil {
				unlock()
			}
			require.Equal(t, before, p.objects(), "what a repair needs is not swept")
		})
	}
}

func TestForeignObjectsOfTheSameNameAreLeftAlone(t *testing.T) {
	p := newPlace(t)
	theirs := p.Create(t, p.namespace, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}}\n---\n"+
		"{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: %s}}", headName("shop", recordDeployment), objectName("other")))
	keeper := p.open()
	_, err := keeper.Lock(t.Context(), "other", Holder{})
	require.ErrorContains(t, err, "is not cfy-kube's state")
	unlock, err := keeper.Lock(t.Context(), "shop", Holder{})
	require.NoError(t, err)
	require.ErrorContains(t, keeper.SaveDeployment(t.Context(), &Deployment{ID: "shop"}), "is not cfy-kube's state")
	require.ErrorContains(t, keeper.Remove(t.Context(), "shop"), "is not cfy-kube's state")
	unlock()
	for _, object := range theirs {
		require.Equal(t, object, p.Get(t, object.GetAPIVersion(), object.GetKind(), p.namespace, object.GetName()))
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	p := newPlace(t)
	limited := p.openAs(p.Account(t, p.namespace, "get", "create"))
	_, err := limited.Lock(t.Context(), "shop", Holder{})
	require.ErrorContains(t, err, "lacks patch, delete, list on secrets and patch, delete on leases.coordination.k8s.io")
	_, _, err = limited.Load(t.Context(), "shop")
	require.ErrorContains(t, err, "grant list on secrets")

	enough := p.openAs(p.Account(t, p.namespace, "get", "list", "create", "patch", "delete"))
	unlock := begin(t, enough, "shop")
	require.NoError(t, enough.Remove(t.Context(), "shop"))
	unlock()
	require.Zero(t, p.objects())

	p.namespace = sandboxtest.UniqueName("absent")
	_, err = p.open().Lock(t.Context(), "shop", Holder{})
	require.ErrorContains(t, err, "namespace "+p.namespace+" does not exist")
}

func TestTheChoiceOfClusterIsEachCommandsOwn(t *testing.T) {
	p := newPlace(t)
	first, next := p.open(), p.open()
	begin(t, first, "shop")
	gone := Cluster{Kubeconfig: "/tmp/job-1/kubeconfig", Context: "job-1"}
	saved := &Deployment{ID: "shop", Blueprint: &blueprint.Blueprint{}, Cluster: gone, Former: []Revision{{Blueprint: &blueprint.Blueprint{}, Cluster: gone}}}
	require.NoError(t, first.SaveDeployment(t.Context(), saved))
	require.Equal(t, gone, saved.Former[0].Cluster)

	next.Chosen = Cluster{Context: "job-2"}
	loaded, _, err := next.Load(t.Context(), "shop")
	require.NoError(t, err)
	require.Equal(t, []Cluster{next.Chosen, next.Chosen}, []Cluster{loaded.Cluster, loaded.Former[0].Cluster})
}
