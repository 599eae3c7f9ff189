package cloudmock

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// GoogleAccount is the email of the one service account that Google knows.
const GoogleAccount = "robot@project.iam.example.com"

const (
	googleKeyID       = "key-1"
	googleAccountID   = "104729000000000000001"
	googleScopePrefix = "https://www.googleapis.com/auth/"
)

var googleKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// Google is Google's token endpoint, and the part of GKE that judges its tokens.
type Google struct {
	// Key is the service account's JSON key.
	Key map[string]any

	tokenURL string
	public   *rsa.PublicKey
	lifetime time.Duration
	mutex    sync.Mutex
	grants   []googleGrant
}

type googleGrant struct {
	token  string
	scopes []string
	expiry time.Time
}

// NewGoogle starts an endpoint whose tokens last for lifetime.
func NewGoogle(t testing.TB, lifetime time.Duration) *Google {
	t.Helper()
	key, err := googleKey()
	require.NoError(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	g := &Google{public: &key.PublicKey, lifetime: lifetime}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /token", g.serveToken)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	g.tokenURL = server.URL + "/token"
	g.Key = map[string]any{
		"type": "service_account", "project_id": "project", "client_email": GoogleAccount, "client_id": googleAccountID,
		"private_key_id": googleKeyID, "private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
		"token_uri": g.tokenURL,
	}
	return g
}

func (g *Google) serveToken(w http.ResponseWriter, r *http.Request) {
	scopes, ok := g.verify(r.PostFormValue("assertion"))
	if !ok || r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" {
		http.Error(w, `{"error": "invalid_grant", "error_description": "Invalid JWT"}`, http.StatusBadRequest)
		return
	}
	grant := googleGrant{"ya29." + rand.Text(), scopes, time.Now().Add(g.lifetime)}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.grants = append(g.grants, grant)
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": %d}`, grant.token, g.lifetime/time.Second)
}

func (g *Google) verify(assertion string) (scopes []string, ok bool) {
	parts := strings.Split(assertion, ".")
	if len(parts) != 3 {
		return nil, false
	}
	decode := func(part string) []byte {
		data, _ := base64.RawURLEncoding.DecodeString(part)
		return data
	}
	var header struct{ Alg, Kid string }
	var claims struct {
		Iss, Aud, Scope string
		Iat, Exp        int64
	}
	digest, now := sha256.Sum256([]byte(parts[0]+"."+parts[1])), time.Now().Unix()
	ok = rsa.VerifyPKCS1v15(g.public, crypto.SHA256, digest[:], decode(parts[2])) == nil &&
		json.Unmarshal(decode(parts[0]), &header) == nil && json.Unmarshal(decode(parts[1]), &claims) == nil &&
		header.Alg == "RS256" && header.Kid == googleKeyID && claims.Iss == GoogleAccount && claims.Aud == g.tokenURL &&
		claims.Iat <= now && now < claims.Exp && claims.Exp-claims.Iat <= 3600
	return strings.Fields(claims.Scope), ok
}

// Tokens returns every token that was issued.
func (g *Google) Tokens() (tokens []string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, grant := range g.grants {
		tokens = append(tokens, grant.token)
	}
	return tokens
}

// Judge makes the account an administrator. As on GKE, only the email scope reveals its name.
func (g *Google) Judge(token string) (user string, groups []string, ok bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, grant := range g.grants {
		if grant.token != token || time.Now().After(grant.expiry) || !slices.Contains(grant.scopes, googleScopePrefix+"cloud-platform") {
			continue
		}
		if user = googleAccountID; slices.Contains(grant.scopes, googleScopePrefix+"userinfo.email") {
			user = GoogleAccount
		}
		return user, []string{"system:masters"}, true
	}
	return "", nil, false
}
