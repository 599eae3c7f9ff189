package auth_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/cloudmock"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// amazon starts a region whose one cluster is a real API server.
func amazon(t *testing.T, region string) *cloudmock.AWS {
	t.Helper()
	aws := cloudmock.NewAWS(t, region)
	aws.Server = sandboxtest.WithTokens(t, aws.Judge).Config
	return aws
}

// awsProperties always names the mock, so that no request can go to AWS.
func awsProperties(aws *cloudmock.AWS, key cloudmock.AWSKey, more ...object) object {
	properties := object{"aws_access_key_id": key.ID, "aws_secret_access_key": key.Secret, "aws_session_token": key.SessionToken, "aws_endpoint_url": aws.URL}
	for _, fields := range more {
		maps.Copy(properties, fields)
	}
	return properties
}

func eksNamed(aws *cloudmock.AWS) object {
	return object{"aws_cluster_name": aws.Cluster, "aws_default_region": aws.Region}
}

func eksKubeconfig(aws *cloudmock.AWS, exec string) object {
	exec = strings.NewReplacer("NAME", aws.Cluster, "WHERE", aws.Region, "ARN", aws.Role).Replace(exec)
	cluster := fmt.Sprintf("server: %q, certificate-authority-data: %s", aws.Server.Host, b64(string(aws.Server.CAData)))
	return object{"file_content": kubeconfig(cluster, "exec: {apiVersion: client.authentication.k8s.io/v1beta1, "+exec+"}")}
}

func TestEKSFindsTheClusterInEveryPartition(t *testing.T) {
	t.Parallel()
	for _, region := range []string{"eu-west-1", "cn-northwest-1", "us-gov-west-1"} {
		aws, w := amazon(t, region), &world{}
		aws.ExternalID = "tenant:7/a+b"
		for _, key := range []cloudmock.AWSKey{aws.User, aws.Temporary} {
			require.Equal(t, key.ARN, whoAmI(t, w.connect(t, nil, awsProperties(aws, key, eksNamed(aws)))))
		}
		role := object{"aws_role_arn": aws.Role, "aws_external_id": aws.ExternalID, "aws_role_session_name": "ci@shop"}
		session := aws.SessionARN("ci@shop")
		require.Equal(t, session, whoAmI(t, w.connect(t, nil, awsProperties(aws, aws.Temporary, eksNamed(aws), role))))
		require.Contains(t, aws.Calls(), "DescribeCluster by "+session)
		for _, secret := range aws.Secrets() {
			require.Equal(t, "***", w.redactor.Text(secret))
		}
		require.Empty(t, w.warn)
	}
}

func TestEKSReadsTheKubeconfigsEntry(t *testing.T) {
	t.Parallel()
	aws := amazon(t, "eu-west-1")
	user, role := aws.User.ARN, aws.SessionARN("cfy-kube")
	for exec, want := range map[string]string{
		`command: aws, args: [--region, WHERE, eks, get-token, --cluster-name, NAME, --output, json]`:                                   user,
		`command: aws, args: [--region, WHERE, eks, get-token, --cluster-name, NAME, --role, "ARN"]`:                                    role,
		`command: /usr/local/bin/aws, args: [eks, get-token, --cluster-name=NAME, --region=WHERE, "--role-arn=ARN"]`:                    role,
		`command: 'C:\Program Files\AWS\aws.exe', args: [eks, get-token, --cluster-id, NAME], env: [{name: AWS_REGION, value: WHERE}]`:  user,
		`command: aws, args: [eks, get-token, --cluster-name, NAME, --region, WHERE], env: [{name: AWS_REGION, value: us-east-1}]`:      user,
		`command: aws-iam-authenticator, args: [token, -i, NAME], env: [{name: AWS_DEFAULT_REGION, value: WHERE}]`:                      user,
		`command: aws-iam-authenticator, args: [token, -iNAME, "-r=ARN", -s, night, --region, WHERE]`:                                   aws.SessionARN("night"),
		`command: aws-iam-authenticator, args: [token, --cluster-id, NAME, --region, WHERE], env: [{name: DEFAULT_ROLE, value: "ARN"}]`: role,
		`command: aws-vault, args: [exec, aws, --, aws, eks, get-token, --cluster-name, NAME, --region, WHERE]`:                         user,
		`command: bash, args: [-c, "aws eks get-token --cluster-name 'NAME' --region WHERE | jq -r ."]`:                                 user,
	} {
		require.Equal(t, want, whoAmI(t, (&world{}).connect(t, eksKubeconfig(aws, exec), awsProperties(aws, aws.User))), exec)
	}
	require.NotContains(t, strings.Join(aws.Calls(), " "), "DescribeCluster")
}

