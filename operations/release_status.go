package operations

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/ready"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/state"
	"github.com/cfy-kube/cfy-kube/internal/state/mirror"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// installed opens the release that the instance last worked on, or else the node's.
func (r *releaseRun) installed(ctx context.Context) (*release.Release, error) {
	if err := r.connect(ctx); err != nil {
		return nil, err
	}
	if records := r.state.Releases(); len(records) > 0 {
		return r.open(ctx, addressOf(records[len(records)-1]))
	}
	return r.open(ctx, r.address)
}

func (r *releaseRun) read(ctx context.Context) error {
	found, err := r.installed(ctx)
	if err != nil {
		return err
	}
	if found.Last() == nil {
		r.report.Warn("%s is not installed", found.Address)
	} else if !r.recordOf(found.Address).Held {
		r.remember(found, r.standing(found) == releaseOurs)
	}
	return r.show(ctx, found)
}

// show sets the public runtime properties. The values and the manifest stay out of them.
func (r *releaseRun) show(ctx context.Context, found *release.Release) error {
	last := found.Last()
	if last == nil {
		for _, name := range []string{state.InstallOutputProperty, state.StatusOutputProperty, state.KubernetesStatusProperty} {
			r.state.SetProperty(name, nil)
		}
		return nil
	}
	steps, err := found.Look(ctx, last.Documents)
	if err != nil {
		return err
	}
	output := map[string]any{
		"name": found.Name, "namespace": found.Namespace, "version": last.Number,
		"info": map[string]any{
			"status": last.Status, "description": r.Redact(last.Description), "notes": r.Redact(last.Notes),
			"first_deployed": last.Birth(), "last_deployed": last.Started.UTC().Format(time.RFC3339Nano),
		},
		"chart": map[string]any{"metadata": map[string]any{"name": last.Chart, "version": last.ChartVersion, "appVersion": last.AppVersion}},
	}
	objects := map[string]any{}
	for _, step := range steps {
		key := strings.NewReplacer("/", "_", ".yaml", "", "-", "__").Replace(step.Where)
		if _, taken := objects[key]; taken {
			key += "_" + step.Ref.Kind + "_" + step.Ref.Name
		}
		if objects[key] = nil; step.Live != nil {
			objects[key] = r.redactor.Value(mirror.Object(step.Live.Object, mirror.Options{OmitSecretData: true}))
		}
	}
	r.state.SetProperty(state.InstallOutputProperty, output)
	r.state.SetProperty(state.StatusOutputProperty, output)
	r.state.SetProperty(state.KubernetesStatusProperty, objects)
	return nil
}

func (r *releaseRun) checkStatus(ctx context.Context) error {
	found, err := r.installed(ctx)
	if err != nil {
		return err
	}
	whole := ready.Status{Ref: found.Ref(), State: ready.Missing, Message: "is not installed"}
	var statuses []ready.Status
	if last := found.Last(); last != nil {
		if whole.State, whole.Message = ready.Failed, describeRevision(found); last.Status == release.Deployed {
			whole.State = ready.Ready
		}
		steps, err := found.Look(ctx, last.Documents)
		if err != nil {
			return err
		}
		unserved := func(step *apply.Step) bool { return step.Ref.Plural == "" }
		if statuses, err = ready.Wait(ctx, r.client, found.Targets(slices.DeleteFunc(slices.Clone(steps), unserved)), ready.Options{}); err != nil {
			return err
		}
		for _, step := range steps {
			if unserved(step) {
				statuses = append(statuses, ready.Status{Ref: step.Ref, State: ready.Missing, Message: "is of a kind that the cluster lacks"})
			}
		}
	}
	statuses = append([]ready.Status{whole}, statuses...)
	healthy, objects := true, make([]protocol.ObjectStatus, len(statuses))
	for i, status := range statuses {
		objects[i] = protocol.ObjectStatus{Object: objectOf(status.Ref), Ready: status.State == ready.Ready, Message: r.Redact(status.Message)}
		healthy = healthy && objects[i].Ready
	}
	r.outcome = Outcome{Message: ready.Summary(statuses), Result: protocol.Result{Healthy: &healthy, Objects: objects}}
	return nil
}

func (r *releaseRun) doctor(ctx context.Context) error {
	plan, err := r.compare(ctx, false, false)
	// What the account may not read is what this is asked to find out.
	if err != nil && (!kube.IsForbidden(err) || r.config == nil) {
		return err
	}
	var objects []wanted
	for _, step := range plan.steps {
		if step.Ref.Plural != "" {
			objects = append(objects, wanted{ref: step.Ref})
		}
	}
	access, accessErr := r.access(ctx, objects)
	if accessErr != nil {
		return accessErr
	}
	secrets := kube.Resource{Version: "v1", Kind: "Secret", Plural: "secrets", Namespaced: true}
	history := protocol.Permission{Resource: "secrets", Namespace: r.address.Namespace}
	verbs := []string{"list", "get", "create", "update", "delete"}
	if r.node.policy.External {
		verbs = verbs[:1]
	}
	for _, verb := range verbs {
		allowed, err := r.client.Allowed(ctx, verb, kube.Ref{Resource: secrets, Namespace: history.Namespace})
		if err != nil {
			return err
		}
		if !allowed {
			history.Verbs = append(history.Verbs, verb)
		}
	}
	if len(history.Verbs) > 0 {
		access.Missing = append(access.Missing, history)
	} else if err != nil {
		return err
	}
	r.outcome.Result.Access = access
	return nil
}
