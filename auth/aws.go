package auth

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
)

var awsKeys = []string{
	"aws_access_key_id", "aws_secret_access_key", "aws_session_token", "aws_default_region", "aws_cluster_name",
	"aws_role_arn", "aws_external_id", "aws_role_session_name", "aws_endpoint_url",
}

const (
	// eksTokenLife is a minute short of what STS allows.
	eksTokenLife     = 14 * time.Minute
	maxEKSTokenBytes = 4096
)

// awsAccount is the part of a login that only the properties can give.
type awsAccount struct {
	host   Host
	source property
	key    awsCredentials
	// endpoint, if set, gets the calls to STS and EKS.
	endpoint string
}

// eksLogin is an account's way into one cluster.
type eksLogin struct {
	awsAccount
	cluster, region               string
	role, externalID, sessionName string
}

// awsMethod signs EKS tokens with the access key that source gives, and never looks for another.
func awsMethod(host Host, source property) (*method, error) {
	account, err := readAWSAccount(host, source)
	if err != nil {
		return nil, err
	}
	m := &method{login: func(c *connection, config *rest.Config) (mintToken, error) {
		login, err := account.login(readAWSHints(c.user.Exec), config.Host)
		if err != nil {
			return nil, err
		}
		return login.mint, nil
	}}
	if name := source.field("aws_cluster_name"); name.given() {
		m.locate = func(ctx context.Context, c *connection) (*rest.Config, error) {
			login, err := account.login(awsHints{}, "")
			if err != nil {
				return nil, err
			}
			c.serverName = "the endpoint of " + name.name
			return login.describeCluster(ctx)
		}
	}
	return m, nil
}

func readAWSAccount(host Host, source property) (awsAccount, error) {
	id, secret, session := source.field("aws_access_key_id"), source.field("aws_secret_access_key"), source.field("aws_session_token")
	a := awsAccount{host: host, source: source}
	var errs [4]error
	a.key.ID, errs[0] = awsKeyIDForm.read(id)
	a.key.Secret, errs[1] = awsSecretForm.read(secret)
	a.key.SessionToken, errs[2] = awsSecretForm.read(session)
	a.endpoint, errs[3] = readAWSEndpoint(source.field("aws_endpoint_url"))
	host.Secret(a.key.Secret, a.key.SessionToken)
	for _, required := range []property{id, secret} {
		if !required.given() {
			return a, required.invalid("is missing; give an access key, or remove every aws_ property to use the configuration's own credentials")
		}
	}
	if strings.HasPrefix(a.key.ID, "ASIA") && !session.given() {
		return a, session.invalid("is missing; an access key whose id starts with ASIA is temporary, and needs it")
	}
	return a, cmp.Or(errs[:]...)
}

func readAWSEndpoint(source property) (string, error) {
	address, err := source.text()
	if err != nil || address == "" {
		return "", err
	}
	endpoint, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || endpoint.User != nil || endpoint.Path != "" || endpoint.RawQuery != "" || endpoint.Fragment != "" {
		return "", source.invalid("must be an https:// URL with no user, path or query")
	}
	return endpoint.Scheme + "://" + endpoint.Host, checkTokenURL(source, address)
}

// login completes the properties from a kubeconfig's hints and the server's address.
func (a awsAccount) login(hints awsHints, server string) (*eksLogin, error) {
	name, region, role := a.source.field("aws_cluster_name"), a.source.field("aws_default_region"), a.source.field("aws_role_arn")
	if own, _ := role.text(); own != "" && own != hints.role.value {
		// They were meant for another role.
		hints.externalID, hints.sessionName = property{}, property{}
	}
	l := &eksLogin{awsAccount: a}
	var errs [6]error
	l.cluster, errs[0] = awsClusterForm.read(name, hints.cluster)
	_, errs[1] = awsRegionForm.read(region)
	// As with the aws command, --region beats the default region.
	l.region, errs[2] = awsRegionForm.read(hints.region, property{value: eksRegionOf(server)}, region)
	l.role, errs[3] = awsRoleForm.read(role, hints.role)
	l.externalID, errs[4] = awsExternalIDForm.read(a.source.field("aws_external_id"), hints.externalID)
	l.sessionName, errs[5] = awsSessionForm.read(a.source.field("aws_role_session_name"), hints.sessionName)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	l.sessionName = cmp.Or(l.sessionName, "cfy-kube")
	hinted, _ := awsClusterForm.read(hints.cluster)
	partition := awsPartitionOf(l.region).name
	switch {
	case l.cluster == "":
		return nil, name.invalid("is missing, and no `aws eks get-token` or aws-iam-authenticator entry of a kubeconfig names the cluster")
	case hinted != "" && hinted != l.cluster:
		return nil, name.invalid("differs from %s, which is %s; remove it, or choose that cluster's context", hints.cluster.name, hinted)
	case l.region == "":
		return nil, region.invalid("is missing; give the cluster's region, such as eu-west-1")
	case l.role != "" && !strings.HasPrefix(l.role, "arn:"+partition+":"):
		return nil, role.invalid("a role in the region %s must start with arn:%s:", l.region, partition)
	case l.role == "" && (a.source.field("aws_external_id").given() || a.source.field("aws_role_session_name").given()):
		return nil, role.invalid("is missing; aws_external_id and aws_role_session_name are for a role")
	}
	return l, nil
}

func (l *eksLogin) mint(ctx context.Context) (*oauth2.Token, error) {
	key, err := l.signingKey(ctx)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	token := &oauth2.Token{AccessToken: eksToken(key, l.region, l.cluster, now), Expiry: now.Add(eksTokenLife)}
	if len(token.AccessToken) > maxEKSTokenBytes {
		return nil, l.source.invalid("the session token is too long: EKS accepts tokens of up to %d bytes", maxEKSTokenBytes)
	}
	if !key.Expiration.IsZero() && key.Expiration.Before(token.Expiry) {
		token.Expiry = key.Expiration
	}
	return token, nil
}