func TestEKSPropertiesBesideAKubeconfig(t *testing.T) {
	t.Parallel()
	aws := amazon(t, "eu-west-1")
	aws.ExternalID = "tenant-7"
	const entry = `command: aws, args: [eks, get-token, --cluster-name, NAME, --region, WHERE, --external-id, tenant-7, --role-arn, `
	connect := func(exec string, more object) string {
		return whoAmI(t, (&world{}).connect(t, eksKubeconfig(aws, exec), awsProperties(aws, aws.User, more)))
	}
	require.Equal(t, aws.User.ARN, connect(`command: other, args: [-i, x, -r, z]`, eksNamed(aws)))
	require.Equal(t, aws.SessionARN("cfy-kube"), connect(entry+`"ARN"]`, object{"aws_default_region": "us-east-1"}))
	require.Equal(t, aws.SessionARN("cfy-kube"), connect(entry+`"ARN-other"]`, object{"aws_role_arn": aws.Role, "aws_external_id": "tenant-7"}))

	config := (&world{}).connect(t, eksKubeconfig(aws, entry+`"ARN-other"]`), awsProperties(aws, aws.User, object{"aws_role_arn": aws.Role}))
	require.ErrorContains(t, sendOnce(t.Context(), t, config), "AccessDenied", "one role's external id is not sent for another")
}

func TestEKSTokenOpensOnlyItsOwnCluster(t *testing.T) {
	t.Parallel()
	aws := amazon(t, "eu-west-1")
	for want, changes := range map[int][]object{
		http.StatusOK:           {{}},
		http.StatusUnauthorized: {{"aws_cluster_name": "other"}, {"aws_secret_access_key": "wrong-secret"}, {"aws_default_region": "cn-north-1"}},
	} {
		for _, change := range changes {
			config := (&world{}).connect(t, eksKubeconfig(aws, "command: other"), awsProperties(aws, aws.User, eksNamed(aws), change))
			client, err := rest.HTTPClientFor(config)
			require.NoError(t, err)
			response, err := client.Get(config.Host + "/api")
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Equal(t, want, response.StatusCode, change)
		}
	}
}

func TestEKSRenewsWithTheRole(t *testing.T) {
	t.Parallel()
	for lifetime, calls := range map[time.Duration]int{time.Hour: 1, 20 * time.Second: 3} {
		aws := amazon(t, "eu-west-1")
		aws.RoleLifetime = lifetime
		config := (&world{}).connect(t, eksKubeconfig(aws, "command: other"), awsProperties(aws, aws.User, eksNamed(aws), object{"aws_role_arn": aws.Role}))
		for range 3 {
			require.Equal(t, aws.SessionARN("cfy-kube"), whoAmI(t, config))
		}
		require.Len(t, aws.Calls(), calls)
	}
}

func TestEKSEndpointTrouble(t *testing.T) {
	t.Parallel()
	aws := cloudmock.NewAWS(t, "eu-west-1")
	answer := func(code int, body string, role string) object {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if code == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Location", aws.URL)
			http.Error(w, body, code)
		}))
		t.Cleanup(server.Close)
		return object{"aws_endpoint_url": server.URL, "aws_role_arn": role}
	}
	for want, test := range map[string]struct {
		change    object
		transient bool
	}{
		"is CREATING, and has no endpoint yet":                   {object{}, true},
		"DescribeCluster of gone in eu-west-1: AWS answered 404": {object{"aws_cluster_name": "gone"}, false},
		"(SignatureDoesNotMatch: The signature does not match.)": {object{"aws_secret_access_key": "wrong-secret"}, false},
		"AWS answered 403 (AccessDenied: User: ":                 {object{"aws_role_arn": aws.Role + "-other"}, false},
		"AWS answered 400 (Throttling)":                          {answer(400, "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>", aws.Role), true},
		"AWS answered 503":                                       {answer(503, aws.Temporary.SessionToken, ""), true},
		"AWS answered 307":                                       {answer(307, "", aws.Role), false},
		"did not answer":                                         {answer(0, "", ""), true},
		"holds no credentials":                                   {answer(200, "<html/>", aws.Role), false},
		`the cluster's status is "FAILED"`:                       {answer(200, `{"cluster": {"status": "FAILED"}}`, ""), false},
	} {
		_, err := (&world{}).resolve(nil, awsProperties(aws, aws.Temporary, eksNamed(aws), test.change))
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), aws.Temporary.SessionToken)
		require.Equal(t, test.transient, fault.Of(err).Retryable, want)
	}
}

