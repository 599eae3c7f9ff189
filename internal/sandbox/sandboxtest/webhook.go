package sandboxtest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox"
)

// Judge says whose a bearer token is. It is called from other goroutines, and
// also sees the tokens of parallel tests, for which it must only answer false.
// The group "system:masters" may do anything.
type Judge func(token string) (user string, groups []string, ok bool)

// judges holds a *Judge for each running test that asked for one.
var judges sync.Map

// WithTokens returns a cluster that also accepts, until the test ends, the tokens
// that judge accepts. The tests of a package share it; it starts on first use.
//
// The webhook's cache is off, but the API server has another that no flag
// reaches: a token that was accepted stays so for 10 seconds. Refusals are not kept.
func WithTokens(t testing.TB, judge Judge) *Cluster {
	t.Helper()
	started, err := webhookSandbox()
	require.NoError(t, err)
	judges.Store(&judge, nil)
	t.Cleanup(func() { judges.Delete(&judge) })
	return connect(t, started)
}

const webhookKubeconfig = `apiVersion: v1
kind: Config
current-context: webhook
clusters: [{name: webhook, cluster: {server: %q}}]
contexts: [{name: webhook, context: {cluster: webhook}}]
`

var webhookSandbox = sync.OnceValues(func() (*sandbox.Sandbox, error) {
	dir, err := os.MkdirTemp("", "cfy-kube-webhook-")
	if err != nil {
		return nil, err
	}
	server := httptest.NewServer(http.HandlerFunc(reviewToken))
	// Registered last, so that the API server is gone before its webhook.
	defer undoAtExit(func() error {
		server.Close()
		return os.RemoveAll(dir)
	})
	path := filepath.Join(dir, "kubeconfig")
	if err := os.WriteFile(path, fmt.Appendf(nil, webhookKubeconfig, server.URL), 0o600); err != nil {
		return nil, err
	}
	started, err := sandbox.Start(context.Background(), sandbox.Options{Progress: os.Stderr, APIServerFlags: []string{
		"--authentication-token-webhook-config-file=" + path,
		"--authentication-token-webhook-cache-ttl=0s",
	}})
	if err == nil {
		undoAtExit(started.Stop)
	}
	return started, err
})

// reviewToken answers a TokenReview in the version in which it was asked.
func reviewToken(w http.ResponseWriter, r *http.Request) {
	var review struct {
		APIVersion string
		Spec       struct{ Token string }
	}
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	status := map[string]any{"authenticated": false}
	for judge := range judges.Range {
		if user, groups, ok := (*judge.(*Judge))(review.Spec.Token); ok {
			status = map[string]any{"authenticated": true, "user": map[string]any{"username": user, "groups": groups}}
			break
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": review.APIVersion, "kind": "TokenReview", "status": status})
}
