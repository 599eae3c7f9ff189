package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/auth"
	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

// WorkflowApply is an install or update from manifests, with no blueprint.
const WorkflowApply = "apply"

// ApplyOptions say what to apply.
type ApplyOptions struct {
	// Manifests has at least one file. An empty Namespace means the stored one, or else the context's.
	Manifests blueprint.Manifests
	// TakeOwnership holds for this run alone, so that no later heal takes a stranger's object.
	TakeOwnership bool
	AllowDataLoss bool
	// SkippedFolders says that subfolders were left unread, and TagWords holds the
	// names in the templates' tags. By these a forgotten flag is noticed.
	SkippedFolders bool
	TagWords       map[string]bool
	// AllowPrune says that no flag was forgotten.
	AllowPrune bool
}

func (o ApplyOptions) asUpdate() UpdateOptions {
	return UpdateOptions{AllowDataLoss: o.AllowDataLoss, apply: &o}
}

// Apply brings a deployment to manifests, and creates it if there is none.
func (r *Runner) Apply(ctx context.Context, request Request, options ApplyOptions) (*Result, error) {
	unlock, err := r.lock(ctx, request.DeploymentID, WorkflowApply)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return r.converge(ctx, request, options.asUpdate(), WorkflowApply)
}

// PlanApply says what Apply would do. It writes nothing.
func (r *Runner) PlanApply(ctx context.Context, request Request, options ApplyOptions) (*Plan, error) {
	return r.Plan(ctx, request, options.asUpdate())
}

// successor returns the blueprint that is to replace record's. Manifests and
// blueprints never replace each other: a mistyped id would prune everything.
func (r *Runner) successor(ctx context.Context, record *store.Deployment, request Request, options UpdateOptions) (*blueprint.Blueprint, error) {
	stored := record.Blueprint
	switch {
	case options.apply == nil && stored.Manifests == nil:
		path := cmp.Or(options.Path, pathOf(stored))
		if options.Load == nil {
			return blueprint.Load(ctx, path)
		}
		return options.Load(path)
	case options.apply == nil && options.Path == "":
		return stored, nil
	case options.apply == nil:
		return nil, madeByApply(record.ID)
	case stored.Manifests == nil && len(stored.Nodes) > 0:
		return nil, fmt.Errorf("deployment %q was installed from the blueprint %s; change it with update, or pass -d with another id", record.ID, pathOf(stored))
	}
	manifests := options.apply.Manifests
	if manifests.Namespace == "" && stored.Manifests != nil {
		manifests.Namespace = stored.Manifests.Namespace
	}
	if manifests.Namespace == "" {
		namespace, err := auth.AmbientNamespace(auth.Host{Getenv: getenv(pluginEnv(r.Env, request.Cluster))})
		if err != nil {
			return nil, err
		}
		manifests.Namespace = cmp.Or(namespace, "default")
	}
	return blueprint.FromManifests(&manifests)
}

func madeByApply(id string) error {
	return fmt.Errorf("deployment %q was made by apply; change it with apply -f, or pass -d with another id", id)
}

func getenv(env []string) func(string) string {
	return func(name string) string {
		for _, entry := range slices.Backward(env) {
			if value, found := strings.CutPrefix(entry, name+"="); found {
				return value
			}
		}
		return ""
	}
}
