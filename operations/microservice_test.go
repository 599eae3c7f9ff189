package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func (w *world) microservice(properties string) *hosttest.Instance {
	node := w.inline("Microservice", properties)
	node.Params.Node.Type = "cloudify.kubernetes.Microservice"
	return node
}

func TestMicroserviceFromProperties(t *testing.T) {
	w := newWorld(t)
	node := w.microservice(`{name: dns, image: "coredns:1", port: 53, target_port: -1, protocol: UDP, config: {}, config_overrides: "", ssh_username: ubuntu,
		run_overrides: "'{\"apiVersion\": \"v1\", \"spec\": {\"revisionHistoryLimit\": 3}}'", expose_overrides: {metadata: {labels: {run: null, tier: edge}}}}`)
	require.Equal(t, map[string]string{"Deployment/dns": "create", "Service/dns": "create"}, hosttest.Actions(node.Done("plan")))
	node.Done("create")
	require.EqualValues(t, 1, w.at("Deployment", "dns", "status", "readyReplicas"))
	require.EqualValues(t, 3, w.at("Deployment", "dns", "spec", "revisionHistoryLimit"))
	require.Equal(t, []any{map[string]any{"port": int64(53), "targetPort": int64(53), "protocol": "UDP"}}, w.at("Service", "dns", "spec", "ports"))
	require.Equal(t, w.at("Deployment", "dns", "spec", "template", "metadata", "labels"), w.at("Service", "dns", "spec", "selector"))
	require.Equal(t, "edge", w.at("Service", "dns", "metadata", "labels", "tier"))
	require.Nil(t, w.at("Service", "dns", "metadata", "labels", "run"))
	require.Equal(t, w.at("Service", "dns", "spec", "clusterIP"), node.State("kubernetes", "service", "spec", "cluster_ip"))

	w.edit("Deployment", "dns", `{"spec": {"replicas": 0}}`)
	require.True(t, *node.Done("check_drift").Result.Drift)
	node.Done("heal")
	require.EqualValues(t, 1, w.at("Deployment", "dns", "spec", "replicas"))

	node.Set(`{image: "", run_overrides: "", expose_overrides: "", config: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}`)
	require.Equal(t, map[string]string{"ConfigMap/a": "create", "Deployment/dns": "delete", "Service/dns": "delete"}, hosttest.Actions(node.Done("update")))
	require.Contains(t, node.Said(), "port, protocol: of no effect with config")
	require.Equal(t, "a", node.State("kubernetes", "metadata", "name"))
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "a"))
}

func TestMicroserviceFromFilesOnAnOldMaster(t *testing.T) {
	w := newWorld(t)
	node := w.microservice(`config_files: [{file: a.yaml, overrides: ["['data']['size'] = 'large'"]}, {file: b.yaml}]`).
		Write("a.yaml", configMap("a", "size: small")).Write("b.yaml", configMap("b", `text: "{{ kept }}"`))
	master := node.Properties.Child("client_config")
	node.Properties.Delete("client_config")
	relate := func(install any) {
		master.Set("install", install)
		properties, err := ordered.Encode(master)
		require.NoError(t, err)
		node.Params.Relationships = []protocol.Relationship{{
			Type:   "cloudify.kubernetes.relationships.connected_to_master",
			Target: protocol.Target{Node: protocol.Node{ID: "master", Type: "cloudify.kubernetes.Master", Properties: properties}},
		}}
	}
	relate(true)
	require.Contains(t, node.Refuses("create", "InvalidProperty"), "node master: install must be false")
	relate("false")
	node.Done("create")
	require.Equal(t, "large", w.at("ConfigMap", "a", "data", "size"))
	require.Equal(t, "{{ kept }}", w.at("ConfigMap", "b", "data", "text"))

	relate(true)
	node.Write("a.yaml", "{").Done("delete")
	require.Nil(t, w.get("ConfigMap", "a"), "no later mistake blocks an uninstall")
}

func TestMicroserviceMistakes(t *testing.T) {
	w := newWorld(t)
	for properties, message := range map[string]string{
		`{name: a}`: "needs one of",
		`{image: x, config: {kind: Pod}, config_path: a.yaml}`:        "but has image and config and config_path",
		`{config: {kind: Pod}, config_overrides: ["['a'] = 1"]}`:      "config_overrides goes with config_path",
		`{config_path: a.yaml, run_overrides: "{}"}`:                  "run_overrides goes with image",
		`{image: x, port: 80}`:                                        "name is required",
		`{image: x, name: a}`:                                         "port is required",
		`{image: x, name: a, port: 80, target_port: 70000}`:           "target_port must be from 1 to 65535",
		`{image: x, name: a, port: 80, replicas: -1}`:                 "replicas must be from 0",
		`{image: x, name: a, port: 80, protocol: HTTP}`:               "protocol must be",
		`{image: x, name: a, port: 80, run_overrides: "{spec: 1}"}`:   "run_overrides is not JSON",
		`{config_files: [{path: a.yaml}]}`:                            `config_files[0] has no key "path"`,
		`{config_path: a.yaml, config_overrides: ["['a']='@{b,c}'"]}`: "config_overrides[0] holds @{...}",
	} {
		require.Contains(t, w.microservice(properties).Refuses("create", "InvalidProperty"), message)
	}
}
