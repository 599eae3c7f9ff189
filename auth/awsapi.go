package auth

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// awsCall is one request to STS, EKS or ECR. One with a form or a target is a POST.
type awsCall struct {
	service, path string
	form          url.Values
	// action names the call in errors.
	action string
	// target names a call of the JSON protocol that takes no parameters.
	target     string
	hostPrefix string
}

// signingKey returns the role's credentials if there is a role, else the account's.
func (l *eksLogin) signingKey(ctx context.Context) (awsCredentials, error) {
	if l.role == "" {
		return l.key, nil
	}
	call := awsCall{service: "sts", path: "/", action: "AssumeRole of " + l.role, form: url.Values{
		"Action": {"AssumeRole"}, "Version": {stsVersion}, "RoleArn": {l.role}, "RoleSessionName": {l.sessionName},
	}}
	if l.externalID != "" {
		call.form.Set("ExternalId", l.externalID)
	}
	body, err := l.send(ctx, l.key, call)
	if err != nil {
		return awsCredentials{}, err
	}
	var reply struct {
		Key awsCredentials `xml:"AssumeRoleResult>Credentials"`
	}
	err = xml.Unmarshal(body, &reply)
	key := reply.Key
	l.host.Secret(key.Secret, key.SessionToken)
	if err != nil || !awsKeyIDForm.fits(key.ID) || !awsSecretForm.fits(key.Secret) || !awsSecretForm.fits(key.SessionToken) {
		return awsCredentials{}, fault.Permanent(fault.TokenFailed, "%s: the answer to %s holds no credentials", l.source.name, call.action)
	}
	return key, nil
}

// describeCluster asks EKS for the cluster's endpoint and CA.
func (l *eksLogin) describeCluster(ctx context.Context) (*rest.Config, error) {
	ctx, cancel := context.WithTimeout(ctx, mintTimeout)
	defer cancel()
	key, err := l.signingKey(ctx)
	if err != nil {
		return nil, err
	}
	call := awsCall{service: "eks", path: "/clusters/" + l.cluster, action: "DescribeCluster of " + l.cluster + " in " + l.region}
	body, err := l.send(ctx, key, call)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Cluster struct {
			Status, Endpoint     string
			CertificateAuthority struct{ Data []byte }
		}
	}
	err = json.Unmarshal(body, &reply)
	cluster := reply.Cluster
	authority := cluster.CertificateAuthority.Data
	switch {
	case err == nil && strings.HasPrefix(cluster.Endpoint, "https://") && x509.NewCertPool().AppendCertsFromPEM(authority):
		return &rest.Config{Host: cluster.Endpoint, TLSClientConfig: rest.TLSClientConfig{CAData: authority}}, nil
	case cluster.Status == "CREATING", cluster.Status == "PENDING":
		return nil, fault.Transient(fault.Unreachable, "the EKS cluster %s is %s, and has no endpoint yet", l.cluster, cluster.Status)
	}
	return nil, fault.Permanent(fault.TokenFailed, "%s: the answer to %s holds no https:// endpoint with a CA certificate; the cluster's status is %.20q",
		l.source.name, call.action, cluster.Status)
}

func (l *eksLogin) send(ctx context.Context, key awsCredentials, call awsCall) ([]byte, error) {
	method, form := http.MethodGet, call.form.Encode()
	contentType := "application/x-www-form-urlencoded"
	if call.target != "" {
		form, contentType = "{}", "application/x-amz-json-1.1"
	}
	if form != "" {
		method = http.MethodPost
	}
	address := cmp.Or(l.endpoint, "https://"+call.hostPrefix+awsHost(call.service, l.region)) + call.path
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(form))
	if err != nil {
		return nil, err
	}
	if form != "" {
		request.Header.Set("Content-Type", contentType)
	}
	if call.target != "" {
		request.Header.Set("X-Amz-Target", call.target)
	}
	sigV4{key: key, region: l.region, service: call.service, at: time.Now()}.sign(request, form)
	transport := &exchangeTransport{ctx: ctx}
	response, err := transport.client().Do(request)
	if err != nil {
		return nil, cmp.Or(transport.failure(fmt.Sprintf("%s: %s: %s", l.source.name, call.action, request.Host)), err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return body, err
	}
	code, reason := awsReason(response.Header, body)
	class := fault.Permanent
	// STS throttles with the status 400.
	if statusMayPass(response.StatusCode) || strings.HasPrefix(code, "Throttling") || code == "RequestLimitExceeded" {
		class = fault.Transient
	}
	return nil, class(fault.TokenFailed, "%s: %s: AWS answered %d%s", l.source.name, call.action, response.StatusCode, reason)
}

// awsReason reads STS's XML or EKS's JSON. It keeps a message's first line
// alone: after a wrong signature, the rest repeats the request with its session token.
func awsReason(header http.Header, body []byte) (code, reason string) {
	var reply struct {
		Code    string `xml:"Error>Code" json:"-"`
		Message string `xml:"Error>Message" json:"message"`
	}
	if json.Unmarshal(body, &reply) != nil {
		_ = xml.Unmarshal(body, &reply)
	}
	code, _, _ = strings.Cut(cmp.Or(reply.Code, header.Get("X-Amzn-Errortype")), ":")
	if code == "" {
		return "", ""
	}
	message, _, _ := strings.Cut(reply.Message, "\n")
	return code, fmt.Sprintf(" (%.400s)", strings.TrimSuffix(code+": "+message, ": "))
}
