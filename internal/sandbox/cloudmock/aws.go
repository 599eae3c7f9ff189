package cloudmock

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

const awsSTSVersion = "2011-06-15"

// AWSKey is an access key, and the ARN of its holder.
type AWSKey struct{ ID, Secret, SessionToken, ARN string }

// AWS is STS and EKS in one region of one account. Set its fields before the first request.
type AWS struct {
	URL, Region string
	// Cluster is the name of the one cluster.
	Cluster string
	// Server is what DescribeCluster tells. While it is nil, the cluster is being created.
	Server *rest.Config
	// User is a lasting key, and Temporary one with a session token.
	User, Temporary AWSKey
	// Role is the ARN of the one role, which demands ExternalID if that is set.
	Role, ExternalID string
	// RoleLifetime is how long the role's credentials last.
	RoleLifetime time.Duration

	partition, stsHost string
	mutex              sync.Mutex
	holders            map[string]AWSKey
	calls              []string
}

type awsRefusal struct {
	status        int
	code, message string
}

// NewAWS starts the services of a region, which may be one of China or GovCloud.
func NewAWS(t testing.TB, region string) *AWS {
	t.Helper()
	a := &AWS{
		Region: region, Cluster: "shop_prod-1", RoleLifetime: time.Hour,
		partition: "aws", stsHost: "sts." + region + ".amazonaws.com", holders: map[string]AWSKey{},
	}
	if strings.HasPrefix(region, "cn-") {
		a.partition, a.stsHost = "aws-cn", a.stsHost+".cn"
	} else if strings.HasPrefix(region, "us-gov-") {
		a.partition = "aws-us-gov"
	}
	a.Role = a.arn("iam", "role/teams/deployer")
	a.User, a.Temporary = a.issue(a.arn("iam", "user/robot"), false), a.issue(a.arn("sts", "federated-user/robot"), true)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /{$}", a.serveSTS)
	routes.HandleFunc("GET /clusters/{name}", a.serveEKS)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	a.URL = server.URL
	return a
}

func (a *AWS) arn(service, resource string) string {
	return fmt.Sprintf("arn:%s:%s::111122223333:%s", a.partition, service, resource)
}

// SessionARN is who a session of the role is.
func (a *AWS) SessionARN(name string) string { return a.arn("sts", "assumed-role/deployer/"+name) }

// issue puts in the characters of real secrets that need escaping.
func (a *AWS) issue(arn string, temporary bool) AWSKey {
	key := AWSKey{ID: "AKIA" + rand.Text()[:16], Secret: rand.Text() + "/+", ARN: arn}
	if temporary {
		key.ID, key.SessionToken = "ASIA"+key.ID[4:], rand.Text()+"//+"+rand.Text()+"=="
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.holders[key.ID] = key
	return key
}

// Secrets returns every secret key and session token so far.
func (a *AWS) Secrets() (secrets []string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, key := range a.holders {
		secrets = append(secrets, strings.Fields(key.Secret+" "+key.SessionToken)...)
	}
	return secrets
}

// Calls returns the calls that were answered, as "Action by ARN".
func (a *AWS) Calls() []string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return append([]string(nil), a.calls...)
}

func (a *AWS) record(action, caller string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.calls = append(a.calls, action+" by "+caller)
}

var awsSessionName = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)

func (a *AWS) serveSTS(w http.ResponseWriter, r *http.Request) {
	const namespace = `xmlns="https://sts.amazonaws.com/doc/2011-06-15/"`
	body, _ := io.ReadAll(r.Body)
	form, _ := url.ParseQuery(string(body))
	caller, refusal := a.verify(r, body, "sts", awsHeaderClaim(r))
	switch {
	case refusal != nil:
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded"),
		form.Get("Action") != "AssumeRole", form.Get("Version") != awsSTSVersion, !awsSessionName.MatchString(form.Get("RoleSessionName")):
		refusal = &awsRefusal{http.StatusBadRequest, "ValidationError", "The request is not a valid AssumeRole."}
	case form.Get("RoleArn") != a.Role, a.ExternalID != "" && form.Get("ExternalId") != a.ExternalID:
		refusal = &awsRefusal{http.StatusForbidden, "AccessDenied", "User: " + caller + " is not authorized to perform: sts:AssumeRole"}
	}
	w.Header().Set("Content-Type", "text/xml")
	if refusal != nil {
		w.WriteHeader(refusal.status)
		_, _ = fmt.Fprintf(w, `<ErrorResponse %s><Error><Type>Sender</Type><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>`,
			namespace, refusal.code, html.EscapeString(refusal.message))
		return
	}
	a.record("AssumeRole", caller)
	key := a.issue(a.SessionARN(form.Get("RoleSessionName")), true)
	_, _ = fmt.Fprintf(w, `<AssumeRoleResponse %s><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId>
		<SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>%s</Expiration>
		</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
		namespace, key.ID, key.Secret, key.SessionToken, time.Now().Add(a.RoleLifetime).UTC().Format(time.RFC3339))
}

func (a *AWS) serveEKS(w http.ResponseWriter, r *http.Request) {
	caller, refusal := a.verify(r, nil, "eks", awsHeaderClaim(r))
	if name := r.PathValue("name"); refusal == nil && name != a.Cluster {
		refusal = &awsRefusal{http.StatusNotFound, "ResourceNotFoundException", "No cluster found for name: " + name + "."}
	}
	w.Header().Set("Content-Type", "application/json")
	if refusal != nil {
		w.Header().Set("X-Amzn-Errortype", refusal.code)
		w.WriteHeader(refusal.status)
		_ = json.NewEncoder(w).Encode(map[string]any{"message": refusal.message})
		return
	}
	a.record("DescribeCluster", caller)
	cluster := map[string]any{"name": a.Cluster, "status": "CREATING", "certificateAuthority": map[string]any{}}
	if a.Server != nil {
		cluster["status"], cluster["endpoint"], cluster["certificateAuthority"] = "ACTIVE", a.Server.Host, map[string]any{"data": a.Server.CAData}
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"cluster": cluster})
}
