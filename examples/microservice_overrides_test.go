package examples_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func init() {
	exampleTests["microservice"] = microservices
	exampleTests["overrides"] = overrides
}

func microservices(t *testing.T, folder string) {
	d := newAmbientDeployment(t, folder)
	d.install()

	require.EqualValues(t, 2, field(t, d.object("apps/v1", "Deployment", "web"), "status", "readyReplicas"))
	service := d.object("v1", "Service", "web")
	require.Equal(t, "ClientIP", field(t, service, "spec", "sessionAffinity"))
	address := field(t, service, "spec", "clusterIP")
	require.Equal(t, map[string]any{"address": address}, d.outputs())
	require.Equal(t, "Running", field(t, d.object("v1", "Pod", "cache"), "status", "phase"))
	worker := d.object("apps/v1", "Deployment", "worker")
	require.EqualValues(t, 3, field(t, worker, "status", "readyReplicas"))
	require.Equal(t, address, field(t, worker, "spec", "template", "spec", "containers", 0, "env", 0, "value"))
	d.run("drift")
	d.uninstall()
}

func overrides(t *testing.T, folder string) {
	d := newAmbientDeployment(t, folder)
	d.install("-i", "image=nginx:alpine")

	shop := d.object("apps/v1", "Deployment", "shop")
	require.EqualValues(t, 3, field(t, shop, "status", "readyReplicas"))
	require.Equal(t, "nginx:alpine", field(t, shop, "spec", "template", "spec", "containers", 0, "image"))
	require.EqualValues(t, 80, field(t, shop, "spec", "template", "spec", "containers", 0, "ports", 0, "containerPort"))
	require.Equal(t, map[string]any{"port": 8080.0}, d.outputs())
	d.uninstall()
}
