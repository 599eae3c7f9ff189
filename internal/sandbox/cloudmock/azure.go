package cloudmock

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// What the Azure mock knows. The group's name has all that a real one may hold and a URL must escape.
const (
	AzureTenant   = "11111111-aaaa-4aaa-8aaa-111111111111"
	AzureClient   = "22222222-bbbb-4bbb-8bbb-222222222222"
	AzureSecret   = "q8Q~a+b&c=d.secret"
	AzureUser     = "ops@example.com"
	AzurePassword = " pass word&1"
	AKSServerID   = "6dae42f8-4368-4678-94ff-3960e28e3630"

	azureSubscription = "33333333-cccc-4ccc-8ccc-333333333333"
	azureGroup        = "shop_(grün)"
	azureCluster      = "web"
)

// Azure is Entra ID and Resource Manager on one loopback address, with one AKS cluster: a real API server.
type Azure struct {
	URL     string
	Cluster *sandboxtest.Cluster
	// ManagerAudience and ServerID are the audiences that Resource Manager and the cluster accept.
	ManagerAudience, ServerID string
	// User is the fetched kubeconfig's user, in YAML's flow style. By default it runs kubelogin.
	User string

	// grants maps each token to an azureGrant.
	grants sync.Map
}

type azureGrant struct{ subject, audience string }

// NewAzure starts the public cloud's mock. Change its fields before the first request.
func NewAzure(t testing.TB) *Azure {
	t.Helper()
	a := &Azure{
		ManagerAudience: "https://management.azure.com", ServerID: AKSServerID,
		User: "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: kubelogin, args: [get-token, --environment, AzurePublicCloud, " +
			"--server-id, " + AKSServerID + ", --client-id, 80faf920-1908-4b52-b5ef-a8e7bedfc67a, --tenant-id, " + AzureTenant + ", --login, devicecode]}",
	}
	a.Cluster = sandboxtest.WithTokens(t, func(token string) (string, []string, bool) {
		grant := a.grantOf(token)
		return grant.subject, []string{"system:masters"}, grant.subject != "" && grant.audience == a.ServerID
	})
	routes := http.NewServeMux()
	routes.HandleFunc("POST /{tenant}/oauth2/v2.0/token", a.issue)
	routes.HandleFunc("POST /subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.ContainerService/managedClusters/{name}/listClusterUserCredential", a.listCredentials)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	a.URL = server.URL
	return a
}

// Account is an azure_service_account that works.
func (a *Azure) Account() map[string]any {
	return map[string]any{
		"tenant_id": AzureTenant, "client_id": AzureClient, "client_secret": AzureSecret,
		"subscription_id": azureSubscription, "resource_group_name": azureGroup, "cluster_name": azureCluster,
		"endpoints_active_directory": a.URL, "endpoints_resource_manager": a.URL,
	}
}

// Kubeconfig is what Resource Manager hands out.
func (a *Azure) Kubeconfig() string {
	return fmt.Sprintf("apiVersion: v1\nkind: Config\ncurrent-context: web\ncontexts: [{name: web, context: {cluster: web, user: clusterUser}}]\n"+
		"clusters: [{name: web, cluster: {server: %q, certificate-authority-data: %s}}]\nusers: [{name: clusterUser, user: {%s}}]\n",
		a.Cluster.Config.Host, base64.StdEncoding.EncodeToString(a.Cluster.Config.CAData), a.User)
}

// Tokens lists what was issued.
func (a *Azure) Tokens() (tokens []string) {
	for token := range a.grants.Range {
		tokens = append(tokens, token.(string))
	}
	return tokens
}

func (a *Azure) grantOf(token string) azureGrant {
	stored, _ := a.grants.Load(token)
	grant, _ := stored.(azureGrant)
	return grant
}

func (a *Azure) issue(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, code, description string) {
		azureReply(w, status, map[string]any{"error": code, "error_description": description})
	}
	form, tenant := r.PostFormValue, r.PathValue("tenant")
	audience, isDefault := strings.CutSuffix(form("scope"), "/.default")
	asUser := form("grant_type") == "password"
	switch {
	case tenant != AzureTenant && (!asUser || tenant != "organizations"):
		refuse(http.StatusBadRequest, "invalid_request", "AADSTS90002: no such tenant")
	case !asUser && form("grant_type") != "client_credentials":
		refuse(http.StatusBadRequest, "unsupported_grant_type", "AADSTS70003: no such grant")
	case asUser && (form("client_id") == "" || form("username") != AzureUser || form("password") != AzurePassword):
		refuse(http.StatusBadRequest, "invalid_grant", "AADSTS50126: wrong user name or password")
	case !asUser && (form("client_id") != AzureClient || form("client_secret") != AzureSecret):
		refuse(http.StatusUnauthorized, "invalid_client", "AADSTS7000215: wrong client secret")
	case !isDefault || audience != a.ManagerAudience && audience != a.ServerID:
		refuse(http.StatusBadRequest, "invalid_resource", "AADSTS500011: no such resource in this tenant")
	default:
		token, subject := "entra."+rand.Text(), AzureClient
		if asUser {
			subject = AzureUser
		}
		a.grants.Store(token, azureGrant{subject, audience})
		azureReply(w, http.StatusOK, map[string]any{"token_type": "Bearer", "expires_in": 3599, "access_token": token})
	}
}

func (a *Azure) listCredentials(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, code string) {
		azureReply(w, status, map[string]any{"error": map[string]any{"code": code, "message": "refused"}})
	}
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case !isBearer || a.grantOf(token).audience != a.ManagerAudience:
		refuse(http.StatusUnauthorized, "InvalidAuthenticationTokenAudience")
	case r.URL.Query().Get("api-version") == "":
		refuse(http.StatusBadRequest, "MissingApiVersionParameter")
	case r.PathValue("subscription") != azureSubscription || r.PathValue("group") != azureGroup:
		refuse(http.StatusForbidden, "AuthorizationFailed")
	case r.PathValue("name") != azureCluster:
		refuse(http.StatusNotFound, "ResourceNotFound")
	default:
		azureReply(w, http.StatusOK, map[string]any{"kubeconfigs": []any{map[string]any{"name": "clusterUser", "value": []byte(a.Kubeconfig())}}})
	}
}

func azureReply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
