package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// author writes a blueprint of two nodes, of which the second has the given type and properties.
func (u *user) author(second string) {
	u.t.Helper()
	text := `tosca_definitions_version: cloudify_dsl_1_5
imports: [plugin.yaml]
node_templates:
  first:
    type: cloudify.kubernetes.resources.ConfigMap
    properties: {definition: {metadata: {name: first, namespace: ` + u.namespace + `}}}
  second:
    relationships: [{type: cloudify.relationships.depends_on, target: first}]
    type: cloudify.kubernetes.resources.` + second
	require.NoError(u.t, os.WriteFile(filepath.Join(u.dir, "authored.yaml"), []byte(text), 0o600))
}

func TestABrokenManifestStopsInstallBeforeAnyWrite(t *testing.T) {
	u := newUser(t)
	u.author("FileDefinedResource\n    properties: {file: {resource_path: unparsable.yaml}}")
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "unparsable.yaml"), []byte("kind: ["), 0o600))
	_, stderr := u.run(1, "install", "authored.yaml", "--kubeconfig", u.cluster.Kubeconfig)
	require.Contains(t, stderr, "unparsable.yaml:1: ")
	require.False(t, u.has("ConfigMap", "first"))
}

func TestWhatAFunctionMakesOfASecretIsMasked(t *testing.T) {
	u := newUser(t)
	u.author("ConfigMap\n    properties: {definition: {metadata: {name: {string_upper: {get_secret: s}}, namespace: " + u.namespace + "}}}")
	_, stderr := u.run(1, "install", "authored.yaml", "--kubeconfig", u.cluster.Kubeconfig, "--secret", "s=hunter22")
	require.Contains(t, stderr, `Invalid value: "***"`)
	page, _ := u.run(0, "report", "-d", "authored", "-o", "-")
	require.Contains(t, page, "Invalid value")
	require.NotContains(t, stderr+page, "HUNTER22")
}
