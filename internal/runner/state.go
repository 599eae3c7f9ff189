package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/auth"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

// ClusterState says where in a cluster deployments are kept.
type ClusterState struct {
	// Env and Cluster choose the cluster, as they do for nodes that name none.
	Env     []string
	Cluster store.Cluster
	// Namespace is empty for the context's.
	Namespace string
	// Secret is told every credential, and Warn what the user should know.
	Secret func(values ...string)
	Warn   func(message string)
}

// Store returns the store there. It connects on first use.
func (c ClusterState) Store() store.Store {
	return &store.Secrets{Connect: c.connect, Chosen: c.Cluster, Notify: c.Warn}
}

func (c ClusterState) connect(ctx context.Context) (*rest.Config, string, error) {
	host := auth.Host{Ambient: true, Getenv: getenv(pluginEnv(c.Env, c.Cluster)), Secret: c.Secret, Warn: c.Warn}
	config, err := auth.RESTConfig(ctx, auth.Settings{}, host)
	if err != nil && strings.Contains(err.Error(), "names no cluster") {
		// That advice is about a node's properties, which play no part here.
		err = errors.New("no kubeconfig was found; pass --kubeconfig, or set KUBECONFIG to a file that exists")
	}
	if err != nil || c.Namespace != "" {
		return config, c.Namespace, err
	}
	namespace, err := auth.AmbientNamespace(host)
	return config, cmp.Or(namespace, "default"), err
}
