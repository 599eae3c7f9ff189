package operations

import (
	"context"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/state"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// A SharedCluster is an ordinary node whose three objects are defined here: an
// account, its binding to cluster-admin, and its token.
const (
	sharedClusterType = typePrefix + "SharedCluster"

	accountKey = "service_account"
	bindingKey = "cluster_role_binding"
	secretKey  = "secret"

	tokenSuffix = "-token"

	serverProperty    = "k8s-ip"
	tokenProperty     = "k8s-service-account-token" //nolint:gosec // A property's name.
	authorityProperty = "k8s-cacert"
)

var sharedClusterKeys = []string{accountKey, bindingKey, secretKey}

func isSharedCluster(given protocol.Node) bool {
	types, err := dsltype.Plugin()
	// readNode reports the error.
	return err == nil && slices.Contains(hierarchyOf(types, given), sharedClusterType)
}

func (r *run) sharedClusterDocuments(context.Context) ([]document, error) {
	name, inherited := r.accountName()
	// An account that someone else made must not be given the cluster. The Python
	// plugin, though, makes the Secret one attempt before it records it.
	if !inherited {
		r.node.policy.RefuseExisting = "a SharedCluster uses only an account of its own making; delete it, or rename the node"
	}
	const rbac = "rbac.authorization.k8s.io"
	objects := map[string]map[string]any{
		accountKey: {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": map[string]any{"name": name, "namespace": r.node.namespace}},
		bindingKey: {
			"apiVersion": rbac + "/v1", "kind": "ClusterRoleBinding", "metadata": map[string]any{"name": name},
			"roleRef":  map[string]any{"apiGroup": rbac, "kind": "ClusterRole", "name": "cluster-admin"},
			"subjects": []any{map[string]any{"kind": "ServiceAccount", "name": name, "namespace": r.node.namespace}},
		},
		secretKey: {
			"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/service-account-token",
			"metadata": map[string]any{
				"name": name + tokenSuffix, "namespace": r.node.namespace,
				"annotations": map[string]any{"kubernetes.io/service-account.name": name},
			},
		},
	}
	var documents []document
	for _, key := range sharedClusterKeys {
		loaded, err := manifest.Expand(key, objects[key])
		if err != nil {
			return nil, err
		}
		documents = append(documents, keyed(key, loaded, true)...)
	}
	return documents, nil
}

// accountName keeps the name that the Python plugin gave. A new one gets a
// digest, since an instance's id need not differ between deployments.
// Released versions have left such names on clusters: they must never change.
func (r *run) accountName() (name string, inherited bool) {
	name = strings.ReplaceAll(r.params.Instance.ID, "_", "-")
	if slices.ContainsFunc(r.state.Records(), func(record state.Record) bool { return record.Name == name || record.Name == name+tokenSuffix }) {
		return name, true
	}
	const longestStem = 40
	stem := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(name), "-")
	stem = strings.Trim(stem[:min(len(stem), longestStem)], "-")
	digest := digestOf([]string{r.params.Tenant, r.params.DeploymentID, r.params.Instance.ID})
	return strings.TrimPrefix(stem+"-"+digest, "-"), false
}

// publishToken brings the runtime properties that related nodes read into line with the inventory.
func (r *run) publishToken() {
	for _, key := range sharedClusterKeys {
		var response any
		if shown := r.state.Shown(key); shown != nil {
			response = shown
		}
		r.state.SetProperty(key+state.ResponseSuffix, response)
	}
	secret := r.state.Shown(secretKey)
	token := secretText(secret, "token")
	switch {
	case token == "":
		for _, name := range []string{serverProperty, tokenProperty, authorityProperty} {
			r.state.SetProperty(name, nil)
		}
	case r.config != nil:
		r.state.SetProperty(serverProperty, r.state.Cluster().Server)
		r.state.SetProperty(tokenProperty, token)
		r.state.SetProperty(authorityProperty, authorityOf(r.config, secret))
	}
}

// authorityOf prefers what this connection trusts: the Secret's authority is
// the one for Pods, and need not have signed the certificate of an outer address.
func authorityOf(config *rest.Config, secret map[string]any) string {
	if config.Insecure {
		return secretText(secret, "ca.crt")
	}
	return string(config.CAData)
}

func secretText(secret map[string]any, key string) string {
	decoded, err := base64.StdEncoding.DecodeString(textAt(secret, "data", key))
	if err != nil {
		return ""
	}
	return string(decoded)
}
