package release

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

// Release is one holder's work on one release.
type Release struct {
	Address
	Driver        Driver
	Client        *kube.Client
	Holder        apply.Holder
	Settings      Settings
	AllowDataLoss bool
	// Until is when waiting gives way to a Pending error, and Deadline when it fails.
	Until, Deadline time.Time
	Report          apply.Reporter
	// SpareOccupied keeps a Namespace or CRD that holds other deployments' objects.
	SpareOccupied func(context.Context, []*apply.Step) error
	// Hide is told every secret value, and Redact masks them.
	Hide   func(values ...string)
	Redact func(string) string

	history []*Revision
	// stalledAt brings Deadline forward for a wait that an earlier run began, until the rollout moves on.
	stalledAt time.Time
}

// Ref stands for a release among the objects of a plan. No server has such a resource.
func (a Address) Ref() kube.Ref {
	return kube.Ref{Resource: kube.Resource{Group: "helm.sh", Version: "v3", Kind: "Release", Namespaced: true}, Namespace: a.Namespace, Name: a.Name}
}

// Read loads the history.
func (r *Release) Read() (err error) {
	if r.history, err = r.Driver.History(); err != nil {
		return fmt.Errorf("read %s: %w", r.Address, err)
	}
	for _, revision := range r.history {
		r.hideSecretsOf(revision)
	}
	return nil
}

func (r *Release) hideSecretsOf(revision *Revision) {
	r.Hide(SecretsIn(revision.Values)...)
	documents := slices.Clone(revision.Documents)
	for _, hook := range revision.Hooks {
		documents = append(documents, hook.Documents...)
	}
	for _, document := range documents {
		r.Hide(manifest.SecretValues(document.Object)...)
	}
}

// Last returns the newest revision; nil if the release is not installed.
func (r *Release) Last() *Revision {
	if len(r.history) == 0 || r.history[len(r.history)-1].Status == uninstalled {
		return nil
	}
	return r.history[len(r.history)-1]
}

// life lists the revisions of the present release, newest first, without those of an earlier namesake.
func (r *Release) life() []*Revision {
	var life []*Revision
	for _, revision := range slices.Backward(r.history) {
		if revision.Status == uninstalled || !revision.Born.Equal(r.Last().Born) {
			break
		}
		life = append(life, revision)
	}
	return life
}

// lastGood returns the newest revision that was rolled out whole, or nil.
func (r *Release) lastGood() *Revision {
	for _, status := range []string{Deployed, superseded} {
		for _, revision := range r.life() {
			if revision.Status == status {
				return revision
			}
		}
	}
	return nil
}

func (r *Release) nextNumber() int {
	if len(r.history) == 0 {
		return 1
	}
	return r.history[len(r.history)-1].Number + 1
}

// HeldBy returns the id and name of the instance whose mark the release bears; empty if there is none.
func (r *Release) HeldBy() (id, name string) {
	// A rollback by hand may have gone back to before the mark.
	for _, revision := range r.life() {
		if id := revision.Labels[holderLabel]; id != "" {
			return id, revision.Labels[holderNameLabel]
		}
	}
	return "", ""
}

// helmTimeout is how long the helm program waits by default, writing nothing meanwhile.
const helmTimeout = 5 * time.Minute

// awaitTurn lets another client finish. One that has been silent for too long is taken to have died.
func (r *Release) awaitTurn(ctx context.Context) error {
	for {
		last := r.Last()
		if last == nil || last.stage() != "" || !last.isPending() && last.Status != uninstalling {
			return nil
		}
		staleAt := last.Touched.Add(max(r.Settings.Timeout, helmTimeout))
		if time.Now().After(staleAt) {
			r.Report.Warn("%s has been %s since %s, so its client is taken to have died", r.Address, last.Status, last.Touched.UTC().Format(time.RFC3339))
			return nil
		}
		if !time.Now().Before(r.Until) {
			return &apply.Pending{Message: fmt.Sprintf("%s is %s by another client, and is left to it until %s; if that client has died, `helm rollback` frees it sooner",
				r.Address, last.Status, staleAt.UTC().Format(time.RFC3339))}
		}
		if err := kube.Sleep(ctx, time.Second); err != nil {
			return err
		}
		if err := r.Read(); err != nil {
			return err
		}
		if now := r.Last(); now == nil || now.Number != last.Number || now.Status != last.Status {
			return &apply.Pending{Message: fmt.Sprintf("another client has just changed %s", r.Address)}
		}
	}
}

// save stores a revision, unless another client has made a newer one or removed it.
func (r *Release) save(revision *Revision) error {
	history, err := r.Driver.History()
	if err != nil {
		return err
	}
	if len(history) == 0 || history[len(history)-1].Number != revision.Number {
		return fault.Transient(kube.ReasonConflict, "another client changed %s while revision %d was under way", r.Address, revision.Number)
	}
	r.stalledAt = time.Time{}
	return r.Driver.Save(revision)
}

// enter stores the stage that begins, and clears the runs of its hooks.
func (r *Release) enter(revision *Revision, stage, event string) error {
	revision.setStage(stage)
	for i, hook := range revision.Hooks {
		if slices.Contains(hook.Events, event) {
			revision.Hooks[i].Phase = ""
		}
	}
	return r.save(revision)
}
