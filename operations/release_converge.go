package operations

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// releasePlan is the one comparison behind create, update, heal, plan and check_drift.
type releasePlan struct {
	found *release.Release
	// own is nil for a release that is only used, or refused.
	own *release.Plan
	// steps begin with that of the release itself.
	steps, pruning []*apply.Step
	// former are the releases that the node named before.
	former []releaseRemoval
}

func (p releasePlan) allPruning() []*apply.Step {
	steps := slices.Clone(p.pruning)
	for _, removal := range p.former {
		steps = append(steps, removal.steps...)
	}
	return steps
}

func (p releasePlan) firstRefusal() error {
	return apply.FirstRefusal(slices.Concat(p.steps, p.allPruning()))
}

// releaseStep stands for a release as a whole. Its UID tells it from a namesake on another cluster.
func releaseStep(found *release.Release, step *apply.Step) *apply.Step {
	if step.Ref = found.Ref(); found.Last() != nil {
		step.Live = &kube.Object{}
		step.Live.SetUID(types.UID(release.Digest(found.Address, found.Last().Birth())))
	}
	return step
}

func (r *releaseRun) compare(ctx context.Context, withPruning, steady bool) (plan releasePlan, err error) {
	if err := r.connect(ctx); err != nil {
		return plan, err
	}
	if plan.found, err = r.open(ctx, r.address); err != nil {
		return plan, err
	}
	found, standing, policy := plan.found, r.standing(plan.found), r.node.policy
	uses := standing == releaseForeign && (policy.External || !policy.TakeOwnership)
	switch {
	case r.params.WorkflowID == upgradeReleaseWorkflow && (uses || standing == releaseAbsent):
		return plan, fault.Permanent(fault.OwnershipConflict, "this node has not installed %s, so it cannot upgrade it; install it first, or set take_ownership if it exists", r.address)
	case standing == releaseAbsent && policy.External:
		plan.steps = []*apply.Step{releaseStep(found, &apply.Step{Action: apply.Create, Refusal: releaseIsMissing(r.address)})}
	case standing == releaseOfRival:
		plan.steps = []*apply.Step{releaseStep(found, &apply.Step{Action: apply.Update, Refusal: refuseRival(found)})}
	case uses:
		if !policy.External {
			r.report.Warn("%s was installed by someone else, so it is used as it is, and kept; set take_ownership to upgrade it", r.address)
		}
		plan.steps = []*apply.Step{releaseStep(found, &apply.Step{Action: apply.Keep})}
	default:
		goal, err := r.goal(ctx)
		if err != nil {
			return plan, err
		}
		// A retry that only waits for a rollout need not fetch the chart again.
		goal.Steady = steady || r.params.RetryNumber > 0 && standing == releaseOurs && found.Last().Status != release.Deployed
		if plan.own, err = found.Plan(ctx, goal); err != nil {
			return plan, err
		}
		plan.steps = append([]*apply.Step{releaseStep(found, plan.own.Release)}, plan.own.Steps...)
		if withPruning {
			plan.pruning = plan.own.Pruning
		}
	}
	if withPruning {
		plan.former, err = r.planRemovals(ctx, r.formerAddresses(), true)
	}
	return plan, err
}

func (r *releaseRun) formerAddresses() []release.Address {
	var addresses []release.Address
	for _, record := range r.state.Releases() {
		if addressOf(record) != r.address {
			addresses = append(addresses, addressOf(record))
		}
	}
	return addresses
}

func (r *releaseRun) goal(ctx context.Context) (release.Goal, error) {
	goal, err := r.goalOf(ctx, r.releaseSpec)
	if err != nil || r.params.WorkflowID != upgradeReleaseWorkflow {
		return goal, err
	}
	spec, err := r.releaseSpecWith(ordered.NewMap())
	if err != nil {
		return goal, err
	}
	if len(r.formerAddresses()) > 0 {
		return goal, fault.Permanent(fault.InvalidProperty, "upgrade_release cannot move a release to %s; change the blueprint and update", r.address)
	}
	blueprint, err := r.goalOf(ctx, spec)
	goal.Origin = release.Origin{Blueprint: blueprint.Origin.Blueprint, Override: true}
	return goal, err
}

