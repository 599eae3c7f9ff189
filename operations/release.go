package operations

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/internal/companion"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/state"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// releaseRun is one operation on a Helm Release node.
type releaseRun struct {
	*run
	helm release.Helm
	releaseSpec
	// giveUpAt is the end of the waiting of all retries. A rollback may outlast it.
	giveUpAt time.Time
}

// releaseBody stands in for an operation's body on a Release.
func releaseBody(method string) func(*run, context.Context) error {
	return func(r *run, ctx context.Context) error {
		body, offered := map[string]func(*releaseRun, context.Context) error{
			protocol.MethodCreate:      func(r *releaseRun, ctx context.Context) error { return r.converge(ctx, false, false) },
			protocol.MethodUpdate:      func(r *releaseRun, ctx context.Context) error { return r.converge(ctx, !r.defersPruning(), false) },
			protocol.MethodHeal:        func(r *releaseRun, ctx context.Context) error { return r.converge(ctx, false, true) },
			protocol.MethodRead:        (*releaseRun).read,
			protocol.MethodDelete:      (*releaseRun).delete,
			protocol.MethodPlan:        (*releaseRun).plan,
			protocol.MethodCheckDrift:  (*releaseRun).checkDrift,
			protocol.MethodCheckStatus: (*releaseRun).checkStatus,
			protocol.MethodDoctor:      (*releaseRun).doctor,
		}[method]
		if !offered {
			return fault.Permanent(fault.InvalidProperty, "a Helm release has no %s; change its values and update, or run the workflow upgrade_release", method)
		}
		helm, err := companion.Need[release.Helm](ctx)
		if err != nil {
			return err
		}
		work := &releaseRun{run: r, helm: helm}
		if work.releaseSpec, err = r.readReleaseSpec(); err != nil {
			if method != protocol.MethodDelete && !r.input(protocol.InputRemoved) {
				return err
			}
			if len(r.state.Releases()) == 0 {
				return r.excuseDefinition(err)
			}
			r.report.Warn("going by the recorded release, since the node has a mistake: %v", err)
			work.address = release.Address{}
		}
		work.giveUpAt = r.state.StartClock(method, r.params.RetryNumber > 0, time.Now()).Add(work.settings.Timeout)
		return body(work, ctx)
	}
}

func addressOf(record state.Release) release.Address {
	return release.Address{Namespace: record.Namespace, Name: record.Name}
}

func (r *releaseRun) recordOf(address release.Address) state.Release {
	for _, record := range r.state.Releases() {
		if addressOf(record) == address {
			return record
		}
	}
	return state.Release{Namespace: address.Namespace, Name: address.Name}
}

func (r *releaseRun) open(ctx context.Context, address release.Address) (*release.Release, error) {
	driver, err := r.helm.Open(ctx, r.config, address)
	if err != nil {
		return nil, err
	}
	opened := &release.Release{
		Address: address, Driver: driver, Client: r.client, Holder: r.engine.Holder, Settings: r.settings,
		AllowDataLoss: r.node.policy.AllowDataLoss, Until: r.until, Deadline: r.giveUpAt,
		Report: r.report, SpareOccupied: r.engine.SpareOccupied, Hide: r.redactor.Add, Redact: r.Redact,
	}
	return opened, opened.Read()
}

// connect also makes sure that the connection leads to the cluster of the recorded releases.
func (r *releaseRun) connect(ctx context.Context) error {
	recorded := r.state.Cluster()
	err := r.run.connect(ctx)
	present := r.state.Cluster()
	r.state.SetCluster(recorded)
	if err != nil {
		return err
	}
	// Our own client says best why a cluster cannot be reached.
	if _, err := r.client.ServerVersion(ctx); err != nil {
		return err
	}
	r.settleNamespace()
	held := slices.DeleteFunc(r.state.Releases(), func(record state.Release) bool { return !record.Held })
	same := recorded == present || recorded.Server == "" || len(held) == 0
	for i := 0; i < len(held) && !same; i++ {
		found, err := r.open(ctx, addressOf(held[i]))
		if err != nil {
			return err
		}
		same = found.Last() != nil && (found.Last().Birth() == held[i].Born || held[i].Born == "" && r.standing(found) == releaseOurs)
	}
	if !same {
		err := fault.Permanent(fault.ClusterChanged,
			"%s was installed at %s, and the connection now leads to %s, where it is not; restore the connection, "+
				"or give the input `forget: true` to drop its record and leave it where it is", addressOf(held[0]), recorded.Server, describeMove(recorded, present))
		if !r.mayForget() {
			return err
		}
		r.forget(err)
	}
	r.state.SetCluster(present)
	return nil
}

// settleNamespace follows the kubeconfig's context, as helm does, but only
// once: a later change of context must not move the release.
func (r *releaseRun) settleNamespace() {
	for _, record := range slices.Backward(r.state.Releases()) {
		if record.FromContext {
			r.address.Namespace = cmp.Or(r.address.Namespace, record.Namespace)
		}
	}
	r.address.Namespace = cmp.Or(r.address.Namespace, r.contextNamespace, metav1.NamespaceDefault)
}

func (r *releaseRun) forget(cause error) {
	for _, record := range r.state.Releases() {
		if record.Held {
			r.report.Warn("forgetting %s, which may still exist at %s (%s)", addressOf(record), cmp.Or(r.state.Cluster().Server, "its cluster"), fault.Of(cause).Reason)
		}
		r.state.DropRelease(record)
	}
}

// releaseStanding says whose a release is.
type releaseStanding int

const (
	releaseAbsent releaseStanding = iota
	releaseOurs
	// releaseForeign is held by no instance, or named by use_external_resource.
	releaseForeign
	releaseOfRival
)

func (r *releaseRun) standing(found *release.Release) releaseStanding {
	last, record := found.Last(), r.recordOf(found.Address)
	if last == nil {
		return releaseAbsent
	}
	holder, _ := found.HeldBy()
	giver := r.node.givers[found.Ref().ID()]
	switch {
	case r.node.policy.External:
		return releaseForeign
	case holder == r.engine.Holder.ID(), giver != nil && holder == giver.ID():
		return releaseOurs
	case holder != "":
		return releaseOfRival
	case record.Held && (record.Born == last.Birth() || record.Legacy && record.Born == ""):
		return releaseOurs
	}
	return releaseForeign
}

func refuseRival(found *release.Release) error {
	_, name := found.HeldBy()
	return fault.Permanent(fault.OwnershipConflict,
		"%s is held by %s; choose another name, or set use_external_resource to use it as it is", found.Address, name)
}

func releaseIsMissing(address release.Address) error {
	return fault.Permanent(fault.NotFound, "%s is not installed, and use_external_resource forbids installing it", address)
}

func describeRevision(found *release.Release) string {
	last := found.Last()
	return fmt.Sprintf("revision %d of %s-%s is %s", last.Number, last.Chart, last.ChartVersion, last.Status)
}
