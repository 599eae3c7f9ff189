package helm

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	v1 "helm.sh/helm/v4/pkg/release/v1"
	storage "helm.sh/helm/v4/pkg/storage/driver"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/release"
)

func (d *driver) History() ([]*release.Revision, error) {
	stored, err := d.helm.Releases.History(d.address.Name)
	if err != nil && !errors.Is(err, storage.ErrReleaseNotFound) {
		return nil, d.classify(err, fault.InvalidState)
	}
	history := make([]*release.Revision, len(stored))
	for i, each := range stored {
		if history[i], err = revisionOf(each); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(history, func(a, b *release.Revision) int { return a.Number - b.Number })
	return history, nil
}

func (d *driver) Create(revision *release.Revision) error {
	err := d.helm.Releases.Create(recordOf(revision))
	if errors.Is(err, storage.ErrReleaseExists) {
		return fault.Transient(kube.ReasonConflict, "another client is changing the release")
	}
	return d.classify(err, fault.InvalidState)
}

func (d *driver) Save(revision *release.Revision) error {
	return d.classify(d.helm.Releases.Update(recordOf(revision)), fault.InvalidState)
}

func (d *driver) Forget(revision *release.Revision) error {
	_, err := d.helm.Releases.Delete(d.address.Name, revision.Number)
	if errors.Is(err, storage.ErrReleaseNotFound) {
		return nil
	}
	return d.classify(err, fault.InvalidState)
}

func revisionOf(stored any) (*release.Revision, error) {
	record, known := stored.(*v1.Release)
	if !known || record.Info == nil || record.Chart == nil || record.Chart.Metadata == nil {
		return nil, fault.Permanent(fault.InvalidState, "a revision is stored in a form that this version of Helm cannot read")
	}
	info, chart := record.Info, record.Chart.Metadata
	revision := &release.Revision{
		Number: record.Version, Status: info.Status.String(), Description: info.Description,
		Born: info.FirstDeployed, Started: info.LastDeployed, Labels: map[string]string{},
		Chart: chart.Name, ChartVersion: chart.Version, AppVersion: chart.AppVersion,
		Notes: info.Notes, Manifest: record.Manifest, Values: record.Config, Record: record,
		ChartDigest: func() string { return storedDigestOf(record.Chart) },
	}
	for name, value := range record.Labels {
		if !release.IsSystemLabel(name) {
			revision.Labels[name] = value
		} else if seconds, err := strconv.ParseInt(value, 10, 64); err == nil && name != "version" && name != "name" {
			revision.Touched = latest(revision.Touched, time.Unix(seconds, 0))
		}
	}
	// The labels alone may be old: the helm program copies them from the revision before.
	revision.Touched = latest(revision.Touched, latest(info.LastDeployed, info.Deleted))
	var err error
	if revision.Documents, err = documentsOf(record.Manifest, ""); err != nil {
		return nil, err
	}
	for _, each := range record.Hooks {
		hook := release.Hook{Name: each.Name, Weight: each.Weight, Phase: string(each.LastRun.Phase)}
		revision.Touched = latest(revision.Touched, each.LastRun.StartedAt)
		for _, event := range each.Events {
			hook.Events = append(hook.Events, string(event))
		}
		for _, policy := range each.DeletePolicies {
			hook.Policies = append(hook.Policies, string(policy))
		}
		if hook.Documents, err = documentsOf(each.Manifest, each.Path); err != nil {
			return nil, err
		}
		revision.Hooks = append(revision.Hooks, hook)
	}
	return revision, nil
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// recordOf works on a copy, since a rollback shares its Record with the revision that it restores.
func recordOf(revision *release.Revision) *v1.Release {
	record := *revision.Record.(*v1.Release)
	info := *record.Info
	info.Status, info.Description = common.Status(revision.Status), revision.Description
	info.FirstDeployed, info.LastDeployed = revision.Born, revision.Started
	if info.Status == common.StatusUninstalled {
		info.Deleted = time.Now()
	}
	if info.Status.IsPending() {
		record.ApplyMethod = string(v1.ApplyMethodServerSideApply)
	}
	record.Info, record.Version, record.Labels = &info, revision.Number, maps.Clone(revision.Labels)
	record.Hooks = slices.Clone(record.Hooks)
	for i, stored := range record.Hooks {
		hook := *stored
		if phase := v1.HookPhase(revision.Hooks[i].Phase); phase != hook.LastRun.Phase {
			hook.LastRun.Phase = phase
			switch phase {
			case "":
				hook.LastRun = v1.HookExecution{}
			case v1.HookPhaseRunning:
				hook.LastRun.StartedAt = time.Now()
			default:
				hook.LastRun.CompletedAt = time.Now()
			}
		}
		record.Hooks[i] = &hook
	}
	revision.Record = &record
	return &record
}