// goalOf fetches no chart from a server, since a steady goal may not need it.
func (r *releaseRun) goalOf(ctx context.Context, spec releaseSpec) (release.Goal, error) {
	values, err := r.helm.Values(ctx, spec.values, r.blueprintFiles())
	if err != nil {
		return release.Goal{}, err
	}
	r.redactor.Add(release.SecretsIn(values)...)
	var unused *release.Package
	load := func() (*release.Package, error) {
		if loaded := unused; loaded != nil {
			unused = nil
			return loaded, nil
		}
		return r.helm.Load(ctx, spec.chart, r.blueprintFiles())
	}
	asked := []any{spec.chart.String(), spec.chart.Version, values}
	if isInBlueprint(spec.chart) {
		if unused, err = load(); err != nil {
			return release.Goal{}, err
		}
		asked = append(asked, unused.Digest)
	} else {
		asked = append(asked, release.Chart{Reference: spec.chart.RepoURL}.String())
	}
	return release.Goal{Origin: release.Origin{Blueprint: release.Digest(asked...)}, Values: values, Load: load}, nil
}

func isInBlueprint(chart release.Chart) bool {
	return chart.RepoURL == "" && !strings.Contains(chart.Reference, "://") &&
		!slices.ContainsFunc(chart.Repos, func(repo release.Repo) bool { return strings.HasPrefix(chart.Reference, repo.Name+"/") })
}

func (r *releaseRun) reportPlan(plan releasePlan) {
	r.reportChanges(plan.steps)
	r.reportPruning(plan.allPruning())
}

func (r *releaseRun) converge(ctx context.Context, withPruning, steady bool) error {
	plan, err := r.compare(ctx, withPruning, steady)
	if err != nil {
		return err
	}
	if err := plan.firstRefusal(); err != nil {
		return err
	}
	r.holdsNoData = plan.own != nil && !slices.ContainsFunc(slices.Concat(plan.steps, plan.own.Pruning), mayHoldData)
	found := plan.found
	r.remember(found, plan.own != nil)
	if plan.own != nil {
		if err := r.checkpoint(ctx, r.state); err != nil {
			return err
		}
		err = found.CarryOut(ctx, plan.own)
		if r.standing(found) == releaseOurs {
			r.remember(found, true)
		}
	}
	r.reportPlan(plan)
	if ctx.Err() == nil {
		if showErr := r.show(ctx, found); err == nil {
			err = showErr
		}
	}
	if err == nil {
		err = found.Remove(ctx, plan.pruning)
	}
	if err != nil {
		return err
	}
	return r.carryOutRemovals(ctx, plan.former)
}

func mayHoldData(step *apply.Step) bool { return step.Live != nil && step.HoldsData() }

func (r *releaseRun) remember(found *release.Release, held bool) {
	record := r.recordOf(found.Address)
	if record.Held, record.Born = held, ""; found.Last() != nil {
		record.Born = found.Last().Birth()
	}
	if found.Address == r.address {
		record.FromContext = r.settings.Namespace == ""
	}
	record.Legacy = record.Legacy && found.Last() != nil
	r.state.PutRelease(record)
}

func (r *releaseRun) plan(ctx context.Context) error {
	var plan releasePlan
	var err error
	if r.input(protocol.InputRemoved) {
		plan.former, err = r.planDeletion(ctx, true)
	} else {
		plan, err = r.compare(ctx, !r.defersPruning(), false)
	}
	if err != nil {
		return err
	}
	r.reportPlan(plan)
	if r.input(protocol.InputReportRefusals) {
		return nil
	}
	return plan.firstRefusal()
}

func (r *releaseRun) checkDrift(ctx context.Context) error {
	plan, err := r.compare(ctx, true, false)
	if err != nil {
		return err
	}
	r.reportPlan(plan)
	r.outcome.Result.Drift = new(slices.ContainsFunc(slices.Concat(plan.steps, plan.allPruning()), (*apply.Step).IsDrift))
	return nil
}
