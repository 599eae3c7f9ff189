package blueprint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSharingThatNeedsAManagerIsRefused(t *testing.T) {
	t.Parallel()
	const cluster, other = "type: cloudify.kubernetes.resources.SharedCluster", "resource_config: {deployment: {id: eks}}"
	for template, refusal := range map[string]string{
		"type: cloudify.nodes.SharedResource":     "cloudify.nodes.SharedResource needs a Cloudify manager",
		cluster + ", properties: {" + other + "}": "give the SharedCluster a client_config",
		cluster: "",
		cluster + ", properties: {" + other + ", client_config: {configuration: {get_secret: config}}}": "",
	} {
		_, err := load(t, header+"node_templates: {a: {"+template+"}}\n")
		if refusal == "" {
			require.NoError(t, err, template)
		} else {
			require.ErrorContains(t, err, refusal, template)
		}
	}
}
