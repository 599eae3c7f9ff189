package auth_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/cloudmock"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func rsaKeyPEM(t *testing.T) string {
	t.Helper()
	return cloudmock.NewGoogle(t, time.Hour).Key["private_key"].(string)
}

// keyFor returns a good key whose token endpoint is another.
func keyFor(t *testing.T, endpoint http.HandlerFunc) object {
	t.Helper()
	server := httptest.NewServer(endpoint)
	t.Cleanup(server.Close)
	key := cloudmock.NewGoogle(t, time.Hour).Key
	key["token_uri"] = server.URL
	return key
}

// google starts a token endpoint that hands out tokens in turn, the last one for good.
func google(t *testing.T, lifetime int, tokens ...string) (key object, minted *atomic.Int32) {
	t.Helper()
	minted = &atomic.Int32{}
	return keyFor(t, func(reply http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(reply, `{"access_token": %q, "expires_in": %d}`, tokens[min(int(minted.Add(1)), len(tokens))-1], lifetime)
	}), minted
}

func gke(t *testing.T, w *world, key any, user string) *rest.Config {
	t.Helper()
	admin := sandboxtest.Shared(t).Config
	text := kubeconfig(fmt.Sprintf("server: %q, certificate-authority-data: %s", admin.Host, b64(string(admin.CAData))), user)
	return w.connect(t, object{"file_content": text}, object{"gcp_service_account": key})
}

func TestGCPReplacesTheKubeconfigsUser(t *testing.T) {
	t.Parallel()
	mock := cloudmock.NewGoogle(t, time.Hour)
	cluster, key := sandboxtest.WithTokens(t, mock.Judge), mock.Key
	text, err := json.Marshal(key)
	require.NoError(t, err)
	server := fmt.Sprintf("server: %q, certificate-authority-data: %s", cluster.Config.Host, b64(string(cluster.Config.CAData)))
	for _, form := range []any{key, string(text), b64(string(text)), strings.ReplaceAll(string(text), `\n`, `\\n`)} {
		for user, warnings := range map[string]int{
			"token: " + cluster.Config.BearerToken: 0,
			"auth-provider: {name: gcp, config: {access-token: stale, cmd-path: /absent/gcloud, expiry: '2020-01-01T00:00:00Z'}}": 0,
			"exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: gke-gcloud-auth-plugin, provideClusterInfo: true}": 0,
			"exec: {command: gke-gcloud-auth-plugin, args: [--impersonate_service_account=other@example.com]}":                    1,
		} {
			w := &world{}
			config := w.connect(t, object{"file_content": kubeconfig(server, user)}, object{"gcp_service_account": form})
			require.Equal(t, cloudmock.GoogleAccount, whoAmI(t, config))
			tokens := mock.Tokens()
			require.Equal(t, "*** ***", w.redactor.Text(tokens[len(tokens)-1]+" "+strings.TrimSpace(key["private_key"].(string))))
			require.Len(t, w.warn, warnings)
		}
	}

	direct := object{"host": cluster.Config.Host, "verify_ssl": false}
	require.Equal(t, cloudmock.GoogleAccount, whoAmI(t, (&world{}).connect(t, options(direct), object{"gcp_service_account": key})))
	direct["api_key"] = cluster.Config.BearerToken
	require.Equal(t, whoAmI(t, cluster.Config), whoAmI(t, (&world{}).connect(t, options(direct), object{"gcp_service_account": key})))
}

func TestGCPRenewal(t *testing.T) {
	t.Parallel()
	good := sandboxtest.Shared(t).Config.BearerToken
	for name, test := range map[string]struct {
		lifetime int
		tokens   []string
		mints    int32
	}{
		"kept while valid": {3600, []string{good}, 1},
		"about to expire":  {5, []string{good}, 3},
		"after a 401":      {3600, []string{"revoked-token", good}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			key, minted := google(t, test.lifetime, test.tokens...)
			client, err := kube.New(gke(t, &world{}, key, ""), kube.Options{})
			require.NoError(t, err)
			require.Zero(t, minted.Load())
			for range 3 {
				client.ForgetResources()
				_, err := client.Resources(t.Context(), "apps", "v1")
				require.NoError(t, err)
			}
			require.Equal(t, test.mints, minted.Load())
		})
	}
}

func TestGCPEndpointTrouble(t *testing.T) {
	t.Parallel()
	answer := func(code int) object {
		return keyFor(t, func(reply http.ResponseWriter, request *http.Request) {
			http.Error(reply, "echo "+request.PostFormValue("assertion"), code)
		})
	}
	stranger := cloudmock.NewGoogle(t, time.Hour).Key
	stranger["client_email"] = "stranger@example.com"
	for want, test := range map[string]struct {
		key       object
		transient bool
	}{
		"answered 400 (invalid_grant: Invalid JWT)": {stranger, false},
		"answered 503":          {answer(http.StatusServiceUnavailable), true},
		"answered 429":          {answer(http.StatusTooManyRequests), true},
		"holds no access token": {answer(http.StatusOK), false},
		"did not answer":        {keyFor(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), true},
	} {
		err := sendOnce(t.Context(), t, gke(t, &world{}, test.key, ""))
		require.ErrorContains(t, err, "client_config.authentication.gcp_service_account: the token endpoint")
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "echo")
		require.True(t, fault.Is(err, fault.TokenFailed))
		require.Equal(t, test.transient, fault.Of(err).Retryable, want)
	}
}

func TestGCPSilentEndpointEndsWithTheContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	key := keyFor(t, func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		cancel()
		<-request.Context().Done()
	})
	require.ErrorIs(t, sendOnce(ctx, t, gke(t, &world{}, key, "")), context.Canceled)
}

func sendOnce(ctx context.Context, t *testing.T, config *rest.Config) error {
	t.Helper()
	client, err := rest.HTTPClientFor(config)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+"/api", nil)
	require.NoError(t, err)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestGCPBadKeys(t *testing.T) {
	t.Parallel()
	for want, key := range map[string]any{
		": is not valid YAML or JSON":           `{"private_key": "hunter2`,
		": is not a service account's JSON key": "hunter2",
		".type: must be service_account":        object{"type": "authorized_user"},
		".client_email: is missing":             object{"private_key": "hunter2"},
		".private_key: is not an RSA":           object{"client_email": cloudmock.GoogleAccount, "private_key": "hunter2"},
		".token_uri: must be an https:// URL":   object{"client_email": cloudmock.GoogleAccount, "private_key": rsaKeyPEM(t), "token_uri": "http://tokens.invalid"},
	} {
		_, err := (&world{}).resolve(options(object{"host": "cluster.invalid"}), object{"gcp_service_account": key})
		require.ErrorContains(t, err, "gcp_service_account"+want)
		require.NotContains(t, err.Error(), "hunter2")
		require.True(t, fault.Is(err, fault.InvalidCredentials))
	}
}
