package cloudmock

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// The one account of the OpenShift mock.
const (
	OpenShiftUser     = "developer"
	OpenShiftPassword = "pä:ss word "
)

// OpenShift puts OpenShift's own paths in front of a real API server, with an OAuth server on another port.
type OpenShift struct {
	// URL is the API server's, and CA signs both servers.
	URL, CA string
	Cluster *sandboxtest.Cluster
	// Endpoint is advertised for logins. Change it before the first request.
	Endpoint string

	mutex sync.Mutex
	// tokens says of each token that was issued whether it is still valid.
	tokens   map[string]bool
	attempts int
}

// NewOpenShift starts both servers.
func NewOpenShift(t testing.TB) *OpenShift {
	t.Helper()
	o := &OpenShift{tokens: map[string]bool{}}
	o.Cluster = sandboxtest.WithTokens(t, func(token string) (string, []string, bool) {
		return OpenShiftUser, []string{"system:masters"}, o.Tokens()[token]
	})
	target, err := url.Parse(o.Cluster.Config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(o.Cluster.Config))
	require.NoError(t, err)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }

	routes := http.NewServeMux()
	routes.HandleFunc("GET /.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"authorization_endpoint": o.Endpoint})
	})
	routes.HandleFunc("DELETE /apis/oauth.openshift.io/v1/oauthaccesstokens/{name}", o.deleteToken)
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// The real server would go on accepting a revoked token from its cache.
		if valid, issued := o.Tokens()[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]; issued && !valid {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	})
	api, oauth := httptest.NewTLSServer(routes), httptest.NewTLSServer(http.HandlerFunc(o.Authorize))
	t.Cleanup(api.Close)
	t.Cleanup(oauth.Close)
	o.URL, o.Endpoint = api.URL, oauth.URL+"/oauth/authorize"
	o.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}))
	return o
}

// Authorize is the OAuth server's authorization endpoint.
func (o *OpenShift) Authorize(w http.ResponseWriter, r *http.Request) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	user, password, given := r.BasicAuth()
	if given {
		o.attempts++
	}
	switch query := r.URL.Query(); {
	case query.Get("client_id") != "openshift-challenging-client" || query.Get("response_type") != "token":
		w.WriteHeader(http.StatusBadRequest)
	case r.Header.Get("X-CSRF-Token") == "":
		w.WriteHeader(http.StatusUnauthorized)
	case user != OpenShiftUser || password != OpenShiftPassword:
		w.Header().Set("WWW-Authenticate", `Basic realm="openshift"`)
		w.WriteHeader(http.StatusUnauthorized)
	default:
		token := "sha256~" + rand.Text()
		o.tokens[token] = true
		result := url.Values{"access_token": {token}, "expires_in": {"86400"}, "scope": {"user:full"}, "token_type": {"Bearer"}}
		w.Header().Set("Location", "https://"+r.Host+"/oauth/token/implicit#"+result.Encode())
		w.WriteHeader(http.StatusFound)
	}
}

func (o *OpenShift) deleteToken(w http.ResponseWriter, r *http.Request) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	sum := sha256.Sum256([]byte(strings.TrimPrefix(token, "sha256~")))
	switch {
	case !o.tokens[token]:
		w.WriteHeader(http.StatusUnauthorized)
	case r.PathValue("name") != "sha256~"+base64.RawURLEncoding.EncodeToString(sum[:]):
		w.WriteHeader(http.StatusNotFound)
	default:
		o.tokens[token] = false
	}
}

// Tokens says of each token that was issued whether it is still valid.
func (o *OpenShift) Tokens() map[string]bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return maps.Clone(o.tokens)
}

// Attempts counts the requests that carried a password.
func (o *OpenShift) Attempts() int {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.attempts
}

// ExpireTokens ends every token that was issued so far.
func (o *OpenShift) ExpireTokens() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for token := range o.tokens {
		o.tokens[token] = false
	}
}

// ServeOpenShiftKind stands in for one of OpenShift's kinds until the test ends, by a CRD with any fields and a status.
func ServeOpenShiftKind(t testing.TB, cluster *sandboxtest.Cluster, group, kind string) {
	t.Helper()
	plural := strings.ToLower(kind) + "s"
	cluster.Create(t, "", fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]s.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s}, versions: [{name: v1, served: true, storage: true,
  subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group, kind, plural))
	t.Cleanup(func() { cluster.Delete(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", plural+"."+group) })
	sandboxtest.Await(t, kind+" to be served", func() bool {
		cluster.Client.ForgetResources()
		_, found, _ := cluster.Client.FindKind(t.Context(), group, kind)
		return found
	})
}
