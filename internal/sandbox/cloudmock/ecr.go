package cloudmock

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// ECR starts the registry's API for the account's keys, and returns its URL. It hands out the given password.
func (a *AWS) ECR(t testing.TB, password string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		caller, refusal := a.verify(r, body, "ecr", awsHeaderClaim(r))
		if refusal == nil && (r.Method != http.MethodPost || !json.Valid(body) || r.Header.Get("Content-Type") != "application/x-amz-json-1.1" ||
			r.Header.Get("X-Amz-Target") != "AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken") {
			refusal = &awsRefusal{http.StatusBadRequest, "UnknownOperationException", "The request is not a valid GetAuthorizationToken."}
		}
		if refusal != nil {
			w.Header().Set("X-Amzn-Errortype", refusal.code)
			w.WriteHeader(refusal.status)
			_ = json.NewEncoder(w).Encode(map[string]any{"message": refusal.message})
			return
		}
		a.record("GetAuthorizationToken", caller)
		_ = json.NewEncoder(w).Encode(map[string]any{"authorizationData": []any{map[string]any{"authorizationToken": []byte("AWS:" + password)}}})
	}))
	t.Cleanup(server.Close)
	return server.URL
}
