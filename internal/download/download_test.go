package download

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func withCredentials(location string) string {
	return strings.Replace(location, "://", "://me:hunter22@", 1) + "?token=hunter22"
}

func TestCredentialsFollowNoRedirectToAnotherHost(t *testing.T) {
	t.Parallel()
	echo := func(w http.ResponseWriter, r *http.Request) { _ = r.Header.Write(w) }
	other := serve(t, echo)
	own := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if target := map[string]string{"/away": other, "/near": "/echo"}[r.URL.Path]; target != "" {
			http.Redirect(w, r, target, http.StatusFound)
		} else {
			echo(w, r)
		}
	})
	options := Options{Headers: http.Header{"private-token": {"hunter22"}}}

	seen, err := Get(t.Context(), withCredentials(own+"/near"), options)
	require.NoError(t, err)
	require.Contains(t, string(seen), "Private-Token: hunter22")
	require.Contains(t, string(seen), "Authorization: Basic")

	seen, err = Get(t.Context(), withCredentials(own+"/away"), options)
	require.NoError(t, err)
	require.NotContains(t, string(seen), "hunter22")
	require.NotContains(t, string(seen), "Authorization")
}

func TestFailuresHaveAClassAndShowNoCredential(t *testing.T) {
	t.Parallel()
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case "/crooked":
			w.Header().Set("Location", "http://%zz/?token=hunter22")
			w.WriteHeader(http.StatusFound)
		case "/busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/private":
			w.WriteHeader(http.StatusForbidden)
		case "/cut":
			w.Header().Set("Content-Length", "100")
		default:
			http.NotFound(w, r)
		}
	})
	secure := httptest.NewTLSServer(http.RedirectHandler(server, http.StatusFound))
	t.Cleanup(secure.Close)
	for location, want := range map[string]fault.Error{
		server + "/absent":  {Reason: fault.FileNotFound},
		server + "/loop":    {Reason: fault.DownloadFailed},
		server + "/crooked": {Reason: fault.DownloadFailed},
		server + "/private": {Reason: fault.DownloadFailed},
		server + "/busy":    {Reason: fault.DownloadFailed, Retryable: true},
		server + "/cut":     {Reason: fault.DownloadFailed, Retryable: true},
		server + "/%zz":     {Reason: fault.InvalidProperty},
		secure.URL:          {Reason: fault.TLSFailed},
	} {
		_, err := Get(t.Context(), withCredentials(location), Options{})
		require.Error(t, err, location)
		require.Equal(t, want, fault.Error{Reason: fault.Of(err).Reason, Retryable: fault.Of(err).Retryable}, location)
		require.NotContains(t, err.Error(), "hunter22", location)
	}
	_, err := Get(t.Context(), secure.URL, Options{Transport: secure.Client().Transport})
	require.ErrorContains(t, err, "without TLS")
}

func TestLimits(t *testing.T) {
	t.Parallel()
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/sized" {
			_ = http.NewResponseController(w).Flush()
		}
		_, _ = io.WriteString(w, "12345")
		if r.URL.Path == "/stalled" {
			<-r.Context().Done()
		}
	})
	for _, path := range []string{"/sized", "/streamed"} {
		content, err := Get(t.Context(), server+path, Options{MaxBytes: 5})
		require.NoError(t, err)
		require.Equal(t, "12345", string(content))
		_, err = Get(t.Context(), server+path, Options{MaxBytes: 4})
		require.True(t, fault.Is(err, fault.LimitExceeded), "%v", err)
	}
	_, err := Get(t.Context(), server+"/stalled", Options{Timeout: 50 * time.Millisecond})
	require.ErrorContains(t, err, "longer than the limit of 50ms")
}