func TestEKSBadProperties(t *testing.T) {
	t.Parallel()
	aws := cloudmock.NewAWS(t, "eu-west-1")
	aws.Server = &rest.Config{Host: aws.URL}
	for _, test := range []struct{ key, value, want string }{
		{"aws_access_key_id", "", "aws_access_key_id: is missing"},
		{"aws_access_key_id", "hunter2/hunter2/hunter2", "aws_access_key_id: must be the id"},
		{"aws_access_key_id", aws.Temporary.ID, "aws_session_token: is missing"},
		{"aws_secret_access_key", " ", "aws_secret_access_key: is missing"},
		{"aws_session_token", "hunter2\r\nHost: x", "aws_session_token: must be one line"},
		{"aws_default_region", "", "aws_default_region: is missing"},
		{"aws_default_region", "eu-west-1.hunter2.invalid/", "aws_default_region: must be a region"},
		{"aws_default_region", "eu-west-1a", "aws_default_region: must be a region"},
		{"aws_cluster_name", "../hunter2", "aws_cluster_name: must be a cluster's name"},
		{"aws_cluster_name", "shop?hunter2", "aws_cluster_name: must be a cluster's name"},
		{"aws_cluster_name", "arn:aws:eks:eu-west-1:111122223333:cluster/shop", "not its ARN"},
		{"aws_role_arn", "hunter2", "aws_role_arn: must be an ARN"},
		{"aws_role_arn", "arn:aws-cn:iam::111122223333:role/x", "must start with arn:aws:"},
		{"aws_external_id", "hunter2", "aws_role_arn: is missing"},
		{"aws_role_session_name", "hunter2 x", "aws_role_session_name: must be 2 to 64"},
		{"aws_endpoint_url", strings.Replace(aws.URL, "http", "ftp", 1), "aws_endpoint_url: must be an https:// URL"},
		{"aws_endpoint_url", aws.URL + "/hunter2", "with no user, path or query"},
	} {
		_, err := (&world{}).resolve(nil, awsProperties(aws, aws.User, eksNamed(aws), object{test.key: test.value}))
		require.ErrorContains(t, err, test.want)
		require.NotContains(t, err.Error(), "hunter2")
		require.True(t, fault.Is(err, fault.InvalidCredentials))
	}
	for want, test := range map[string]struct {
		exec   string
		change object
	}{
		"aws_cluster_name: is missing":                         {"command: other", nil},
		"aws_cluster_name: differs from the kubeconfig's exec": {"command: aws, args: [eks, get-token, --cluster-name, staging]", eksNamed(aws)},
		"the kubeconfig's exec argument --region: must be":     {"command: aws, args: [eks, get-token, --region, a/b]", eksNamed(aws)},
		"the kubeconfig's exec argument -i: must be a cluster": {"command: sh, args: [-c, aws-iam-authenticator token -i $CLUSTER]", nil},
		"aws_endpoint_url: must be an https:// URL":            {"command: other", object{"aws_endpoint_url": "http://sts.invalid"}},
	} {
		_, err := (&world{}).resolve(eksKubeconfig(aws, test.exec), awsProperties(aws, aws.User, test.change))
		require.ErrorContains(t, err, want)
	}
	long := object{"aws_session_token": strings.Repeat("x", 4096)}
	config := (&world{}).connect(t, eksKubeconfig(aws, "command: other"), awsProperties(aws, aws.User, eksNamed(aws), long))
	require.ErrorContains(t, sendOnce(t.Context(), t, config), "the session token is too long")
	require.Empty(t, aws.Calls())
}
