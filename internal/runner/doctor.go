package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// Diagnosis is what doctor finds.
type Diagnosis struct {
	// OK says that every node that could be checked connects, and has the permissions that it needs.
	OK          bool         `json:"ok"`
	Connections []Connection `json:"connections"`
	Warnings    []string     `json:"warnings"`
}

// Connection is one identity on one cluster, or one failure, with the nodes that meet it.
type Connection struct {
	Nodes []string `json:"nodes"`
	*protocol.Access
	Error string `json:"error,omitempty"`
}

// Doctor checks the connections of a blueprint or, if that is nil, of the stored deployment. It writes nothing.
func (r *Runner) Doctor(ctx context.Context, request Request, source *blueprint.Blueprint) (*Diagnosis, error) {
	d, err := r.examine(ctx, request, source)
	if err != nil {
		return nil, err
	}
	run := r.begin(d, protocol.MethodDoctor)
	found, warnings := make([][]Connection, len(d.instances)), make([][]string, len(d.instances))
	err = run.survey(ctx, func(subject *instance) error {
		if subject.retired {
			return nil
		}
		if unknown := slices.DeleteFunc(d.attributesRead(subject), d.settled); len(unknown) > 0 {
			warnings[subject.position] = []string{fmt.Sprintf("%s is not checked: it reads attributes of %s, which is not installed yet", subject.node.ID, strings.Join(unknown, ", "))}
			return nil
		}
		for _, operation := range definitions(subject.node, protocol.MethodDoctor) {
			// Someone who asks what is wrong does not want to wait for it to pass.
			operation.heard = &answer{}
			connection := Connection{Nodes: []string{subject.node.ID}}
			if err := run.call(ctx, subject, operation, 0, new("")); err != nil {
				connection.Error = err.Error()
			} else if operation.heard.Access == nil {
				// A Helm Repo, Registry or Binary has no cluster to report on.
				continue
			}
			connection.Access = operation.heard.Access
			found[subject.position] = append(found[subject.position], connection)
			warnings[subject.position] = append(warnings[subject.position], operation.heard.warnings...)
		}
		return nil
	})
	return diagnose(slices.Concat(found...), slices.Concat(warnings...)), err
}

func (r *Runner) examine(ctx context.Context, request Request, source *blueprint.Blueprint) (*deployment, error) {
	record, saved, err := &store.Deployment{ID: "doctor"}, []store.Instance(nil), error(nil)
	if request.DeploymentID != "" {
		record, saved, err = r.Store.Load(ctx, request.DeploymentID)
	}
	if errors.Is(err, store.ErrNotFound) && source != nil {
		record, err = &store.Deployment{ID: request.DeploymentID}, nil
	}
	if err != nil {
		return nil, err
	}
	if source != nil {
		record.Blueprint = source
	}
	d, err := reviseDeployment(r.Store, record, saved, request)
	if err != nil {
		return nil, err
	}
	_, err = d.planInstall(ctx, request.Inputs)
	return d, err
}

func diagnose(found []Connection, warnings []string) *Diagnosis {
	diagnosis := &Diagnosis{OK: true, Connections: []Connection{}, Warnings: addNew([]string{}, warnings...)}
	for _, next := range found {
		if next.Access == nil || slices.ContainsFunc(next.Missing, func(missing protocol.Permission) bool { return !missing.Optional }) {
			diagnosis.OK = false
		}
		if at := slices.IndexFunc(diagnosis.Connections, next.sameAs); at >= 0 {
			diagnosis.Connections[at].absorb(next)
		} else {
			diagnosis.Connections = append(diagnosis.Connections, next)
		}
	}
	return diagnosis
}

func (c *Connection) sameAs(other Connection) bool {
	if c.Access == nil || other.Access == nil {
		return c.Error == other.Error
	}
	return c.Server == other.Server && c.User == other.User
}

func (c *Connection) absorb(other Connection) {
	if c.Nodes = addNew(c.Nodes, other.Nodes...); other.Access == nil {
		return
	}
	for _, next := range other.Missing {
		at := slices.IndexFunc(c.Missing, func(known protocol.Permission) bool {
			return known.Group == next.Group && known.Resource == next.Resource && known.Namespace == next.Namespace && known.Optional == next.Optional
		})
		if at < 0 {
			c.Missing = append(c.Missing, next)
		} else {
			c.Missing[at].Verbs = addNew(c.Missing[at].Verbs, next.Verbs...)
		}
	}
}

func addNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
