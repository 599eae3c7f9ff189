package manifest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

const (
	secret     = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\n"
	custom     = "apiVersion: gateway.networking.k8s.io/v1\nkind: Gateway\nmetadata: {name: a}\n"
	crd        = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n"
)

func TestNormalize(t *testing.T) {
	t.Parallel()
	export := configMap(`a, uid: u, resourceVersion: "1", managedFields: [], creationTimestamp: null, generation: 1, selfLink: s,
  deletionTimestamp: t, deletionGracePeriodSeconds: 1, namespace: "", annotations: {kubectl.kubernetes.io/last-applied-configuration: x}`)
	for _, row := range [][2]string{
		{export, configMap("a")},
		{configMap("a, labels: {a: }") + "data: {nodeSelector: , metadata: x}", configMap("a, labels: {a: ''}") + "data: {nodeSelector: '', metadata: x}"},
		{secret + "data: {a: \"aG\\nk=\", b: aGk=}\nstringData: {b: ho}", secret + "data: {a: aGk=, b: aG8=}"},
		{deployment + "status: {}\nspec: {replicas: null, template: {metadata: {creationTimestamp: null}}}", deployment + "spec: {template: {metadata: {}}}"},
		{crd + "status: {}\nspec: {a: null, default: {b: null}}", crd + "spec: {default: {b: null}}"},
		{custom + "status: {a: 1}\nspec: {a: null}", custom + "status: {a: 1}\nspec: {a: null}"},
	} {
		document := decode(t, row[0])[0]
		for range 2 {
			require.NoError(t, manifest.Normalize(document))
			require.Equal(t, decode(t, row[1])[0].Object, document.Object)
		}
	}
}

func TestNormalizeRefuses(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"kind: Pod":                                                             "f:1: the object has no apiVersion",
		"apiVersion: v1\nkind: 1":                                               "kind must be a string",
		"apiVersion: v1\nkind: Pod":                                             "the Pod has no metadata.name",
		"apiVersion: v1\nkind: Pod\nmetadata: a":                                "metadata must be a map",
		configMap("123"):                                                        "metadata.name must be a string, found a number; put the value in quotes",
		configMap("../b"):                                                       "metadata.name",
		configMap("a, namespace: .."):                                           "metadata.namespace",
		configMap("a, labels: {v: 1.0}"):                                        `ConfigMap a: metadata.labels["v"] must be a string, found a number; put the value in quotes`,
		configMap("a, labels: {v: a b}"):                                        `metadata.labels["v"] is not valid`,
		configMap("a, labels: [v]"):                                             "metadata.labels must be a map",
		configMap("a, annotations: {a b: c}"):                                   `metadata.annotations["a b"] is not valid`,
		configMap("a") + "data: {port: 8080}":                                   `data["port"] must be a string`,
		secret + "data: {pin: '31337!'}":                                        `data["pin"] is not base64`,
		secret + "stringData: {pin: 31337}":                                     `stringData["pin"] must be a string`,
		deployment + "spec: {template: {metadata: {labels: {v: true}}}}":        `spec.template.metadata.labels["v"]`,
		deployment + "spec: {containers: [{env: [{name: A}, {name: A}]}]}":      `spec.containers[0].env sets "A" twice`,
		deployment + "spec: {containers: [{env: [{name: PIN, value: 31337}]}]}": "spec.containers[0].env[0].value must be a string",
	} {
		err := manifest.Normalize(decode(t, text)[0])
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "31337")
		require.True(t, fault.Is(err, fault.InvalidDefinition))
	}
}

func TestSecretValues(t *testing.T) {
	t.Parallel()
	object := decode(t, secret+"data: {a: aGk=, b: 'bad!', c: ''}\nstringData: {pin: 31337}")[0].Object
	require.ElementsMatch(t, []string{"aGk=", "hi", "bad!", "31337", "MzEzMzc="}, manifest.SecretValues(object))
	require.Nil(t, manifest.SecretValues(decode(t, configMap("a")+"data: {a: b}")[0].Object))
}
