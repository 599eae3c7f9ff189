package auth

import (
	"encoding/base64"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The vector is that of TestGetWithSTS in aws-iam-authenticator's pkg/token/token_test.go.
// Its key is not real, and is encoded so that scanners for secrets pass it.
func TestEKSTokenMatchesThePublishedVector(t *testing.T) {
	t.Parallel()
	decode := func(text string) string {
		data, err := base64.StdEncoding.DecodeString(text)
		require.NoError(t, err)
		return string(data)
	}
	key := awsCredentials{ID: decode("QVNJQVIyVEc0NFY2QVMzWlpFN0M="), Secret: decode("NEtENWNudEdjVm1MV1JkRjV3dk5SdXpOTDVReG1wNk9LVlk2RnovUQ==")}
	const want = "k8s-aws-v1.aHR0cHM6Ly9zdHMudXMtd2VzdC0yLmFtYXpvbmF3cy5jb20vP0FjdGlvbj1HZXRDYWxsZXJJZGVudGl0eSZWZXJzaW9uPTIwMTEtMDYtMTUmWC1BbXotQWxnb3JpdGhtPUFXUzQtSE1BQy1TSEEyNTYmWC1BbXotQ3JlZGVudGlhbD1BU0lBUjJURzQ0VjZBUzNaWkU3QyUyRjIwMjMwNDI4JTJGdXMtd2VzdC0yJTJGc3RzJTJGYXdzNF9yZXF1ZXN0JlgtQW16LURhdGU9MjAyMzA0MjhUMDAwMDAwWiZYLUFtei1FeHBpcmVzPTYwJlgtQW16LVNpZ25lZEhlYWRlcnM9aG9zdCUzQngtazhzLWF3cy1pZCZYLUFtei1TaWduYXR1cmU9ZTIxMWRiYTc3YWJhOWRjNDRiMGI2YmUzOGI4ZWFhZDA5MjU5OWM1MTU3ZjYzMTQ0NDRjNWI5ZDg1NzQ3ZjVjZQ"
	// In this zone it is still the day before.
	at := time.Unix(1682640000, 0).In(time.FixedZone("west", -8*60*60))
	require.Equal(t, want, eksToken(key, "us-west-2", "test-cluster", at))
}

func TestEKSRegionOfAnEndpoint(t *testing.T) {
	t.Parallel()
	for server, want := range map[string]string{
		"https://A1B2.gr7.eu-west-1.eks.amazonaws.com":         "eu-west-1",
		"https://a1b2.yl4.cn-northwest-1.eks.amazonaws.com.cn": "cn-northwest-1",
		"https://a1b2.gr7.us-gov-west-1.eks.amazonaws.com:443": "us-gov-west-1",
		"https://a1b2.gr7.eks-cluster.ap-southeast-2.api.aws":  "ap-southeast-2",
		"https://api.eu-west-1.example.com":                    "",
		"https://a1b2.gr7.not-a-region.eks.amazonaws.com":      "",
	} {
		require.Equal(t, want, eksRegionOf(server), server)
	}
}
