package blueprint

import (
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
)

const (
	sharedResource = "cloudify.nodes.SharedResource"
	sharedCluster  = "cloudify.nodes.kubernetes.resources.SharedCluster"
)

// SharesDeployment reports a node that names another deployment, which only a manager can reach.
func (n *Node) SharesDeployment() bool {
	return slices.Contains(n.TypeHierarchy, sharedResource) && n.Properties.Child("resource_config").Len() > 0
}

// IsSharedCluster reports a node whose runtime properties give related nodes their connection.
func (n *Node) IsSharedCluster() bool { return slices.Contains(n.TypeHierarchy, sharedCluster) }

// refuseSharing lets only a SharedCluster pass that can do without the other deployment.
func (l *loader) refuseSharing(node *Node, item *dsltype.Item, what string) {
	switch {
	case !slices.Contains(node.TypeHierarchy, sharedResource):
	case !node.IsSharedCluster():
		l.problems.Refuse(item.Get("type"), "%s: %s needs a Cloudify manager", what, sharedResource)
	case node.SharesDeployment() && dsltype.NamesNoCluster(node.Properties.Child("client_config")):
		l.problems.Refuse(item, "%s: resource_config names another deployment, which needs a Cloudify manager; give the SharedCluster a client_config of its own", what)
	}
}
