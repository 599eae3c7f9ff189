package kube_test

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestRequestsThatStartTogetherShareOneHandshake(t *testing.T) {
	var dials atomic.Int64
	config := rest.CopyConfig(sandboxtest.Shared(t).Config)
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		dials.Add(1)
		return (&net.Dialer{}).DialContext(ctx, network, address)
	}
	client, err := kube.New(config, kube.Options{})
	require.NoError(t, err)
	defer client.Close()
	var reads errgroup.Group
	for range 16 {
		reads.Go(func() error {
			_, err := client.Get(t.Context(), defaultNamespace)
			return err
		})
	}
	require.NoError(t, reads.Wait())
	require.EqualValues(t, 1, dials.Load())
}

func TestAnApplyIsParsedOnceAndStillRefusesAnUnknownField(t *testing.T) {
	var validation string
	config := rest.CopyConfig(sandboxtest.Shared(t).Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTrip(func(request *http.Request) (*http.Response, error) {
			validation = request.URL.Query().Get("fieldValidation")
			return next.RoundTrip(request)
		})
	})
	client, err := kube.New(config, kube.Options{})
	require.NoError(t, err)
	ref := kube.Ref{Resource: kube.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps", Namespaced: true}, Namespace: "default", Name: "never"}
	misspelt := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "date": map[string]any{"a": "b"}}
	_, err = client.Create(t.Context(), ref, misspelt, kube.Write{Manager: "test", DryRun: true})
	require.True(t, fault.Is(err, kube.ReasonInvalid), err)
	require.ErrorContains(t, err, "date")
	require.Equal(t, "Ignore", validation)
}
