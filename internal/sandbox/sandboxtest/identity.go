package sandboxtest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

// Account returns the connection of a new ServiceAccount that may use these
// verbs, on every resource of this namespace, and nothing else.
func (c *Cluster) Account(t testing.TB, namespace string, verbs ...string) *rest.Config {
	t.Helper()
	name := UniqueName("account")
	c.create(t, namespace, newObject("v1", "ServiceAccount", name, map[string]any{}))
	if len(verbs) > 0 {
		c.grant(t, namespace, name, verbs)
	}
	request := newObject("authentication.k8s.io/v1", "TokenRequest", name, map[string]any{"spec": map[string]any{}})
	answer, err := c.collection(t, "v1", "ServiceAccount", namespace).
		Create(context.Background(), request, metav1.CreateOptions{}, "token")
	require.NoError(t, err)
	config := c.Sandbox.Config()
	config.BearerToken, _, _ = unstructured.NestedString(answer.Object, "status", "token")
	require.NotEmpty(t, config.BearerToken)
	return config
}

// grant returns once the authorizer, which works from a cache, knows of the grant.
func (c *Cluster) grant(t testing.TB, namespace, account string, verbs []string) {
	t.Helper()
	const rbac = "rbac.authorization.k8s.io/v1"
	c.create(t, namespace, newObject(rbac, "Role", account, map[string]any{
		"rules": []any{map[string]any{"apiGroups": []any{"*"}, "resources": []any{"*"}, "verbs": verbs}},
	}))
	c.create(t, namespace, newObject(rbac, "RoleBinding", account, map[string]any{
		"roleRef":  map[string]any{"kind": "Role", "name": account},
		"subjects": []any{map[string]any{"kind": "ServiceAccount", "name": account, "namespace": namespace}},
	}))
	Await(t, "the grant to take effect", func() bool {
		review := c.create(t, "", newObject("authorization.k8s.io/v1", "SubjectAccessReview", "", map[string]any{
			"spec": map[string]any{
				"user":               "system:serviceaccount:" + namespace + ":" + account,
				"resourceAttributes": map[string]any{"namespace": namespace, "verb": verbs[0], "resource": "configmaps"},
			},
		}))
		allowed, _, _ := unstructured.NestedBool(review.Object, "status", "allowed")
		return allowed
	})
}

// ClientCertificate issues a certificate that the API server accepts as this user.
func (c *Cluster) ClientCertificate(t testing.TB, user string, groups ...string) (certPEM, keyPEM []byte) {
	t.Helper()
	certPEM, keyPEM, err := c.Sandbox.ClientCertificate(user, groups...)
	require.NoError(t, err)
	return certPEM, keyPEM
}
