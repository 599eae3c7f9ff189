package operations

import (
	"slices"

	"github.com/cfy-kube/cfy-kube/auth"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	olderSharedClusterType = "cloudify.kubernetes.resources.SharedCluster"
	sharedClusterLink      = "cloudify.relationships.kubernetes.connected_to_shared_cluster"
	helmSharedClusterLink  = "cloudify.relationships.helm.connected_to_shared_cluster"
)

// connectionSettings follows the Python plugin's order: a SharedCluster of the
// older spelling, the last related Master, client_config, any SharedCluster.
func (r *run) connectionSettings() (auth.Settings, error) {
	types, err := dsltype.Plugin()
	if err != nil {
		return auth.Settings{}, err
	}
	if shared := r.relatedBy(types, olderSharedClusterType, sharedClusterLink); shared != nil {
		return sharedClusterSettings(shared)
	}
	connection, property := r.node.properties.Child("client_config"), "client_config"
	for _, relationship := range slices.Backward(r.params.Relationships) {
		if master := relationship.Target.Node; slices.Contains(hierarchyOf(types, master), masterType) {
			if _, connection, err = completed(master, []string{"configuration", "authentication"}); err != nil {
				return auth.Settings{}, err
			}
			property = master.ID
			break
		}
	}
	if shared := r.relatedBy(types, sharedClusterType, sharedClusterLink, helmSharedClusterLink); shared != nil && dsltype.NamesNoCluster(connection) {
		return sharedClusterSettings(shared)
	}
	// The environment's cluster would otherwise stand in for the one that the node names.
	if dsltype.NamesNoCluster(connection) && !dsltype.NamesNoCluster(r.node.properties.Child("client_config")) {
		return auth.Settings{}, fault.Permanent(fault.InvalidCredentials,
			"the Master %s replaces this node's client_config, but names no cluster; fill in its configuration, or remove the relationship", property)
	}
	return auth.Settings{
		Configuration:  plainMap(connection.Child("configuration")),
		Authentication: plainMap(connection.Child("authentication")),
		Property:       property,
		// A Master means the same to every node.
		TokenReplacesUser: property == "client_config" && hasType(r.params.Node, helmReleaseType),
	}, nil
}

// relatedBy returns the first target of a node type, under one of the relationship types; or nil.
func (r *run) relatedBy(types *dsltype.Set, nodeType string, links ...string) *protocol.Target {
	for _, relationship := range r.params.Relationships {
		linked := slices.ContainsFunc(links, func(link string) bool {
			return relationship.Type == link || slices.Contains(relationship.TypeHierarchy, link)
		})
		if linked && slices.Contains(hierarchyOf(types, relationship.Target.Node), nodeType) {
			return &relationship.Target
		}
	}
	return nil
}

// sharedClusterSettings never falls back to other settings, which may name another cluster.
func sharedClusterSettings(shared *protocol.Target) (auth.Settings, error) {
	published, err := ordered.DecodeMap(shared.Instance.RuntimeProperties)
	if err != nil {
		return auth.Settings{}, fault.Permanent(fault.InvalidParams, "the runtime properties of node %s must be a map", shared.Node.ID)
	}
	for _, name := range []string{tokenProperty, serverProperty} {
		if published.Text(name) == "" {
			return auth.Settings{}, fault.Permanent(fault.InvalidCredentials,
				"the SharedCluster %s has no runtime property %s; install or heal that node first", shared.Node.ID, name)
		}
	}
	options := map[string]any{"host": published.Text(serverProperty), "api_key": published.Text(tokenProperty)}
	if authority := published.Text(authorityProperty); authority != "" {
		options["ssl_ca_cert"] = authority
	}
	return auth.Settings{Configuration: map[string]any{"api_options": options}, Property: shared.Node.ID}, nil
}

func plainMap(value *ordered.Map) map[string]any {
	plain, _ := ordered.Plain(value).(map[string]any)
	return plain
}
