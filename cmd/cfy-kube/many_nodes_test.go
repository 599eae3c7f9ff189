package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
)

// throughProxy returns the user with a kubeconfig whose requests all pass the hook.
func (u *user) throughProxy(hook faultproxy.Hook) *user {
	proxy, err := faultproxy.Start(u.cluster.Config)
	require.NoError(u.t, err)
	u.t.Cleanup(func() { _ = proxy.Close() })
	proxy.SetHook(hook)
	config, cluster, proxied := proxy.Config(), *u.cluster, *u
	cluster.Kubeconfig, proxied.cluster = filepath.Join(u.dir, "proxied"), &cluster
	require.NoError(u.t, os.WriteFile(cluster.Kubeconfig, fmt.Appendf(nil,
		`{current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}], users: [{name: c, user: {token: %q}}],
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]}`,
		config.BearerToken, config.Host, base64.StdEncoding.EncodeToString(config.CAData)), 0o600))
	return &proxied
}

func TestTwoHundredNodes(t *testing.T) {
	const count, parallel = 200, 5
	// The server sees a node at work from the first request for its object to the write.
	var peak atomic.Int64
	atWork, written := map[string]bool{}, map[string]bool{}
	u := newUser(t).throughProxy(func(request faultproxy.Request) faultproxy.Action {
		if name := path.Base(request.Path); strings.HasPrefix(name, "map-") && name != "map-0" && !written[name] {
			atWork[name] = true
			peak.Store(max(peak.Load(), int64(len(atWork))))
			if request.Writes() {
				written[name] = true
				delete(atWork, name)
			}
		}
		return faultproxy.Action{}
	})
	// Fifty chains of four. The first chain begins with the node whose key is given.
	blueprint := func(key string) (nodes []string) {
		for i := range count {
			node := u.node(fmt.Sprint("n", i), "ConfigMap", fmt.Sprint("map-", i), "data: {"+key+": v}")
			if key = "k"; i%4 > 0 {
				node += fmt.Sprintf("    relationships: [{type: cloudify.relationships.depends_on, target: n%d}]\n", i-1)
			}
			nodes = append(nodes, node)
		}
		return nodes
	}
	installed := func() int {
		return strings.Count(u.cluster.Kubectl(t, "get", "configmaps", "--namespace", u.namespace, "--output", "name"), "/map-")
	}
	install := fmt.Sprint("install --parallel ", parallel)

	require.Contains(t, u.with(1, install, blueprint("'bad key'")...), "not reached: n1_")
	require.Equal(t, count-4, installed())
	states := u.states("app")
	require.Equal(t, []string{"creating", "uninitialized", "uninitialized", "uninitialized", "started"},
		[]string{states["n0"], states["n1"], states["n2"], states["n3"], states["n4"]})

	u.with(0, install, blueprint("k")...)
	require.Equal(t, count, installed())
	t.Logf("at most %d nodes were at work at once", peak.Load())
	require.Greater(t, peak.Load(), int64(1))
	require.LessOrEqual(t, peak.Load(), int64(parallel))
}
