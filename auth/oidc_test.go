package auth_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// oidcIssuer takes each refresh token once, as Dex does.
type oidcIssuer struct {
	*httptest.Server
	cluster *sandboxtest.Cluster
	users   sync.Map
	mutex   sync.Mutex
	issued  int
}

func newOIDCIssuer(t *testing.T, authMethod string) *oidcIssuer {
	t.Helper()
	issuer := &oidcIssuer{}
	issuer.cluster = sandboxtest.WithTokens(t, func(token string) (string, []string, bool) {
		user, ok := issuer.users.Load(token)
		return fmt.Sprint(user), nil, ok
	})
	mux := http.NewServeMux()
	mux.HandleFunc("GET /realm/.well-known/openid-configuration", func(reply http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(reply).Encode(object{"token_endpoint": issuer.URL + "/token", "token_endpoint_auth_methods_supported": []string{authMethod}})
	})
	mux.HandleFunc("POST /token", func(reply http.ResponseWriter, request *http.Request) {
		issuer.mutex.Lock()
		defer issuer.mutex.Unlock()
		client, secret, _ := request.BasicAuth()
		if authMethod == "client_secret_post" {
			client, secret = request.PostFormValue("client_id"), request.PostFormValue("client_secret")
		}
		if client != "kubernetes" || secret != "sesame" || request.PostFormValue("grant_type") != "refresh_token" ||
			request.PostFormValue("refresh_token") != fmt.Sprint("refresh-", issuer.issued) {
			http.Error(reply, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return
		}
		issuer.issued++
		_ = json.NewEncoder(reply).Encode(object{
			"access_token": "not-for-the-cluster", "refresh_token": fmt.Sprint("refresh-", issuer.issued),
			"id_token": issuer.idToken(fmt.Sprint("renewed-", issuer.issued), time.Second),
		})
	})
	issuer.Server = httptest.NewTLSServer(mux)
	t.Cleanup(issuer.Close)
	return issuer
}

func (i *oidcIssuer) idToken(user string, lifetime time.Duration) string {
	token := "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d}`, time.Now().Add(lifetime).Unix())) + "." + rand.Text()
	i.users.Store(token, user)
	return token
}

func (i *oidcIssuer) kubeconfig(idToken string) string {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.Certificate().Raw})
	return kubeconfig(trustedCluster(i.cluster), fmt.Sprintf("auth-provider: {name: oidc, config: {idp-issuer-url: %q, idp-certificate-authority-data: %s, "+
		"client-id: kubernetes, client-secret: sesame, refresh-token: refresh-0, id-token: %q}}", i.URL+"/realm/", b64(string(ca)), idToken))
}

func TestOIDCRenewsAndWritesNothingBack(t *testing.T) {
	t.Parallel()
	for _, authMethod := range []string{"client_secret_basic", "client_secret_post"} {
		issuer, w := newOIDCIssuer(t, authMethod), &world{}
		require.Equal(t, "own", whoAmI(t, w.connect(t, object{"file_content": issuer.kubeconfig(issuer.idToken("own", time.Hour))}, nil)))

		text := issuer.kubeconfig(issuer.idToken("own", -time.Hour))
		path := filepath.Join(writeFiles(t, map[string]string{"config": text}), "config")
		config := w.connect(t, object{"manager_file_path": path}, nil)
		require.Equal(t, "renewed-1", whoAmI(t, config))
		require.Equal(t, "renewed-2", whoAmI(t, config))
		require.Equal(t, "*** *** ***", w.redactor.Text("sesame refresh-0 refresh-2"))
		require.Len(t, w.warn, 1)
		require.Contains(t, w.warn[0], "new refresh-token, which is not saved")
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, text, string(after))

		err = groups(t, w, object{"manager_file_path": path})
		require.ErrorContains(t, err, "answered 400 (invalid_grant); log in again")
		require.False(t, fault.Of(err).Retryable)
	}
}

func TestOIDCRenewsARefusedToken(t *testing.T) {
	t.Parallel()
	issuer := newOIDCIssuer(t, "client_secret_basic")
	require.NoError(t, groups(t, &world{}, object{"file_content": issuer.kubeconfig(issuer.idToken("own", time.Hour) + "revoked")}))
}

func TestOIDCIssuerTrouble(t *testing.T) {
	t.Parallel()
	text := newOIDCIssuer(t, "client_secret_basic").kubeconfig("")
	for want, edit := range map[string][2]string{
		"discovery is not trusted": {"idp-certificate-authority-data", "other"},
		"discovery answered 404":   {"/realm/", "/other/"},
	} {
		err := groups(t, &world{}, object{"file_content": strings.Replace(text, edit[0], edit[1], 1)})
		require.ErrorContains(t, err, want)
		require.True(t, fault.Is(err, fault.TokenFailed))
	}
}
