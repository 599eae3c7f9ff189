package operations

import (
	"context"
	"slices"

	"github.com/cfy-kube/cfy-kube/auth"
	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// connect builds the client, and makes sure that it leads to the cluster of the inventory.
func (r *run) connect(ctx context.Context) error {
	settings, err := r.connectionSettings()
	if err != nil {
		return err
	}
	config, err := auth.RESTConfig(ctx, settings, auth.Host{
		ReadBlueprintFile: r.readBlueprintFile,
		Ambient:           r.params.Host.AmbientCredentials,
		Getenv:            r.host.Getenv,
		Secret:            r.redactor.Add,
		Debug:             r.report.debug,
		Warn:              r.report.warn,
		ContextNamespace:  func(namespace string) { r.contextNamespace = namespace },
		AtEnd:             func(release func(context.Context)) { r.releases = append(r.releases, release) },
	})
	if err != nil {
		return err
	}
	if r.client, err = kube.New(config, kube.Options{Warn: r.report.warn}); err != nil {
		return err
	}
	r.engine = &apply.Engine{
		Client:      r.client,
		Holder:      apply.NewHolder(r.params.Tenant, r.params.DeploymentID, r.params.Instance.ID),
		Policy:      r.node.policy,
		Concurrency: r.node.concurrency,
		Until:       r.until,
		Report:      r.report,
	}
	if err := r.checkCluster(ctx, state.ClusterOf(config)); err != nil {
		return err
	}
	r.config = config
	return r.verifyLegacyRecords(ctx)
}

// close ends the connection, and logs out even after an interruption.
func (r *run) close(ctx context.Context) {
	for _, release := range r.releases {
		release(context.WithoutCancel(ctx))
	}
	if r.client != nil {
		r.client.Close()
	}
}

// checkCluster guards against a 404 from the wrong cluster, which would orphan everything.
func (r *run) checkCluster(ctx context.Context, cluster state.Cluster) error {
	recorded := r.state.Cluster()
	held := slices.DeleteFunc(r.state.Records(), func(record state.Record) bool { return !record.Held || record.Unverified() })
	if recorded != cluster && recorded.Server != "" && len(held) > 0 {
		same, err := r.findsAny(ctx, held)
		if err != nil {
			return err
		}
		if !same {
			err = fault.Permanent(fault.ClusterChanged,
				"the objects were installed at %s, and the connection now leads to %s, where none of them is; restore the connection, "+
					"or give the input `forget: true` to drop their records and leave them where they are", recorded.Server, describeMove(recorded, cluster))
			if !r.mayForget() {
				return err
			}
			r.forget(err)
		}
	}
	r.state.SetCluster(cluster)
	return nil
}

func describeMove(from, to state.Cluster) string {
	if from.Server == to.Server {
		return "a server with another certificate authority"
	}
	return to.Server
}

func (r *run) findsAny(ctx context.Context, records []state.Record) (bool, error) {
	steps, err := r.engine.Look(ctx, recordedItems(records))
	return slices.ContainsFunc(steps, func(step *apply.Step) bool {
		if step.Live == nil {
			return false
		}
		return step.Live.GetUID() == step.Memory.UID || step.Memory.UID == "" && r.engine.Holder.Holds(step.Live, step.Memory)
	}), err
}

func (r *run) mayForget() bool { return r.input("forget") }

func (r *run) forget(cause error) {
	for _, record := range r.state.Records() {
		if record.Held || record.Unverified() {
			r.report.Warn("forgetting %s, which may still exist at %s (%s)", record.Ref(), r.state.Cluster().Server, fault.Of(cause).Reason)
		}
		r.state.Drop(record.Ref().ID())
	}
}
