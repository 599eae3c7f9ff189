package examples_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/chartserver"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func init() { exampleTests["helm"] = helm }

func helm(t *testing.T, folder string) {
	sandboxtest.NeedRender(t)
	repo := chartserver.NewRepo(t, chartserver.Options{}).Add("podinfo", "1.0.0")
	d := newAmbientDeployment(t, folder)
	data := func(name, key string) any { return field(t, d.object("v1", "ConfigMap", name), "data", key) }
	d.install("-i", "repo_url="+repo.URL)
	require.EqualValues(t, 2, field(t, d.object("apps/v1", "Deployment", "greeter"), "status", "readyReplicas"))
	require.Equal(t, `{"replicaCount":2}`, data("backend-podinfo", "values"))
	d.run("status")
	d.run("drift")

	require.Contains(t, d.run("plan", "-i", "greeting=Welcome"), "Welcome")
	require.Equal(t, "Hello", data("greeter", "index.html"))
	d.run("update", "-i", "greeting=Welcome")
	d.cluster.Delete(t, "v1", "ConfigMap", d.namespace, "greeter")
	d.run("heal")
	require.Equal(t, "Welcome", data("greeter", "index.html"))

	repo.Add("podinfo", "1.1.0")
	d.run("execute", "update_repositories")
	_, err := d.try("execute", "upgrade_release")
	require.Error(t, err)
	require.Contains(t, d.printed.String(), "has several Releases")
	d.run("execute", "upgrade_release", "-p", "node_instance_id=backend", "-p", "chart=public/podinfo", "-p", "set_values=[{name: replicaCount, value: 3}]")
	require.Equal(t, "1.1.0", data("backend-podinfo", "version"))
	require.Equal(t, `{"replicaCount":3}`, data("backend-podinfo", "values"))

	repo.Close()
	d.uninstall()
}
