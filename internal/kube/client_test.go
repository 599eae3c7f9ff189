package kube_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

var (
	defaultNamespace = kube.Ref{Resource: kube.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}, Name: "default"}
	anyDeployment    = kube.Ref{Resource: kube.Resource{Group: "apps", Version: "v1", Kind: "Deployment", Plural: "deployments"}, Namespace: "default", Name: "web"}
)

type roundTrip func(*http.Request) (*http.Response, error)

func (r roundTrip) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

func answer(code int, body string, header http.Header) roundTrip {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}

// faulty returns a client of the real server whose first requests meet the fault instead.
func faulty(t *testing.T, faults int64, inject roundTrip, options kube.Options) (*kube.Client, *atomic.Int64) {
	t.Helper()
	var requests atomic.Int64
	config := rest.CopyConfig(sandboxtest.Shared(t).Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTrip(func(request *http.Request) (*http.Response, error) {
			if requests.Add(1) <= faults {
				return inject(request)
			}
			return next.RoundTrip(request)
		})
	})
	client, err := kube.New(config, options)
	require.NoError(t, err)
	return client, &requests
}

func TestTransientErrorsAreRetried(t *testing.T) {
	asJSON := http.Header{"Content-Type": {"application/json"}}
	for name, inject := range map[string]roundTrip{
		"429":            answer(429, "", http.Header{"Retry-After": {"1"}}),
		"503":            answer(503, "", nil),
		"leader changed": answer(500, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":500,"message":"etcdserver: leader changed"}`, asJSON),
		"reset":          func(*http.Request) (*http.Response, error) { return nil, io.ErrUnexpectedEOF },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, requests := faulty(t, 2, inject, kube.Options{})
			live, err := client.Get(t.Context(), defaultNamespace)
			require.NoError(t, err)
			require.Equal(t, "default", live.GetName())
			require.EqualValues(t, 3, requests.Load())
		})
	}
}

func TestPermanentErrorsAreNot(t *testing.T) {
	client, requests := faulty(t, 0, nil, kube.Options{})
	ref := kube.Ref{Resource: kube.Resource{Version: "v1", Kind: "Secret", Plural: "secrets"}, Namespace: "default", Name: "never"}
	secret := map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"pin": int64(48151623)}}
	_, err := client.Create(t.Context(), ref, secret, kube.Write{Manager: "test"})
	require.ErrorContains(t, err, "stringData.pin")
	require.NotContains(t, err.Error(), "48151623")
	require.False(t, fault.Of(err).Retryable, "the server answers 500")
	require.EqualValues(t, 1, requests.Load())
}

func TestAServerThatNeverAnswers(t *testing.T) {
	hang := func(request *http.Request) (*http.Response, error) {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	client, _ := faulty(t, 1, hang, kube.Options{RequestTimeout: 50 * time.Millisecond})
	_, err := client.Get(t.Context(), defaultNamespace)
	require.ErrorContains(t, err, "did not answer in time")
	require.True(t, fault.Of(err).Retryable)

	client, _ = faulty(t, 1, hang, kube.Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = client.Get(ctx, defaultNamespace)
	require.True(t, fault.Is(err, fault.Interrupted), err)
}

func TestAnotherServersAnswerIsNeverGone(t *testing.T) {
	for _, inject := range []roundTrip{answer(404, "404 page not found", nil), answer(200, `{"ok":true}`, nil), answer(200, "<html>", nil)} {
		for _, ref := range []kube.Ref{defaultNamespace, anyDeployment} {
			client, _ := faulty(t, 100, inject, kube.Options{})
			_, _, err := client.Locate(t.Context(), ref)
			require.True(t, fault.Is(err, fault.Unreachable), err)
			_, err = client.List(t.Context(), ref.Resource, kube.Query{})
			require.Error(t, err)
		}
	}
}
