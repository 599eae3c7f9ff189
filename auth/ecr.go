package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// ECR is an access key's way into Amazon's registry.
type ECR struct {
	// Host is the registry's address, if registry_id tells it.
	Host  string
	login *eksLogin
}

// ReadECR reads {aws_config, registry_id}, and sends no request. Errors call the settings by name.
func ReadECR(name string, settings map[string]any, host Host) (*ECR, error) {
	root := property{name, settings}
	config, id := root.field("aws_config"), root.field("registry_id")
	keys := slices.DeleteFunc(slices.Clone(awsKeys), func(key string) bool { return key == "aws_cluster_name" })
	if err := cmp.Or(root.allowOnly("aws_config", "registry_id"), config.allowOnly(keys...)); err != nil {
		return nil, err
	}
	for _, key := range []string{"aws_access_key_id", "aws_secret_access_key", "aws_default_region"} {
		if !config.field(key).given() {
			return nil, config.field(key).invalid("is missing; the login to ECR needs an access key and a region")
		}
	}
	account, err := readAWSAccount(host, config)
	if err != nil {
		return nil, err
	}
	// The checks of region and role are those of EKS, which also wants a cluster's name.
	login, err := account.login(awsHints{cluster: property{value: "ecr"}}, "")
	if err != nil || !id.given() {
		return &ECR{login: login}, err
	}
	digits, _ := id.value.(string)
	if len(digits) != 12 || strings.Trim(digits, "0123456789") != "" {
		return nil, id.invalid("must be the 12 digits of an AWS account, in quotes")
	}
	return &ECR{Host: digits + ".dkr." + awsHost("ecr", login.region), login: login}, nil
}

// Login asks ECR for a username and password.
func (e *ECR) Login(ctx context.Context) (username, password string, err error) {
	ctx, cancel := context.WithTimeout(ctx, mintTimeout)
	defer cancel()
	key, err := e.login.signingKey(ctx)
	if err != nil {
		return "", "", err
	}
	const action = "GetAuthorizationToken"
	body, err := e.login.send(ctx, key, awsCall{
		service: "ecr", hostPrefix: "api.", path: "/", action: action, target: "AmazonEC2ContainerRegistry_V20150921." + action,
	})
	if err != nil {
		return "", "", err
	}
	var reply struct {
		AuthorizationData []struct{ AuthorizationToken []byte }
	}
	if json.Unmarshal(body, &reply) == nil && len(reply.AuthorizationData) > 0 {
		username, password, _ = strings.Cut(string(reply.AuthorizationData[0].AuthorizationToken), ":")
	}
	if password == "" {
		return "", "", fault.Permanent(fault.TokenFailed, "%s: the answer to %s holds no password", e.login.source.name, action)
	}
	e.login.host.Secret(password)
	return username, password, nil
}
