package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/redact"
)

// Overview is all that a report shows. It holds no secret.
type Overview struct {
	DeploymentID string    `json:"deployment_id"`
	Description  string    `json:"description,omitempty"`
	Time         time.Time `json:"time"`
	Health       Health    `json:"health"`
	// Warnings say what could not be found out, and why.
	Warnings []string `json:"warnings"`
	Topology
	Journal *Journal      `json:"last_workflow"`
	Outputs []OutputValue `json:"outputs"`
}

// OutputValue is one output. One that is Withheld has no value, and that says why.
type OutputValue struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Value       any    `json:"value"`
	Withheld    string `json:"withheld,omitempty"`
}

// Overview describes a deployment from its stored state, and asks the clusters
// for its health. It fails only if the state cannot be read, and writes nothing.
func (r *Runner) Overview(ctx context.Context, request Request) (*Overview, error) {
	d, err := r.open(ctx, request)
	if err != nil {
		return nil, err
	}
	hidden := &concealer{}
	if len(request.Inputs) > 0 { // A stored credential stays one when another is given for this run.
		if stored, err := r.open(ctx, Request{DeploymentID: d.ID}); err == nil {
			hidden.learn(stored)
		}
	}
	hidden.learn(d)
	seen := r.observe(ctx, request, d)
	if ctx.Err() != nil {
		return nil, fmt.Errorf("report of %q was interrupted", d.ID)
	}
	overview := &Overview{
		DeploymentID: d.ID, Description: hidden.Text(strings.TrimSpace(d.Blueprint.Description)), Time: time.Now().UTC(),
		Health: HealthNone, Warnings: []string{}, Topology: d.topology(), Outputs: d.shownOutputs(hidden),
	}
	servers := make([]string, len(d.instances))
	for i, subject := range d.instances {
		var health InstanceHealth
		health, servers[i] = seen.healthOf(subject, hidden)
		node := overview.nodeOf(subject)
		node.Instances, node.Health = append(node.Instances, health), worse(node.Health, health.Health)
		overview.Health = worse(overview.Health, health.Health)
	}
	overview.locate(d, servers, hidden)
	for i := range overview.Nodes {
		overview.Nodes[i].Health = cmp.Or(overview.Nodes[i].Health, HealthNone)
	}
	if reason := seen.firstReason(d); reason != "" {
		overview.Warnings = append(overview.Warnings, "Health is unknown: "+hidden.Text(reason))
	}
	if overview.Journal, err = d.loadJournal(ctx); err != nil {
		overview.Warnings = append(overview.Warnings, "The last workflow is unknown: "+hidden.Text(err.Error()))
	} else if overview.Journal != nil {
		overview.Journal.clean(hidden)
	}
	return overview, nil
}

// locate puts nodes that name their own connection into clusters, by each instance's server.
func (t *Topology) locate(d *deployment, servers []string, hidden *concealer) {
	showsServers := !d.connectsBySecret() && !slices.ContainsFunc(d.former, (*deployment).connectsBySecret)
	byServer, byConnection := map[string]*int{}, map[string]*int{}
	connection := func(subject *instance) string {
		written, _ := ordered.Encode(connectionOf(subject.node.Properties))
		return string(written)
	}
	for i, server := range servers {
		node := t.nodeOf(d.instances[i])
		if server != "" && node.Cluster == nil {
			if byServer[server] == nil {
				byServer[server] = t.addCluster(fmt.Sprintf("cluster %d", len(byServer)+1))
			}
			node.Cluster, byConnection[connection(d.instances[i])] = byServer[server], byServer[server]
		}
		if server != "" && showsServers {
			t.Clusters[*node.Cluster].Server = hidden.Text(download.Shown(server))
		}
	}
	if len(byServer) == 1 {
		t.Clusters[len(t.Clusters)-1].Name = "cluster"
	}
	// A node that has made nothing yet belongs with those that connect in the same way.
	for _, subject := range d.instances {
		if node := t.nodeOf(subject); node.Cluster == nil && len(subject.node.Operations) > 0 && !subject.isMaster() {
			node.Cluster = byConnection[connection(subject)]
		}
	}
}

// nodeOf adds the node of an instance that an unfinished update is removing.
func (t *Topology) nodeOf(subject *instance) *TopologyNode {
	at := slices.IndexFunc(t.Nodes, func(node TopologyNode) bool { return node.ID == subject.node.ID })
	if at < 0 {
		at = len(t.Nodes)
		t.Nodes = append(t.Nodes, TopologyNode{ID: subject.node.ID, Type: subject.node.Type, Count: subject.node.Instances, Relationships: []TopologyLink{}})
	}
	return &t.Nodes[at]
}

// settingsOf lists, unevaluated, a node's connection or else all the rest.
func settingsOf(node *blueprint.Node, connection bool) []any {
	sources := []*ordered.Map{node.Properties}
	for _, operation := range node.Operations {
		sources = append(sources, operation.Inputs)
	}
	var values []any
	for _, source := range sources {
		for key, value := range source.All() {
			if connects(key) == connection {
				values = append(values, value)
			}
		}
	}
	return values
}

func (d *deployment) connectsBySecret() bool {
	return slices.ContainsFunc(d.Blueprint.Nodes, func(node *blueprint.Node) bool {
		return slices.ContainsFunc(settingsOf(node, true), d.usesSecret)
	})
}

// holdsUnknownSecret reports a node whose state may hold a secret that cannot be masked, since it was not given.
func (d *deployment) holdsUnknownSecret(node *blueprint.Node) bool {
	// A SharedCluster copies its connection into its state.
	return d.requireSecrets(settingsOf(node, false)) != nil || node.IsSharedCluster() && d.requireSecrets(settingsOf(node, true)) != nil
}

// shownOutputs masks what functions read, since they can change a secret past recognition.
func (d *deployment) shownOutputs(hidden *concealer) []OutputValue {
	risky := slices.ContainsFunc(d.Blueprint.Nodes, d.holdsUnknownSecret)
	outputs := []OutputValue{}
	for _, output := range d.Blueprint.Outputs {
		scope, readsState := d.scope(nil), false
		scope.Inputs, _ = hidden.mask(d.resolved, false).(*ordered.Map)
		instances := scope.Instances
		scope.Instances = func(nodeID string) []blueprint.Instance {
			all := instances(nodeID)
			for i := range all {
				all[i].RuntimeProperties, _ = hidden.mask(all[i].RuntimeProperties, false).(*ordered.Map)
			}
			readsState = true
			return all
		}
		scope.Capability = func(deploymentID, _ string) (any, error) {
			return nil, fmt.Errorf("it reads deployment %q, whose secrets are not known here", deploymentID)
		}
		shown := OutputValue{Name: output.Name, Description: hidden.Text(strings.TrimSpace(output.Description))}
		switch value, err := d.Blueprint.Evaluate(output.Value, scope); {
		case d.usesSecret(output.Value):
			shown.Value = redact.Mask
		case readsState && risky:
			shown.Withheld = "it may hold a secret that was not given, and so cannot be masked"
		case err != nil:
			shown.Withheld = hidden.Text(err.Error())
		default:
			shown.Value = hidden.maskKeys(hidden.mask(value, namesCredential(output.Name)))
		}
		outputs = append(outputs, shown)
	}
	return outputs
}
