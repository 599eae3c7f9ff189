package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
)

// Topology is a blueprint's nodes, and how they hang together.
type Topology struct {
	// Nodes holds every node after the targets of its relationships.
	Nodes    []TopologyNode    `json:"nodes"`
	Clusters []TopologyCluster `json:"clusters"`
}

// TopologyNode is one node. Health and Instances come only with an Overview.
type TopologyNode struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// Count is the number of its instances.
	Count int `json:"instance_count"`
	// Cluster is a position in Clusters, or nil if the node's cluster is not known.
	Cluster       *int             `json:"cluster"`
	Relationships []TopologyLink   `json:"relationships"`
	Health        Health           `json:"health,omitempty"`
	Instances     []InstanceHealth `json:"instances,omitempty"`
}

// TopologyLink is a relationship.
type TopologyLink struct {
	Type   string `json:"type"`
	Target string `json:"target"`
}

// TopologyCluster is a cluster, named after the node that gives its connection if there is one.
type TopologyCluster struct {
	Name string `json:"name"`
	// Server is empty if it is not known, or may be a secret.
	Server string `json:"server,omitempty"`
}

// TopologyOf needs no inputs, secrets or cluster.
func TopologyOf(source *blueprint.Blueprint) Topology {
	topology := Topology{Nodes: []TopologyNode{}, Clusters: []TopologyCluster{}}
	clusters := map[string]*int{}
	places, _ := source.Places() // A blueprint with too many instances is neither loaded nor stored.
	for _, node := range source.Nodes {
		drawn := TopologyNode{ID: node.ID, Type: node.Type, Count: len(places[node.ID]), Relationships: []TopologyLink{}}
		if node.IsSharedCluster() || slices.Contains(node.TypeHierarchy, "cloudify.nodes.kubernetes.Master") {
			clusters[node.ID] = topology.addCluster(node.ID)
			drawn.Cluster = clusters[node.ID]
		}
		for _, relationship := range node.Relationships {
			drawn.Relationships = append(drawn.Relationships, TopologyLink{relationship.Type, relationship.Target})
			if drawn.Cluster == nil && slices.ContainsFunc(relationship.TypeHierarchy, leadsToCluster) {
				drawn.Cluster = clusters[relationship.Target]
			}
		}
		topology.Nodes = append(topology.Nodes, drawn)
	}
	return topology
}

func leadsToCluster(relationship string) bool {
	return strings.HasSuffix(relationship, ".managed_by_master") || strings.HasSuffix(relationship, ".connected_to_shared_cluster")
}

func (t *Topology) addCluster(name string) *int {
	t.Clusters = append(t.Clusters, TopologyCluster{Name: name})
	return new(len(t.Clusters) - 1)
}

// Topology is that of a stored deployment. It needs no secrets or cluster.
func (r *Runner) Topology(ctx context.Context, request Request) (Topology, error) {
	d, err := r.open(ctx, request)
	if err != nil {
		return Topology{}, err
	}
	return d.topology(), nil
}

func (d *deployment) topology() Topology {
	topology := TopologyOf(d.Blueprint)
	for i, node := range topology.Nodes {
		topology.Nodes[i].Count = len(d.byNode[node.ID])
	}
	return topology
}
