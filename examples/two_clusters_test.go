package examples_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func init() { exampleTests["two-clusters"] = twoClusters }

func twoClusters(t *testing.T, folder string) {
	d := newDeployment(t, folder)
	// The cloud examples have started a second control plane already.
	far := sandboxtest.WithTokens(t, func(string) (string, []string, bool) { return "", nil, false })
	require.NotEqual(t, d.cluster.Config.Host, far.Config.Host)
	far.Create(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+d.namespace+"}}")
	kubeconfig := map[string][]any{}
	for name, cluster := range map[string]*sandboxtest.Cluster{"frontend": d.cluster, "backend": far} {
		for kind, entry := range map[string]map[string]any{
			"cluster": {"server": cluster.Config.Host, "certificate-authority-data": cluster.Config.CAData},
			"user":    {"token": cluster.Config.BearerToken},
			"context": {"cluster": name, "user": name},
		} {
			kubeconfig[kind+"s"] = append(kubeconfig[kind+"s"], map[string]any{"name": name, kind: entry})
		}
	}
	text, err := json.Marshal(kubeconfig)
	require.NoError(t, err)
	d.secrets["kubeconfig"] = string(text)
	d.install()

	echoed := []any{"spec", "template", "spec", "containers", 0, "env", 0, "value"}
	require.Equal(t, "the backend", field(t, far.Get(t, "apps/v1", "Deployment", d.namespace, "web"), echoed...))
	address := field(t, far.Get(t, "v1", "Service", d.namespace, "web"), "status", "loadBalancer", "ingress", 0, "ip")
	require.Equal(t, "the backend is at "+address.(string), field(t, d.object("apps/v1", "Deployment", "web"), echoed...))
	d.run("drift")
	d.uninstall()
	require.Nil(t, far.Get(t, "apps/v1", "Deployment", d.namespace, "web"))
	require.Nil(t, far.Get(t, "v1", "Service", d.namespace, "web"))
}
